package project_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// surroundings is what a snippet may use without declaring it.
const surroundings = `package snippet

import (
	"context"
	"flag"
	"regexp"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"` + module + `"
	"` + module + `/cleanerr"
	"` + module + `/clientgo"
	"` + module + `/conditions"
	"` + module + `/dependent"
	"` + module + `/examples/provider/apis/v1alpha1"
	"` + module + `/statusquotest"
	"` + module + `/statuswriter"
)

var (
	ctx     context.Context
	err     error
	t       *testing.T
	cfg     *rest.Config
	queue   workqueue.TypedRateLimitingInterface[string]
	options ctrl.Options
	mgr     ctrl.Manager
	c       client.Client
	obj     *v1alpha1.Bucket
	r       struct{ client.Client }
)
`

var (
	goBlock = regexp.MustCompile("(?ms)^ *```go\r?\n(.*?)^ *```")
	// A fragment need not use what it has.
	harmless = regexp.MustCompile(`imported (as \w+ )?and not used|declared and not used`)
)

// asFile puts a snippet, a file, declarations or statements, where it can compile.
func asFile(code, origin string) string {
	code = "//line " + origin + "\n" + code
	for _, file := range []string{code, surroundings + code} {
		if _, err := parser.ParseFile(token.NewFileSet(), "", file, 0); err == nil {
			return file
		}
	}
	return surroundings + "func _() error {\n" + code + "\nreturn nil\n}\n"
}

func TestSnippetsCompile(t *testing.T) {
	top, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	overlay := map[string][]byte{}
	var dirs []string
	add := func(code, origin string) {
		dir := filepath.Join(top, "e2e", "project", fmt.Sprint("snippet", len(dirs)))
		dirs, overlay[filepath.Join(dir, "snippet.go")] = append(dirs, dir), []byte(asFile(code, origin))
	}
	for page, text := range readManual(t) {
		for _, block := range goBlock.FindAllStringSubmatchIndex(text, -1) {
			add(text[block[2]:block[3]], fmt.Sprint(page, ":", strings.Count(text[:block[2]], "\n")+1))
		}
	}
	snippets := len(dirs)
	add("statusquo.Wrap(c)\n", "broken:1")

	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedImports | packages.NeedTypes | packages.NeedSyntax, Overlay: overlay}, dirs...)
	if err != nil || len(pkgs) != len(dirs) || snippets == 0 {
		t.Fatalf("Loaded %d of %d snippets: %v", len(pkgs), len(dirs), err)
	}
	caught := false
	for _, pkg := range pkgs {
		for _, problem := range pkg.Errors {
			switch {
			case strings.Contains(problem.Pos, "broken:"):
				caught = true
			case !harmless.MatchString(problem.Msg):
				t.Error(problem)
			}
		}
	}
	if !caught {
		t.Error("A broken snippet went unnoticed")
	}
	t.Logf("%d snippets", snippets)
}
