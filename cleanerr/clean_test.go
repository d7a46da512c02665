package cleanerr_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/statusquo/statusquo/cleanerr"
)

func TestCleanReturnsErrItself(t *testing.T) {
	var nilPointer *fs.PathError
	for name, err := range map[string]error{"Nil": nil, "NothingToMask": io.EOF, "NilPointer": nilPointer} {
		if got := cleanerr.Clean(err); got != err { //nolint:errorlint // Identity is the point.
			t.Errorf("%s: Clean returned another error, %#v", name, got)
		}
	}
}

func TestCleanKeepsTheChain(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{Resource: "pods"}, "web", errors.New("resourceVersion: 812"))
	missing := &fs.PathError{Op: "open", Path: "/tmp/render-481516234", Err: fs.ErrNotExist}
	for name, err := range map[string]error{
		"Wrapped": fmt.Errorf("sync: %w", errors.Join(conflict, missing)),
		"Joined":  errors.Join(conflict, missing),
		"TwoVerb": fmt.Errorf("%w, then %w", conflict, missing),
	} {
		t.Run(name, func(t *testing.T) {
			got := cleanerr.Clean(err)
			var pathErr *fs.PathError
			if got.Error() == err.Error() {
				t.Errorf("nothing was masked in %q", got)
			}
			if !errors.Is(got, err) || !errors.Is(got, fs.ErrNotExist) || errors.Is(got, io.EOF) {
				t.Error("errors.Is gives another answer")
			}
			if !errors.As(got, &pathErr) || pathErr != missing || !apierrors.IsConflict(got) {
				t.Error("errors.As gives another answer")
			}
			if again := cleanerr.Clean(got); again.Error() != got.Error() {
				t.Errorf("cleaning twice gives %q, and once %q", again, got)
			}
		})
	}
}

func TestCleanKeepsJoinedErrorsApart(t *testing.T) {
	a, b := errors.New("pid 12 died"), io.EOF
	multi, ok := cleanerr.Clean(errors.Join(a, b)).(interface{ Unwrap() []error })
	if !ok || len(multi.Unwrap()) != 2 || !errors.Is(multi.Unwrap()[0], a) {
		t.Errorf("the result does not unwrap to the two parts: %#v", multi)
	}
}

func TestCleanOrdersSets(t *testing.T) {
	a, b, c := errors.New("Bucket gone (pid 12)"), errors.New("Quota: 4 of 4"), errors.New("EOF")
	x, y := errors.New("cannot get a: denied"), errors.New("cannot list b: timeout")
	wrap := func(err error) error { return fmt.Errorf("sync: %w", err) }
	cases := map[string]struct {
		reason     string
		one, other error
		same       bool
	}{
		"Join":      {"The chain shows a set that the text does not.", wrap(errors.Join(a, b, c)), wrap(errors.Join(c, a, b, a)), true},
		"Nested":    {"Inner sets are ordered too.", errors.Join(wrap(errors.Join(a, b)), c), errors.Join(c, wrap(errors.Join(b, a))), true},
		"Aggregate": {"It prints as a list.", utilerrors.NewAggregate([]error{x, y}), utilerrors.NewAggregate([]error{y, x}), true},
		"Fewer":     {"A part that goes is news.", errors.Join(a, b, c), errors.Join(a, b), false},
		"Sentence":  {"Two %w verbs are no set.", fmt.Errorf("%w\nafter %w", a, b), fmt.Errorf("%w\nafter %w", b, a), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if one, other := cleanerr.Clean(tc.one).Error(), cleanerr.Clean(tc.other).Error(); (one == other) != tc.same {
				t.Errorf("cleaned to %q and %q, want same = %v\n%s", one, other, tc.same, tc.reason)
			}
		})
	}
	if err := errors.Join(b, c); cleanerr.New(cleanerr.Without("unordered")).Clean(err).Error() != err.Error() {
		t.Error("a Join was reordered with the rule switched off")
	}
}
