// Package patch works out what a patch would do to an object, with the libraries
// that the API server uses. Server-side applies are the job of package ownership.
package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// Replacement is the type of an update's body. No request can have it as its media type.
const Replacement types.PatchType = "; replacement"

// A Patch is the decoded body of a write. An update counts as one that replaces everything.
type Patch struct {
	Type types.PatchType
	// Fields is the body of any type but a JSON patch.
	Fields jsontree.Object
	// Operations is the body of a JSON patch.
	Operations []jsontree.Object
}

// Parse decodes a patch. It fails for a type that it does not know.
func Parse(patchType types.PatchType, data []byte) (p Patch, err error) {
	p.Type = patchType
	switch patchType {
	case types.JSONPatchType:
		p.Operations, err = parseOperations(data)
	case types.ApplyPatchType:
		p.Fields, err = parseYAML(data)
	case Replacement, types.MergePatchType, types.StrategicMergePatchType:
		p.Fields, err = jsontree.Parse(data)
	default:
		err = fmt.Errorf("unknown patch type %q", patchType)
	}
	return p, err
}

func parseOperations(data []byte) ([]jsontree.Object, error) {
	var list []any
	if err := utiljson.Unmarshal(data, &list); err != nil {
		return nil, err
	}
	if list == nil {
		return nil, errors.New("not a list of operations")
	}
	operations := make([]jsontree.Object, len(list))
	for i, element := range list {
		// Anything but an object fails later, as an operation without a name.
		operations[i], _ = element.(jsontree.Object)
	}
	return operations, nil
}

func parseYAML(data []byte) (jsontree.Object, error) {
	if json.Valid(data) {
		return jsontree.Parse(data) // Go clients send JSON, which is far quicker to read.
	}
	converted, err := yaml.YAMLToJSON(data)
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(converted)
}

// Encode returns the body as JSON, which [Parse] reads.
func (p Patch) Encode() ([]byte, error) {
	if p.Type == types.JSONPatchType {
		return json.Marshal(p.Operations)
	}
	return json.Marshal(p.Fields)
}

var position = regexp.MustCompile(`/\d+(/|$)`)

// NamesPosition reports whether p is a JSON patch that may name an element of a list by its index.
func (p Patch) NamesPosition() bool {
	return slices.ContainsFunc(p.Operations, func(operation jsontree.Object) bool {
		return position.MatchString(jsontree.String(operation, "path")) || position.MatchString(jsontree.String(operation, "from"))
	})
}

// Approximation returns a merge patch in place of an apply, and any other patch as it is. The
// merge patch sets the same fields, but replaces a list of which the apply may own only a part.
func (p Patch) Approximation() Patch {
	if p.Type == types.ApplyPatchType {
		p.Type = types.MergePatchType
	}
	return p
}

// ApplyTo returns object with the patch applied, and changes neither. It fails if
// the server would refuse the patch, or if working it out would cost too much.
func (p Patch) ApplyTo(object jsontree.Object, gvk schema.GroupVersionKind) (jsontree.Object, error) {
	switch p.Type {
	case Replacement:
		return p.Fields, nil
	case types.MergePatchType:
		return jsontree.Merge(object, p.Fields), nil
	case types.StrategicMergePatchType:
		return p.applyStrategic(object, gvk)
	case types.JSONPatchType:
		return p.applyOperations(object)
	default:
		return nil, fmt.Errorf("cannot work out a patch of type %q", p.Type)
	}
}

// maxMergedList bounds the lists of a strategic merge patch, because the library
// that merges them takes quadratic time.
const maxMergedList = 256

func (p Patch) applyStrategic(object jsontree.Object, gvk schema.GroupVersionKind) (jsontree.Object, error) {
	goType, ok := builtin.New(gvk)
	if !ok {
		return nil, errors.New("only built-in kinds take a strategic merge patch")
	}
	if touchesLongList(p.Fields, object) {
		return nil, fmt.Errorf("a list has over %d elements", maxMergedList)
	}
	// The library changes its arguments.
	return strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(p.Fields), goType)
}

// touchesLongList reports whether a patch's fields hold a long list, or are merged with one of object's.
func touchesLongList(fields, object jsontree.Object) bool {
	for name, value := range fields {
		name = strings.TrimPrefix(name, "$setElementOrder/")
		child, isObject := value.(jsontree.Object)
		if isObject && touchesLongList(child, jsontree.Child(object, name)) {
			return true
		}
		if !isObject && (hasLongList(value) || hasLongList(object[name])) {
			return true
		}
	}
	return false
}

func hasLongList(value any) bool {
	switch value := value.(type) {
	case jsontree.Object:
		for _, child := range value {
			if hasLongList(child) {
				return true
			}
		}
	case []any:
		return len(value) > maxMergedList || slices.ContainsFunc(value, hasLongList)
	}
	return false
}

const (
	// maxOperations is the server's own limit.
	maxOperations = 10000
	// maxCopies bounds memory, since each copy can double the object.
	maxCopies = 4
)

func (p Patch) applyOperations(object jsontree.Object) (jsontree.Object, error) {
	copies := 0
	for _, operation := range p.Operations {
		if operation["op"] == "copy" {
			copies++
		}
	}
	if len(p.Operations) > maxOperations || copies > maxCopies {
		return nil, errors.New("the patch has too many operations")
	}
	encoded, err := p.Encode()
	if err != nil {
		return nil, err
	}
	operations, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	before, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	after, err := operations.Apply(before)
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(after)
}
