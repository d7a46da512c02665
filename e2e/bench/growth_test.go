package bench_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/statuswriter"
)

// A stub stands for a cache and a server that cost next to nothing, at any
// size, so that only the library is timed. A Widget's name is its index.
type stub struct {
	client.Client
	status   harness.WidgetStatus
	counters []int64
	writes   int
}

func (s *stub) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	i, err := strconv.Atoi(key.Name)
	w := harness.Widget{Status: s.status, ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, UID: types.UID(key.Name), ResourceVersion: strconv.FormatInt(s.counters[i]+1, 10),
	}}
	w.Status.Counter = s.counters[i]
	*obj.(*harness.Widget) = *w.DeepCopy()
	return err
}

func (s *stub) Status() client.SubResourceWriter { return stubStatus{stub: s} }

type stubStatus struct {
	client.SubResourceWriter
	stub *stub
}

func (s stubStatus) Update(ctx context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	i, _ := strconv.Atoi(obj.GetName())
	s.stub.counters[i] = obj.(*harness.Widget).Status.Counter
	s.stub.writes++
	return s.stub.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

// A fleet is a number of Widgets, each with a record in the fleet's own ledger.
type fleet struct {
	*stub
	b       *testing.B
	wrapped client.Client
}

func newFleet(b *testing.B, size int) fleet {
	scheme := runtime.NewScheme()
	_ = harness.AddToScheme(scheme)
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(harness.WidgetGVK, meta.RESTScopeNamespace)
	f := fleet{b: b, stub: &stub{
		Client: fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).Build(),
		status: smallStatus(0), counters: make([]int64, size),
	}}
	wrapped := clientadapter.Wrap(statuswriter.WrapClient(f.stub))
	wrapped.Engine.Ledger = &ledger.Ledger{}
	f.wrapped = wrapped
	for i := range size {
		if err := f.update(i, 1)(); err != nil {
			b.Fatal(err)
		}
	}
	f.writes = 0
	return f
}

// update prepares a write that adds step to a Widget's counter.
func (f fleet) update(i int, step int64) func() error {
	w := &harness.Widget{}
	if err := f.wrapped.Get(f.b.Context(), client.ObjectKey{Namespace: "fleet", Name: strconv.Itoa(i)}, w); err != nil {
		f.b.Fatal(err)
	}
	w.Status.Counter += step
	return func() error { return f.wrapped.Status().Update(f.b.Context(), w) }
}

// BenchmarkGrowth times a skip and a recorded write among ever more objects. It
// picks them at random, so a larger ledger also pays for missing the CPU's caches.
func BenchmarkGrowth(b *testing.B) {
	const turns = 20_000
	fleets := []fleet{newFleet(b, 1_000), newFleet(b, 10_000), newFleet(b, 100_000)}
	random := rand.New(rand.NewPCG(1, 1))
	for step, operation := range []string{"skip", "write"} {
		b.Run(operation, func(b *testing.B) {
			var contestants []contestant
			for _, f := range fleets {
				contestants = append(contestants, contestant{strconv.Itoa(len(f.counters)/1000) + "k", func() func() error {
					f.writes -= step // What is left over was not meant to be sent, or was lost.
					return f.update(random.IntN(len(f.counters)), int64(step))
				}})
			}
			closeRace(b, turns, contestants...)
			for _, f := range fleets {
				if f.writes != 0 {
					b.Fatalf("The writes to %d objects are off by %d", len(f.counters), f.writes)
				}
			}
		})
	}
}
