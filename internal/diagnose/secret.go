package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// hidden stands in for a value of a Secret.
const hidden = "(hidden)"

// secretManifest finds a Secret that is kept as JSON or YAML in a string.
var secretManifest = regexp.MustCompile(`\bkind\\*["']?\s*:\s*\\*["']?Secret\b`)

// isSecret reports whether changes may hold a Secret's values. No field of a
// Secret is safe, since tools copy its data into annotations.
func isSecret(kind schema.GroupKind, changes []fieldpath.Change) bool {
	return kind.Kind == "Secret" ||
		slices.ContainsFunc(changes[0].Path, func(step fieldpath.Step) bool { return step.Name == "stringData" }) ||
		slices.ContainsFunc(changes, func(change fieldpath.Change) bool { return holdsSecret(change.Old) || holdsSecret(change.New) })
}

// holdsSecret reports whether v embeds a Secret, as kinds that deploy manifests do.
func holdsSecret(v any) bool {
	switch v := v.(type) {
	case jsontree.Object:
		for _, child := range v {
			if holdsSecret(child) {
				return true
			}
		}
		return isSecretObject(v)
	case []any:
		return slices.ContainsFunc(v, holdsSecret)
	case string:
		return strings.Contains(v, "Secret") && secretManifest.MatchString(v)
	default:
		return false
	}
}

// isSecretObject is false for a mere reference to a Secret.
func isSecretObject(o jsontree.Object) bool {
	return o["kind"] == "Secret" && (o["data"] != nil || o["stringData"] != nil || o["metadata"] != nil)
}
