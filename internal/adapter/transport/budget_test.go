package transport

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr/funcr"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A fleet is a server with many Widgets that are all in phase A, and holds none of them in memory.
type fleet struct {
	*script
	size    int
	padding string
	logged  []string
}

func newFleet(tb testing.TB, size, padding, limit int) *fleet {
	f := &fleet{script: newScript(tb), size: size, padding: strings.Repeat("x", padding)}
	logger := funcr.New(func(_, line string) { f.logged = append(f.logged, line) }, funcr.Options{})
	f.config.Reporter.Logger = &logger
	f.config = NewConfig(f.config.Engine, f.config.Reporter, limit)
	f.newClient()
	return f
}

func (f *fleet) widget(i int) string {
	return fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"namespace":"ns","name":"widget-%d","uid":"%036d","resourceVersion":"%d"},`+
		`"spec":{"padding":"%s"},"status":{"phase":"A"}}`, i, i, i+1, f.padding)
}

// inform lists all Widgets, and opens a watch that is being read until the test ends.
func (f *fleet) inform() {
	list, server := io.Pipe()
	go func() {
		out := bufio.NewWriter(server)
		fmt.Fprint(out, `{"apiVersion":"example.com/v1","items":[`, f.widget(0))
		for i := 1; i < f.size; i++ {
			fmt.Fprint(out, ",", f.widget(i))
		}
		fmt.Fprintf(out, `],"kind":"WidgetList","metadata":{"resourceVersion":"%d"}}`, f.size)
		server.CloseWithError(out.Flush())
	}()
	body, _ := f.do(http.MethodGet, widgets, "", http.StatusOK, list)
	if _, err := io.Copy(io.Discard, body); err != nil {
		f.t.Fatal(err)
	}

	events, watch := io.Pipe()
	f.t.Cleanup(func() { _ = watch.Close() })
	body, _ = f.do(http.MethodGet, fmt.Sprint(widgets, "?watch=true&resourceVersion=", f.size), "", http.StatusOK, events)
	go func() { _, _ = io.Copy(io.Discard, body) }()
}

// patchAll sends each Widget a patch that changes nothing, and returns how many were skipped.
func (f *fleet) patchAll(subresource, patch string) (skipped int) {
	for i := range f.size {
		f.received = ""
		f.do(http.MethodPatch, fmt.Sprint(widgets, "/widget-", i, subresource), patch, http.StatusOK, strings.NewReader(f.widget(i)))
		if f.received == "" {
			skipped++
		}
	}
	return skipped
}

func TestSavingsDeclineGraduallyPastTheBudget(t *testing.T) {
	const limit, padding = 2_000_000, 10_000
	cases := map[string]struct {
		listBytes, leastPercent, wantLogged int
	}{
		"Fits":      {limit * 55 / 100, 100, 0},
		"JustOver":  {limit, 70, 1},
		"Twice":     {2 * limit, 30, 1},
		"FourTimes": {4 * limit, 10, 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, tc.listBytes/padding, padding, limit)
			f.inform()
			// The responses of one round must not push out what the next needs.
			for round := range 3 {
				if percent := 100 * f.patchAll("/status", phaseA) / f.size; percent < tc.leastPercent {
					t.Errorf("In round %d, %d%% of the writes were skipped, want at least %d%%", round, percent, tc.leastPercent)
				}
			}
			if got := strings.Count(strings.Join(f.logged, ""), "raise MaxStoredBytes"); got != tc.wantLogged {
				t.Errorf("The log has %q", f.logged)
			}
		})
	}
}

// liveHeapAfter returns how much the heap grows while each small Widget is listed, and patched in status and in spec.
func liveHeapAfter(tb testing.TB, objects, limit int) int {
	f := newFleet(tb, objects, 0, limit)
	start := heap()
	f.inform()
	f.patchAll("/status", phaseA)
	f.patchAll("", `{"spec":{"padding":""}}`)
	full := heap()
	// What earlier tests have left may have been freed since the start.
	f.store.trim(0)
	*f.config.Engine.Ledger = ledger.Ledger{}
	return full - min(start, heap())
}

func TestOneBudgetCoversCopiesAndProofs(t *testing.T) {
	const limit = DefaultMaxStoredBytes / 16
	used := liveHeapAfter(t, 8_000, limit)
	t.Logf("%d bytes", used)
	if used > limit || used < limit/2 {
		t.Errorf("The heap has grown by %d bytes, want at most %d and most of that", used, limit)
	}
}

func BenchmarkLiveHeap(b *testing.B) {
	for _, objects := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(objects), func(b *testing.B) {
			for b.Loop() {
				used := liveHeapAfter(b, objects, DefaultMaxStoredBytes)
				b.ReportMetric(float64(used)/1e6, "MB")
				if used > DefaultMaxStoredBytes {
					b.Errorf("The heap has grown by %d bytes", used)
				}
			}
		})
	}
}

func TestOneNameInManyClustersIsSkippedInEach(t *testing.T) { synctest.Test(t, oneNameInManyClusters) }

func oneNameInManyClusters(t *testing.T) {
	const clusters = 300
	s := newScript(t)
	for round := range 2 {
		for i := range clusters {
			url := strings.Replace(widgets, "cluster", fmt.Sprint("cluster-", i), 1) + "/w"
			object := strings.Replace(widget("w", "1"), `"u"`, fmt.Sprintf(`"u%d"`, i), 1)
			body, _ := s.do(http.MethodGet, url, "", http.StatusOK, strings.NewReader(object))
			_, _ = io.Copy(io.Discard, body)
			_, trace := s.do(http.MethodPatch, url, `{"metadata":{"labels":{"a":null}}}`, http.StatusOK, strings.NewReader(object))
			if skipped := trace.Outcome == engine.Skipped; skipped != (round == 1) {
				t.Fatalf("In round %d the write to cluster %d is %+v", round, i, *trace)
			}
		}
	}
}
