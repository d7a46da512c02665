package learning_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A writer stores w's status, where before is w as it was read.
type writer struct {
	client.Reader
	write func(ctx context.Context, before, w *harness.Widget) error
}

func byUpdate(c client.Client) writer {
	return writer{c, func(ctx context.Context, _, w *harness.Widget) error { return c.Status().Update(ctx, w) }}
}

func byPatch(c client.Client) writer {
	return writer{c, func(ctx context.Context, before, w *harness.Widget) error {
		return c.Status().Patch(ctx, w, client.MergeFrom(before))
	}}
}

func byApply(c client.Client) writer {
	return writer{c, func(ctx context.Context, _, w *harness.Widget) error {
		return c.Status().Apply(ctx, harness.NewWidgetConfig(client.ObjectKeyFromObject(w), nil, &w.Status), client.FieldOwner("test"))
	}}
}

func wrappedClient(env *harness.Env) client.Client { return statuswriter.WrapClient(env.NewClient()) }

func wrappedConfig(t *testing.T, env *harness.Env, opts ...statusquo.Option) client.Client {
	c, err := client.New(statusquo.WrapConfig(env.Config, opts...), client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// A player sends tries to new Widgets. It serves one goroutine.
type player struct {
	t   *testing.T
	env *harness.Env
	writer
	widgets int
}

func condition(status metav1.ConditionStatus, reason, message string) []metav1.Condition {
	return []metav1.Condition{{Type: "Ready", Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.Unix(1e9, 0)}}
}

// play reads and writes a new Widget once for each message. It returns W for each
// write that reached the server, and a dot for each that did not.
func (p *player) play(status metav1.ConditionStatus, reason string, messages []string) (outcomes string) {
	p.t.Helper()
	p.widgets++
	name := p.env.CreateWidget(fmt.Sprint("w", p.widgets)).Name
	// On a slow machine a late write could fall due between two tries.
	release := p.env.HoldLateWrites(ledger.Process, harness.WidgetGVK, p.env.Key(name))
	defer release()
	for _, message := range messages {
		before := &harness.Widget{}
		if err := p.Get(p.t.Context(), p.env.Key(name), before); err != nil {
			p.t.Fatal(err)
		}
		w := before.DeepCopy()
		w.Status.Conditions = condition(status, reason, message)
		p.env.Requests.Reset()
		if err := p.write(p.t.Context(), before, w); err != nil {
			p.t.Fatal(err)
		}
		// The late writes of earlier Widgets go out meanwhile.
		isOwn := func(r harness.Request) bool { return strings.HasSuffix(r.Path, "/"+name+"/status") }
		if p.env.Requests.Count(harness.StatusWrite, isOwn) == 0 {
			outcomes += "."
			continue
		}
		outcomes += "W"
		if stored := p.env.GetWidget(name).Status.Conditions[0].Message; stored != message {
			p.t.Errorf("Wrote %q, but %q is stored", message, stored)
		}
	}
	return outcomes
}

func (p *player) fail(messages []string) string {
	p.t.Helper()
	return p.play(metav1.ConditionFalse, "ReconcileError", messages)
}
