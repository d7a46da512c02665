package diagnose

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A feed gives a Tracker versions that are written as JSON.
type feed struct {
	*Tracker
	t       *testing.T
	kind    schema.GroupKind
	version int
}

func newFeed(t *testing.T) *feed { return &feed{Tracker: NewTracker(), t: t, kind: widgetKind} }

func (f *feed) put(name, format string, args ...any) {
	f.t.Helper()
	object, err := jsontree.Parse(fmt.Appendf(nil, format, args...))
	if err != nil {
		f.t.Fatal(err)
	}
	f.version++
	metadata := jsontree.Object{"name": name, "resourceVersion": strconv.Itoa(f.version), "generation": int64(f.version)}
	f.Observe(Version{Kind: f.kind, Object: jsontree.Merge(object, jsontree.Object{"metadata": metadata})})
}

func (f *feed) report() Report { return f.Report(Criteria{Elapsed: 30 * time.Second, MinChanges: 3}) }

// outline returns a line for each group: its objects, then its findings.
func outline(groups []Group) []string {
	var lines []string
	for _, group := range groups {
		var parts []string
		for _, o := range group.Objects {
			parts = append(parts, fmt.Sprintf("%s@%g", o.Name, o.PerMinute))
		}
		for _, f := range group.Findings {
			parts = append(parts, fmt.Sprintf("%s:%s%v", f.Path, f.Diagnosis, f.Managers))
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	return lines
}

func wantOutline(t *testing.T, groups []Group, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, outline(groups)); diff != "" {
		t.Errorf("groups (-want +got):\n%s", diff)
	}
}

func entry(manager string, second int, fields string) string {
	return fmt.Sprintf(`{"manager":%q,"operation":"Update","time":"2026-01-02T03:04:%02dZ","fieldsV1":%s}`, manager, second, fields)
}

func TestRanksAndGroups(t *testing.T) {
	f := newFeed(t)
	for i := range 11 {
		f.put("fast", `{"status":{"n":%d}}`, i)
		f.put("slow", `{"status":{"n":%d}}`, i)
		if i < 6 {
			f.put("flips", `{"spec":{"on":%t}}`, i%2 == 0)
			f.put("node", `{"status":{"lastHeartbeatTime":"2026-01-02T03:04:%d0Z"}}`, i)
		}
		if i < 3 {
			f.put("starting", `{"status":{"phase":"step %d"}}`, i)
		}
	}
	f.put("fast", `{"status":{"n":99}}`)
	f.put("idle", `{}`)

	report := f.report()
	wantOutline(t, report.Loops, "fast@22 slow@20 status.n:counter[]", "flips@10 spec.on:flip-flop[]")
	wantOutline(t, report.Heartbeats, "node@10 status.lastHeartbeatTime:heartbeat[]")
	if report.OtherChanged != 1 {
		t.Errorf("OtherChanged = %d, want 1", report.OtherChanged)
	}
	f.Restart()
	wantOutline(t, f.report().Loops)
}

func TestFindings(t *testing.T) {
	cases := map[string]struct {
		reason  string
		version func(i int) string
		want    string
	}{
		"OwnerNotBystander": {"Within one second only ownership tells who wrote.", func(i int) string {
			return fmt.Sprintf(`{"status":{"conditions":[{"type":"A","n":0},{"type":"B","n":%d}]},"metadata":{"managedFields":[%s,%s]}}`, i,
				entry("bystander", 9, `{"f:status":{"f:conditions":{"k:{\"type\":\"A\"}":{"f:n":{}}}}}`),
				entry("looper", 9, `{"f:status":{"f:conditions":{"k:{\"type\":\"B\"}":{"f:n":{}}}}}`))
		}, "status.conditions[B].n:counter[looper]"},
		"AtomicList": {"The owner of a whole list wrote its element.", func(i int) string {
			return fmt.Sprintf(`{"spec":{"list":[{"n":%d}]},"metadata":{"managedFields":[%s,%s]}}`, i,
				entry("bystander", 9, `{"f:spec":{".":{}}}`), entry("looper", 1, `{"f:spec":{"f:list":{}}}`))
		}, "spec.list[0].n:counter[looper]"},
		"Fight": {"observedGeneration only follows the spec.", func(i int) string {
			return fmt.Sprintf(`{"spec":{"size":%d},"status":{"observedGeneration":%d},"metadata":{"managedFields":[%s]}}`, i%2, i,
				entry([]string{"hpa", "argo"}[i%2], 1, `{"f:spec":{"f:size":{}}}`))
		}, "spec.size:flip-flop[argo hpa]"},
		"FlippingCondition": {"The reason and the time follow the status.", func(i int) string {
			return fmt.Sprintf(`{"status":{"conditions":[{"type":"A","status":"%t","reason":"r%d","lastTransitionTime":"2026-01-02T03:04:%02dZ"}]}}`, i%2 == 0, i%2, i)
		}, "status.conditions[A].status:flip-flop[]"},
		"ManyElements": {"Elements that churn alike are one finding.", func(i int) string {
			return fmt.Sprintf(`{"status":{"nodes":[{"name":"a","n":%d},{"name":"b","n":%[1]d},{"name":"c","n":%[1]d}]}}`, i)
		}, "status.nodes[*].n:counter[]"},
		"NewKeyEachTime": {"No one path repeats, but the parent does.", func(i int) string {
			return fmt.Sprintf(`{"metadata":{"annotations":{"run-%d":"x%[1]d"}}}`, i)
		}, "metadata.annotations[*]:changing-value[]"},
		"ComesAndGoes": {"The parent is not blamed as well.", func(i int) string {
			return []string{`{"spec":{"a":1}}`, `{"spec":{"a":1,"b":1}}`}[i%2]
		}, "spec.b:flip-flop[]"},
		"ManagedFieldsOnly": {"The writer is the one whose time moves.", func(i int) string {
			return fmt.Sprintf(`{"metadata":{"managedFields":[%s,%s]}}`, entry("bystander", 0, `{}`), entry("applier", i, `{}`))
		}, "metadata.managedFields:managed-fields-only[applier]"},
		"Recreated": {"A new UID explains every other difference.", func(i int) string {
			return fmt.Sprintf(`{"spec":{"n":%d},"metadata":{"uid":"u%[1]d","managedFields":[%s]}}`, i, entry("maker", 0, `{}`))
		}, "metadata.uid:recreated[maker]"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFeed(t)
			for i := range 31 {
				f.put("a", "%s", tc.version(i))
			}
			if diff := cmp.Diff([]string{"a@60 " + tc.want}, outline(f.report().Loops)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestMorePathsThanAreKept(t *testing.T) {
	f := newFeed(t)
	for i := range 6 {
		var nodes []string
		for node := range 2 * maxPaths {
			nodes = append(nodes, fmt.Sprintf(`{"name":"node-%d","n":%d}`, node, i))
		}
		f.put("a", `{"status":{"nodes":[%s]}}`, strings.Join(nodes, ","))
	}
	wantOutline(t, f.report().Loops, "a@10 status.nodes[*].n:counter[]")
}

func TestReportIsSafeToPrint(t *testing.T) {
	f := newFeed(t)
	f.kind = schema.GroupKind{Group: "g\x1b", Kind: "K\x1b"}
	for i := range 5 {
		f.put("n\x1b", `{"spec":{"k\u001b":"v\u001b%d","m":{"kind":"Secret","metadata":{"annotations":{"a":"hunter%[1]d"}}}},`+
			`"metadata":{"namespace":"s\u001b","managedFields":[{"manager":"m\u001b","fieldsV1":{"f:spec":{}}}]}}`, i)
	}
	text := fmt.Sprintf("%+v", f.report())
	if strings.Contains(text, "\x1b") || strings.Contains(text, "hunter") || !strings.Contains(text, `m\x1b`) || !strings.Contains(text, hidden) {
		t.Errorf("report = %q", text)
	}
}

func TestElapsed(t *testing.T) {
	cases := map[string]struct {
		reason  string
		seconds []int
		want    time.Duration
	}{
		"Periodic":   {"The first version's time is not when the recording began.", []int{0, 20, 30, 40, 50}, 40 * time.Second},
		"Fast":       {"Changes within the first version's second count from there.", []int{5, 5, 6, 6, 7, 7}, 2500 * time.Millisecond},
		"Standstill": {"A time that never moves gives no rate.", []int{5, 5, 5, 5}, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFeed(t)
			for i, second := range tc.seconds {
				f.put("a", `{"n":%d,"metadata":{"managedFields":[%s]}}`, i, entry("m", second, `{}`))
			}
			if got := f.Elapsed(); got != tc.want {
				t.Errorf("Elapsed() = %s, want %s\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestStaysWithinBudget(t *testing.T) {
	heap := func() int {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const objects = 500
	before := heap()
	f := newFeed(t)
	f.budget = 1 << 20
	padding := strings.Repeat("x", 8<<10)
	for round := range 6 {
		for i := range objects {
			f.put(strconv.Itoa(i), `{"status":{"n":%d},"spec":{"padding":%q}}`, round, padding)
		}
	}
	// It comes when there is no room left.
	for i := range 40 {
		f.put("hot", `{"spec":{"on":%t}}`, i%2 == 0)
	}
	if grown := heap() - before; grown > 2*f.budget {
		t.Errorf("the heap grew by %d bytes on a budget of %d", grown, f.budget)
	}

	loops := f.report().Loops
	wantOutline(t, loops[:1], "hot@78 spec.on:flip-flop[]")
	explained, counted := 0, 0
	for _, group := range loops[1:] {
		if counted += len(group.Objects); len(group.Findings) > 0 {
			explained += len(group.Objects)
		}
	}
	if counted != objects || explained == 0 || explained == objects {
		t.Errorf("%d objects are counted and %d explained, want all %d and some", counted, explained, objects)
	}
}
