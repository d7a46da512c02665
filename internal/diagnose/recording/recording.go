// Package recording reads what kubectl get --watch prints with -o json or -o yaml.
//
// No error quotes the input, which may hold Secrets.
package recording

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// MaxObjectSize is the most text that one object, or one List, may take. The
// API server accepts 3 MiB, and indenting makes that several times as much.
const MaxObjectSize = 16 << 20

var (
	errTooLarge = fmt.Errorf("an object is larger than the limit of %d MiB", MaxObjectSize>>20)
	errCutOff   = errors.New("the last object is cut off")
	errNoObject = errors.New("this is not a Kubernetes object or an audit Event; record with kubectl get KIND --watch -o json")
)

// A decoder returns one document after another, with the line that it starts
// on, and then io.EOF. With an error, the line is the one at fault.
type decoder interface {
	next() (document any, line int, err error)
}

// Text returns r as UTF-8 without a byte order mark. UTF-16 must start with one.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read passes each object in r to observe, as soon as it is complete. A last
// object that is cut off, or a watch that failed, goes to warn. Anything
// else is an error that names its line.
func Read(r io.Reader, observe func(diagnose.Version), warn func(string)) error {
	documents, err := newDecoder(bufio.NewReader(Text(r)))
	if err != nil {
		return err
	}
	for objects := 0; ; {
		document, line, err := documents.next()
		event, _ := document.(jsontree.Object)
		switch {
		case errors.Is(err, io.EOF) && objects == 0:
			return errors.New("the file holds no object")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errCutOff) && objects > 0:
			warn(fmt.Sprintf("The last object, from line %d, is cut off and was left out.", line))
			return nil
		case err == nil && event["type"] == "ERROR" && event["kind"] == nil:
			warn(fmt.Sprintf("The recorded watch failed at line %d, so changes may be missing.", line))
		case err == nil:
			var versions []diagnose.Version
			versions, err = versionsOf(document)
			for _, v := range versions {
				observe(v)
				objects++
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// yamlStart finds a key at the top of a Kubernetes object, or of a watch event, in YAML.
var yamlStart = regexp.MustCompile(`(?m)^(- )?(apiVersion|kind|object):\s`)

// Starts reports whether the UTF-8 in r starts as a recording does. It reads about one object.
func Starts(r io.Reader) bool {
	text := bufio.NewReader(io.LimitReader(r, MaxObjectSize))
	first, _ := firstCharacter(text) // The error shows again when r is read.
	if first != '{' && first != '[' {
		start, _ := text.Peek(text.Size())
		return yamlStart.Match(start)
	}
	decoder := json.NewDecoder(text)
	if first == '[' {
		_, _ = decoder.Token()
	}
	var document struct {
		metav1.TypeMeta
		Object metav1.TypeMeta
	}
	if decoder.Decode(&document) != nil {
		return false
	}
	// A kind alone says little, since an export of a log may have such a field.
	isObject := func(t metav1.TypeMeta) bool {
		return t.Kind != "" && t.APIVersion != "" && !strings.HasPrefix(t.APIVersion, "audit.k8s.io/")
	}
	return isObject(document.TypeMeta) || isObject(document.Object)
}

// newDecoder picks the format by the first character that is not blank.
func newDecoder(r *bufio.Reader) (decoder, error) {
	switch first, err := firstCharacter(r); {
	case err != nil:
		return nil, err
	case first == '{' || first == '[':
		return newJSONDecoder(r), nil
	default:
		return newYAMLDecoder(r), nil
	}
}

// firstCharacter returns the first one that is not blank, or 0, and leaves it in r.
func firstCharacter(r *bufio.Reader) (byte, error) {
	for n := 1; n <= r.Size(); n++ {
		start, err := r.Peek(n)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
		if c := start[n-1]; !strings.ContainsRune(" \t\r\n", rune(c)) {
			return c, nil
		}
	}
	return 0, nil
}

// versionsOf unpacks an object, a List, a watch event of either, or an array of any of these.
func versionsOf(value any) ([]diagnose.Version, error) {
	if array, ok := value.([]any); ok {
		var versions []diagnose.Version
		for _, element := range array {
			more, err := versionsOf(element)
			if err != nil {
				return nil, err
			}
			versions = append(versions, more...)
		}
		return versions, nil
	}
	document, _ := value.(jsontree.Object)
	var event string
	if inner := jsontree.Child(document, "object"); inner != nil && document["kind"] == nil {
		switch event, document = jsontree.String(document, "type"), inner; event {
		case "ADDED", "MODIFIED", "DELETED":
		case "BOOKMARK":
			return nil, nil
		default:
			return nil, errors.New("a watch event has no known type")
		}
	}
	items, isList := document["items"].([]any)
	if isList = isList && strings.HasSuffix(jsontree.String(document, "kind"), "List"); !isList {
		items = []any{document}
	}
	versions := make([]diagnose.Version, len(items))
	for i, item := range items {
		object, _ := item.(jsontree.Object)
		v := diagnose.Version{Object: object, Modified: event == "MODIFIED", Deleted: event == "DELETED"}
		v.Kind = schema.FromAPIVersionAndKind(jsontree.String(object, "apiVersion"), jsontree.String(object, "kind")).GroupKind()
		switch {
		case v.Kind.Group == "audit.k8s.io":
			return nil, errors.New("this is of audit.k8s.io, but no Event in JSON with its auditID; pass the log as JSON, and apart from recordings")
		case v.Kind.Kind == "":
			return nil, errNoObject
		case v.Key().Name == "":
			return nil, errors.New("an object has no metadata.name")
		case v.ResourceVersion() == "":
			return nil, errors.New("an object has no metadata.resourceVersion in quotes, so it is not as a cluster gave it")
		}
		versions[i] = v
	}
	return versions, nil
}
