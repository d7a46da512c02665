//go:build cluster

package scale_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

var (
	size    = flag.Int("size", 300, "how many managed resources there are")
	window  = flag.Duration("window", 10*time.Second, "how long each mode runs, from the provider's start")
	settled = flag.Duration("settled", 0, "how long each mode goes on after its window, counted apart")
	rate    = flag.Int("rate", 100, "the provider's limit of reconciles a second; the large providers default to 100")
)

// poll is the default of the large providers.
const poll = 10 * time.Minute

// counts are what one period has cost.
type counts struct {
	statusWrites, lateWrites, versions int
	eventRequests, events              int
	reconciles, visited                int
	etcdMB                             float64
}

func (n counts) String() string {
	return fmt.Sprintf("%d | %d | %d | %d | %d | %d | %.1f MB", n.statusWrites, n.versions, n.eventRequests, n.events, n.reconciles, n.visited, n.etcdMB)
}

// editWait edits the spec of a healthy Bucket, and returns how long it takes
// until its status says so.
func (c *cluster) editWait(i int) time.Duration {
	b := &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: nameOf(i)}}
	err := c.client.Patch(c.t.Context(), b, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"forProvider":{"versioning":true}}}`)))
	start := time.Now()
	for err == nil && b.GetCondition(xpv2.TypeSynced).ObservedGeneration != b.Generation && time.Since(start) < 2*time.Minute {
		time.Sleep(min(5*time.Millisecond+time.Since(start)/20, time.Second))
		err = c.client.Get(c.t.Context(), client.ObjectKeyFromObject(b), b)
	}
	if err != nil {
		c.t.Error(err)
	}
	return time.Since(start)
}

// changes counts the versions that the provider's writes have made. A no-op
// makes none, so they are read from a watch.
func (c *cluster) changes() (count func() int) {
	watcher, err := client.NewWithWatch(c.config, client.Options{Scheme: c.client.Scheme()})
	c.must(err)
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.BucketGVK.GroupVersion().WithKind("BucketList"))
	c.must(watcher.List(c.t.Context(), list, client.Limit(1)))
	watch, err := watcher.Watch(c.t.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	c.must(err)
	var seen atomic.Int64
	var ended atomic.Bool
	go func() {
		for range watch.ResultChan() {
			seen.Add(1)
		}
		ended.Store(true)
	}()
	return func() int {
		defer watch.Stop()
		if ended.Load() {
			c.t.Error("The watch ended early, so the count is too low")
		}
		return int(seen.Load())
	}
}

// count lets p run for a period, and returns what it has cost since the last count.
// versions is the result of [cluster.changes], which must be called before p writes.
func (c *cluster) count(p *provider, period time.Duration, versions func() int) (n counts) {
	etcd := c.etcdBytes()
	time.Sleep(period)

	isCreated := func(r harness.Request) bool { return r.Code == http.StatusCreated }
	n.statusWrites = p.requests.Count(harness.StatusWrite)
	n.eventRequests = p.requests.Count(harness.Write, harness.Resource("events"))
	n.events = p.requests.Count(harness.Resource("events"), isCreated)
	p.requests.Reset()
	n.lateWrites = int(p.lateWrites.Swap(0))
	n.reconciles = int(p.reconciles.Swap(0))
	n.versions = versions()
	n.etcdMB = (c.etcdBytes() - etcd) / 1e6
	for range p.visited.Range {
		n.visited++
	}
	p.visited.Clear()
	return n
}

// measure logs what a provider costs, and returns the counts of its first period.
func (c *cluster) measure(m mode, edited int, whileRunning func()) counts {
	versions := c.changes()
	p := c.startProvider(m, poll, *rate, new(atomic.Int64))
	defer p.stop()
	start := c.count(p, *window, versions)
	c.t.Logf("| %s, first %v | %v |", m, *window, start)
	if *settled > 0 {
		c.t.Logf("| %s, next %v | %v |", m, *settled, c.count(p, *settled, c.changes()))
	}

	waits := make([]time.Duration, 5)
	var wg sync.WaitGroup
	for i := range waits {
		wg.Go(func() { waits[i] = c.editWait(20*i + edited) })
		time.Sleep(200 * time.Millisecond)
	}
	wg.Wait()
	slices.Sort(waits)
	c.t.Logf("A spec edit then waits %v", waits[len(waits)/2].Round(time.Millisecond))
	whileRunning()
	return start
}

// libraryBytes returns how much of the live heap the ledger, the late writes, the brake
// and the Event recorders have allocated.
func libraryBytes() (total float64) {
	runtime.GC()
	runtime.GC() // The profile lags by a cycle.
	count, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, count+1000)
	count, _ = runtime.MemProfile(records, false)
	for _, record := range records[:count] {
		for frames, more := runtime.CallersFrames(record.Stack()), record.InUseObjects() > 0; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			if strings.Contains(frame.Function, "client-go/tools/record") {
				break
			}
			if slices.ContainsFunc([]string{"ledger.", "noise.", "adapter/recorder.", "engine.", "brake.", "brake/pace."}, func(owner string) bool {
				return strings.Contains(frame.Function, "statusquo/internal/"+owner)
			}) {
				// An object is sampled with a chance that grows with its size.
				size := float64(record.InUseBytes()) / float64(record.InUseObjects())
				total += float64(record.InUseBytes()) / (1 - math.Exp(-size/float64(runtime.MemProfileRate)))
				break
			}
		}
	}
	return total
}

func TestClusterScale(t *testing.T) {
	runtime.MemProfileRate = 16 << 10
	c := startCluster(t, *size)
	run := func(name string, test func()) {
		t.Run(name, func(subtest *testing.T) {
			c.t = subtest
			defer func() { c.t = t }()
			test()
		})
	}
	t.Logf("%d objects: status writes, new versions, Event requests, Events, reconciles, objects reached, etcd growth", c.size)
	run(string(wrapped), func() { c.checkWrapped(c.measure(wrapped, 1, c.checkMemory)) })
	run(string(both), func() { c.checkWrapped(c.measure(both, 4, func() {})) })
	for i, peer := range []mode{withPredicate, asIs} {
		run(string(peer), func() {
			if c.measure(peer, 2+i, func() {}).versions < c.size/10 {
				c.t.Error("The peer did not churn, so this test shows nothing")
			}
		})
	}
	run("restarts", c.survivesRestarts)
}

func (c *cluster) checkMemory() {
	perObject := libraryBytes() / float64(c.size)
	c.t.Logf("The library holds %.0f bytes for each object", perObject)
	// A sample of a small heap is too rough to judge by.
	if c.size >= 1000 && perObject > 1000 {
		c.t.Error("That is over 1 KB")
	}
}

func (c *cluster) checkWrapped(start counts) {
	failing := c.size / 10
	c.t.Logf("%d of the first status writes were late ones", start.lateWrites)
	if start.events > failing || start.visited == 0 {
		c.t.Error("Want one Event for each failing object")
	}
	// A request id is stored late if the next try has to queue, as after a start. That try
	// is sent too if it comes before the cache shows the late write.
	if start.lateWrites > failing || start.versions > 2*start.lateWrites {
		c.t.Error("Want new versions only from late writes, at most one for each failing object")
	}
}

func (c *cluster) wrongStatuses(era int64) (wrong int) {
	for _, b := range c.buckets() {
		want, synced := cause(indexOf(&b), era), b.GetCondition(xpv2.TypeSynced)
		if (want == "") != (synced.Status == "True") || !strings.HasSuffix(synced.Message, want) || synced.ObservedGeneration != b.Generation {
			wrong++
		}
	}
	return wrong
}

// survivesRestarts changes the cloud three times, with the API server and then
// the provider restarting while the news is being written.
func (c *cluster) survivesRestarts() {
	const quickPoll, unlimited = 5 * time.Second, 100_000
	var era atomic.Int64
	awaitWrites := func(p *provider) {
		before := p.requests.Count(harness.StatusWrite)
		era.Add(1)
		for deadline := time.Now().Add(5 * time.Minute); p.requests.Count(harness.StatusWrite) < before+c.size/50; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				c.t.Fatal("The provider does not write the news")
			}
		}
	}
	p := c.startProvider(wrapped, quickPoll, unlimited, &era)
	awaitWrites(p)
	c.restartAPIServer()
	awaitWrites(p)
	p.stop()
	if c.wrongStatuses(era.Load()+1) == 0 {
		c.t.Fatal("The check cannot tell one era from the next")
	}
	awaitWrites(c.startProvider(wrapped, quickPoll, unlimited, &era))
	start := time.Now()
	for wrong := c.wrongStatuses(era.Load()); wrong > 0; wrong = c.wrongStatuses(era.Load()) {
		if time.Since(start) > 5*time.Minute {
			c.t.Fatalf("%d objects have a wrong status", wrong)
		}
		time.Sleep(time.Second)
	}
	c.t.Logf("All %d statuses are right after %v", c.size, time.Since(start).Round(time.Second))
}
