package rules

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// tryEach is what firstRule must amount to.
func tryEach(t *token.Text) *rule {
	for i, r := range table {
		shape := r.token
		prev, next := token.At(t.S, t.Token.Start-1), token.At(t.S, t.Token.End)
		fitsToken := shape.Kinds&t.Kind != 0 && len(t.Name()) >= shape.MinLen && allows(shape.First, t.Name()[0])
		fitsAround := allows(shape.Prev, prev) && allows(shape.Next, next) && (t.Kind != token.Digits || allows(shape.AfterDigits, next))
		if fitsToken && fitsAround && t.Find(shape) && r.matches(t) {
			return &table[i]
		}
	}
	return nil
}

func TestIndexOnlySavesTime(t *testing.T) {
	if n := len(tableIndex.groups); n > 64 {
		t.Fatalf("the table uses %d shapes, and the index has bits for 64", n)
	}
	for _, g := range tableIndex.groups {
		if n := len(g.page.places); n > pageSize {
			t.Fatalf("%d rules share a shape, and a page has bits for %d", n, pageSize)
		}
	}
	paths, _ := filepath.Glob("../../../testdata/errors/*.txt")
	used := map[*rule]bool{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var text token.Text
		for text.Reset(string(data), Masks()); text.Next(); {
			want, got := tryEach(&text), tableIndex.firstRule(&text)
			if got != want {
				t.Errorf("%s: at %q the index finds %+v, and the table %+v", path, text.Name(), got, want)
			}
			if got != nil {
				used[got] = true
				text.Mask(got.noise.mask)
			}
		}
	}
	if len(used) < len(table)/2 {
		t.Errorf("the golden files use only %d of %d rules", len(used), len(table))
	}
}
