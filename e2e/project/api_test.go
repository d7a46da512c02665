// Package project_test checks what the project promises in writing: its exported
// API, and the code in its docs.
package project_test

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const (
	root    = "../.."
	module  = "github.com/statusquo/statusquo"
	apiFile = root + "/api.txt"
)

var update = flag.Bool("update", false, "add new symbols to api.txt")

// signature leaves out the names of parameters, which are free to change.
func signature(sig *types.Signature) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	var typeParams []string
	for param := range sig.TypeParams().TypeParams() {
		typeParams = append(typeParams, param.String()+" "+typeName(param.Constraint()))
	}
	text := strings.TrimPrefix(typeName(types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic())), "func")
	if len(typeParams) > 0 {
		return "[" + strings.Join(typeParams, ", ") + "]" + text
	}
	return text
}

func typeName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

func describe(obj types.Object) []string {
	name := obj.Pkg().Name() + "." + obj.Name()
	switch obj := obj.(type) {
	case *types.Func:
		return []string{"func " + name + signature(obj.Signature())}
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, typeName(obj.Type()), obj.Val())}
	case *types.TypeName:
		lines := []string{"type " + name}
		if fields, ok := obj.Type().Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				if field.Exported() {
					lines = append(lines, fmt.Sprintf("field %s.%s %s", name, field.Name(), typeName(field.Type())))
				}
			}
		} else {
			lines[0] += " " + typeName(obj.Type().Underlying())
		}
		for method := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, "method "+name+"."+method.Obj().Name()+signature(method.Type().(*types.Signature)))
			}
		}
		return lines
	default:
		return []string{"var " + name + " " + typeName(obj.Type())}
	}
}

func TestAPI(t *testing.T) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: root}, "./...")
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatal("Cannot load the library: ", err)
	}
	var exported []string
	for _, pkg := range pkgs {
		if pkg.Name == "main" || strings.Contains(pkg.PkgPath, "/internal/") || strings.HasPrefix(pkg.PkgPath, path.Join(module, "examples")) {
			continue
		}
		for _, name := range pkg.Types.Scope().Names() {
			if obj := pkg.Types.Scope().Lookup(name); obj.Exported() {
				exported = append(exported, describe(obj)...)
			}
		}
	}
	data, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(exported, line) {
			t.Errorf("This is gone or has changed, which breaks users: %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(apiFile, []byte(strings.Join(exported, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range exported {
		if !slices.Contains(recorded, line) {
			t.Errorf("This is new, and will be a promise; record it with -update: %s", line)
		}
	}
}
