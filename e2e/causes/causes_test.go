// Package causes_test makes the README's table of causes: one small controller for
// each cause and for healthy work, by each way in. `make causes` prints the table.
package causes_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type verdict string

const (
	cured     verdict = "cured"
	bounded   verdict = "bounded"
	notHelped verdict = "not helped"

	fullPace verdict = "full pace"
	slowed   verdict = "slowed"
	stalled  verdict = "stalled"
)

// A writer is all that a cause needs of a client.
type writer interface {
	update(context.Context, *harness.Widget) error
	updateStatus(context.Context, *harness.Widget) error
}

// A pass is the body of a reconciler.
type pass func(context.Context, writer, *harness.Widget) error

type cause struct {
	name string
	// controllers each reconcile the one Widget.
	controllers  []pass
	requeueAfter time.Duration
	// countsPasses is set for a cause whose waste is not writes.
	countsPasses bool
	// want has a verdict for each of ways.
	want [columns]verdict
}

const poll = 100 * time.Millisecond

func writesStatus(edit func(*harness.WidgetStatus)) []pass {
	return []pass{func(ctx context.Context, c writer, w *harness.Widget) error {
		edit(&w.Status)
		return c.updateStatus(ctx, w)
	}}
}

func paints(color string) pass {
	return func(ctx context.Context, c writer, w *harness.Widget) error {
		if w.Spec.Color == color {
			return nil
		}
		w.Spec.Color = color
		return c.update(ctx, w)
	}
}

var causes = []cause{
	{
		name: "An object is rewritten unchanged", requeueAfter: poll,
		controllers: []pass{func(ctx context.Context, c writer, w *harness.Widget) error {
			w.Spec.Size = 3
			return c.update(ctx, w)
		}},
		want: [...]verdict{notHelped, notHelped, cured, notHelped, cured},
	},
	{
		name: "The same status is rewritten", requeueAfter: poll,
		controllers: writesStatus(func(s *harness.WidgetStatus) { s.Phase = "Ready" }),
		want:        [...]verdict{notHelped, notHelped, cured, notHelped, cured},
	},
	{
		name: "A time field is restamped",
		controllers: writesStatus(func(s *harness.WidgetStatus) {
			s.Details = map[string]string{"lastSyncTime": time.Now().Format(time.RFC3339Nano)}
		}),
		want: [...]verdict{notHelped, cured, cured, notHelped, cured},
	},
	{
		name: "A condition is restamped", requeueAfter: poll,
		controllers: writesStatus(func(s *harness.WidgetStatus) {
			s.Conditions = []metav1.Condition{{Type: "Ready", Status: "True", Reason: "Checked", LastTransitionTime: metav1.Now()}}
		}),
		want: [...]verdict{notHelped, notHelped, cured, notHelped, cured},
	},
	{
		name: "Two writers fight", controllers: []pass{paints("red"), paints("blue")},
		want: [...]verdict{notHelped, notHelped, bounded, notHelped, bounded},
	},
	{
		name: "Requeues, with no write at all", requeueAfter: time.Nanosecond, countsPasses: true,
		controllers: []pass{func(context.Context, writer, *harness.Widget) error { return nil }},
		want:        [...]verdict{notHelped, notHelped, bounded, notHelped, bounded},
	},
	{
		name:        "A counter goes up on every pass",
		controllers: writesStatus(func(s *harness.WidgetStatus) { s.Counter++ }),
		want:        [...]verdict{notHelped, cured, bounded, notHelped, bounded},
	},
	{
		name: "A retried error holds a request id", requeueAfter: poll,
		controllers: writesStatus(func(s *harness.WidgetStatus) { s.LastError = "AccessDenied, RequestID: " + uuid.NewString() }),
		want:        [...]verdict{notHelped, notHelped, cured, notHelped, cured},
	},
}

// judge watches a count of writes or passes until it is clear what has become of the loop.
func judge(count func() int, hasBrake bool) verdict {
	// A loop that gets this far is taken to go on. A brake lets each of two controllers have 900 passes first.
	endless := 150
	if hasBrake {
		endless = 3000
	}
	const (
		// One that slows to this pace has been stopped or braked.
		window, slow = 5 * time.Second, 12
		// The first few passes do real work, and give the library its proof.
		few = 8
	)
	for start, before := time.Now(), 0; ; time.Sleep(20 * time.Millisecond) {
		switch now := count(); {
		case now > endless:
			return notHelped
		case now-before > slow:
			start, before = time.Now(), now
		case time.Since(start) < window:
		case now <= few:
			return cured
		case !hasBrake && time.Since(start) < harness.Timeout:
			// Nothing here slows a loop, so this is more likely a busy machine.
		default:
			return bounded
		}
	}
}

func TestCauses(t *testing.T) {
	got := make([][columns]verdict, len(causes))
	for column, way := range ways {
		var running sync.WaitGroup
		for row, c := range causes {
			running.Go(func() {
				t.Run(way.name+"/"+c.name, func(t *testing.T) {
					r := start(t, way, c)
					if got[row][column] = judge(r.count, way.hasBrake); got[row][column] != c.want[column] {
						t.Errorf("The loop is %s after a count of %d, want %s", got[row][column], r.count(), c.want[column])
					}
				})
			})
		}
		running.Wait()
	}

	table := "| Cause |"
	for _, way := range ways {
		table += " " + way.name + " |"
	}
	table += "\n" + strings.Repeat("|---", len(ways)+1) + "|"
	for row, c := range causes {
		table += "\n| " + c.name + " |"
		for _, v := range got[row] {
			table += fmt.Sprintf(" %s |", v)
		}
	}
	t.Log("\n" + table)
}
