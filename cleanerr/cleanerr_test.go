package cleanerr_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/cleanerr"
)

func TestNothingToMaskAllocatesNothing(t *testing.T) {
	for _, s := range goldenMessages(t) {
		// What a compressed blob holds is known only after unpacking it.
		s = cleanerr.String(s)
		if strings.Contains(s, "H4sI") {
			continue
		}
		if allocs := testing.AllocsPerRun(20, func() { cleanerr.String(s) }); allocs != 0 {
			t.Errorf("String(%q) allocates %v times", s, allocs)
		}
	}
}

func TestNilAndZeroCleanersAreTheDefault(t *testing.T) {
	const in, want = "pid 4312 exited", "pid <id> exited"
	for name, c := range map[string]*cleanerr.Cleaner{"Nil": nil, "Zero": {}, "ZeroOption": cleanerr.New(cleanerr.Option{})} {
		if c.String(in) != want || c.Clean(fmt.Errorf("%s", in)).Error() != want || !c.Equal(in, "pid 77 exited") || len(c.Explain(in)) != 1 {
			t.Errorf("%s: does not behave as the default", name)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	messages, c := goldenMessages(t), cleaners[1]
	var want []string
	for _, s := range messages {
		want = append(want, c.String(s))
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i, s := range messages {
				if got := c.String(s); got != want[i] {
					t.Errorf("String(%q) = %q, and %q before", s, got, want[i])
				}
			}
		})
	}
	wg.Wait()
}

func TestExplain(t *testing.T) {
	cases := map[string]struct {
		reason, in string
		want       []cleanerr.Span
	}{
		"Nothing": {reason: "Plain text has no spans.", in: "not found"},
		"Two": {
			reason: "Offsets are bytes of the original.", in: "é pid 12, attempt 3",
			want: []cleanerr.Span{{Start: 7, End: 9, Rule: "process-id", Mask: "<id>"}, {Start: 19, End: 20, Rule: "counter", Mask: "<n>"}},
		},
		"Set": {
			reason: "A reordered set takes in the masks inside it.", in: "pid 12: [b: lost pid 34, a: not found]",
			want: []cleanerr.Span{
				{Start: 4, End: 6, Rule: "process-id", Mask: "<id>"},
				{Start: 9, End: 37, Rule: "unordered", Mask: "a: not found, b: lost pid <id>"},
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, cleanerr.Explain(tc.in)); diff != "" {
				t.Errorf("Explain(%q) (-want +got):\n%s\n%s", tc.in, diff, tc.reason)
			}
		})
	}
}

func TestOptions(t *testing.T) {
	pattern := func(name, expr string) cleanerr.Option { return cleanerr.WithPattern(name, regexp.MustCompile(expr)) }
	returns := func(found ...[2]int) cleanerr.Option {
		return cleanerr.WithFunc("own", func(s string) [][2]int {
			if strings.Contains(s, "<own>") {
				return nil
			}
			return found
		})
	}
	type options = []cleanerr.Option
	cases := map[string]struct {
		reason   string
		opts     options
		in, want string
	}{
		"Pattern":      {"The default rules go on working.", options{pattern("t", `T-\d+`)}, "T-1 T-2 pid 34", "<t> <t> pid <id>"},
		"Group":        {"Only the group that matched is masked.", options{pattern("t", `a=(\d)|b=(\d)`)}, "a=1 b=2", "a=<t> b=<t>"},
		"OwnFirst":     {"Added rules come before default ones.", options{pattern("t", `pid \d+`)}, "pid 34", "<t>"},
		"Overlap":      {"The rule added first wins a tie.", options{pattern("a", `xy`), pattern("b", `xyz`)}, "xyz", "<a>z"},
		"OwnMask":      {"A rule must not eat masks.", options{pattern("job-id", `job-\w+|id`)}, "job-7 failed", "<job-id> failed"},
		"Func":         {"Stretches may come in any order.", options{returns([2]int{4, 5}, [2]int{0, 1})}, "a b c", "<own> b <own>"},
		"BadStretches": {"A faulty rule must not corrupt text.", options{returns([2]int{-1, 1}, [2]int{2, 2}, [2]int{0, 9}, [2]int{0, 1})}, "é b", "é b"},
		"Panic": {
			"A faulty rule must not break a reconcile.",
			options{cleanerr.WithFunc("own", func(string) [][2]int { panic("boom") })}, "pid 34", "pid <id>",
		},
		"NeverAtRest": {
			"Text that keeps changing is left alone.",
			options{cleanerr.WithFunc("own", func(s string) [][2]int { i := strings.Index(s, "x"); return [][2]int{{i, i + 1}} })},
			"xxxxxxxxxxxx", "xxxxxxxxxxxx",
		},
		"Without": {
			"No other rule takes over.", options{cleanerr.Without("request-id")},
			"request id: 6f1d2c3b-0a1b-4c2d-8e3f-5a6b7c8d9e0f, pid 34", "request id: 6f1d2c3b-0a1b-4c2d-8e3f-5a6b7c8d9e0f, pid <id>",
		},
		"Protect":    {"Only the match is spared.", options{cleanerr.Protect(regexp.MustCompile(`pid 3`))}, "pid 34, pid 56", "pid 34, pid <id>"},
		"ProtectOwn": {"It binds added rules too.", options{pattern("t", `T-\d`), cleanerr.Protect(regexp.MustCompile(`T-1`))}, "T-1 T-2", "T-1 <t>"},
		"ProtectSet": {"Protected text does not move.", options{cleanerr.Protect(regexp.MustCompile(`b a`))}, "keys [b a]", "keys [b a]"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := cleanerr.New(tc.opts...).String(tc.in); got != tc.want {
				t.Errorf("String(%q) = %q, want %q\n%s", tc.in, got, tc.want, tc.reason)
			}
		})
	}
}

func TestSenselessOptionsPanic(t *testing.T) {
	re := regexp.MustCompile(`a`)
	for want, build := range map[string]func(){
		`WithPattern: rule name ""`:        func() { cleanerr.WithPattern("", re) },
		`WithFunc: rule name "a b"`:        func() { cleanerr.WithFunc("a b", func(string) [][2]int { return nil }) },
		"WithPattern: the regular":         func() { cleanerr.WithPattern("a", nil) },
		`"a*" matches the empty string`:    func() { cleanerr.Protect(regexp.MustCompile(`a*`)) },
		"nil function":                     func() { cleanerr.WithFunc("a", nil) },
		"no rule named":                    func() { cleanerr.Without() },
		`"uid"; the rules are compressed,`: func() { cleanerr.Without("uid") },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic = %q, want %q in it", got, want)
				}
			}()
			build()
		})
	}
}

func TestBlobThatExpandsTooFarIsKept(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(make([]byte, 1<<20)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if s := base64.StdEncoding.EncodeToString(packed.Bytes()); cleanerr.String(s) != s {
		t.Errorf("String(a megabyte in %d bytes) = %q, want it unchanged", len(s), cleanerr.String(s))
	}
}

// Without panics on a name that it does not know, so a rule that is renamed would crash its users at start-up.
func TestWithoutAcceptsEveryNameThatARuleHasHad(t *testing.T) {
	cleanerr.Without("compressed", "connection-id", "container-id", "counter", "duration", "gauge", "generated-name", "pointer",
		"port", "process-id", "request-id", "resource-version", "session-name", "signed-url", "temp-path", "timestamp", "token",
		"unordered", "uuid")
}
