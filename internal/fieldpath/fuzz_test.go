package fieldpath_test

import (
	"testing"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

// FuzzParse checks that a path from a log can be pasted into an option.
func FuzzParse(f *testing.F) {
	f.Add(`status.nodes[*].lastSeen`)
	f.Add(`.data["a]b"][example.com/key]`)
	f.Fuzz(func(t *testing.T, text string) {
		path, err := fieldpath.Parse(text)
		if err != nil {
			return
		}
		again, err := fieldpath.Parse(path.String())
		if err != nil || again.String() != path.String() {
			t.Fatalf("%q is printed as %s, which reads as %s: %v", text, path, again, err)
		}
	})
}
