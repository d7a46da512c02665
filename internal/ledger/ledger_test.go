package ledger

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var (
	key     = Key{Resource: schema.GroupResource{Resource: "pods"}, Namespace: "ns", Name: "p"}
	request = RequestKey{Digest: 1}
)

func at(version string) Object { return Object{Key: key, UID: "u", ResourceVersion: version} }

func response(version string) Response {
	return Response{UID: "u", ResourceVersion: version, Accepted: Accepted{Key: request}}
}

func (l *Ledger) send(key Key, scope Scope) *Write {
	w := l.Begin(context.Background(), Object{Key: key, Scope: scope}, false)
	w.MarkInFlight()
	return w
}

func (l *Ledger) skip(o Object, refreshAfter time.Duration) Doubt {
	w := l.Begin(context.Background(), o, true)
	defer w.Abandon()
	return w.Skip(o, Skip{RefreshAfter: refreshAfter, Status: &SkippedStatus{}})
}

func TestLookup(t *testing.T) {
	begin := func(l *Ledger) *Write { return l.send(key, Scope{}) }
	cases := map[string]struct {
		history func(*Ledger)
		copy    Object
		want    Doubt
	}{
		"NeverWritten":     {func(*Ledger) {}, at("5"), ""},
		"AtTheAnswer":      {func(l *Ledger) { begin(l).Succeeded(response("9")) }, at("9"), ""},
		"LongerIsLater":    {func(l *Ledger) { begin(l).Succeeded(response("9")) }, at("10"), ""},
		"BeforeTheAnswer":  {func(l *Ledger) { begin(l).Succeeded(response("10")) }, at("9"), Stale},
		"UnreadableCopy":   {func(*Ledger) {}, at("abc"), Stale},
		"UnreadableAnswer": {func(l *Ledger) { begin(l).Succeeded(response("abc")) }, at("9"), Unknown},
		"InFlight":         {func(l *Ledger) { begin(l) }, at("9"), InFlight},
		"Abandoned":        {func(l *Ledger) { begin(l).Abandon() }, at("9"), ""},
		"Failed":           {func(l *Ledger) { begin(l).Unknown() }, at("9"), Unknown},
		"FailedThenAnswered": {func(l *Ledger) {
			begin(l).Unknown()
			begin(l).Succeeded(response("9"))
		}, at("9"), ""},
		"FailedWhileAnotherWasInFlight": {func(l *Ledger) {
			w := begin(l)
			begin(l).Unknown()
			w.Succeeded(response("9"))
		}, at("9"), Unknown},
		"AnswersCrossed": {func(l *Ledger) {
			first, second := begin(l), begin(l)
			second.Succeeded(response("11"))
			first.Succeeded(response("10"))
		}, at("10"), Stale},
		"Restored": {func(l *Ledger) {
			begin(l).Succeeded(response("500"))
			begin(l).Succeeded(response("10"))
		}, at("10"), ""},
		"CopyFromBeforeTheRestore": {func(l *Ledger) {
			begin(l).Succeeded(response("500"))
			begin(l).Succeeded(response("10"))
		}, at("500"), Stale},
		"Deleted": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			begin(l).Gone()
		}, at("9"), Unknown},
		"BehindWhatWasSeen": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.Saw(at("12"))
		}, at("11"), Stale},
		"SeenDuringAWrite": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			w := begin(l)
			l.Saw(at("12"))
			w.Succeeded(response("11"))
		}, at("11"), Stale},
		"SeenBeforeARestore": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.Saw(at("500"))
			begin(l).Succeeded(response("11"))
		}, at("11"), ""},
		"NotYetInTheCache": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.NotFound(key, Scope{}, false)
		}, at("9"), ""},
		"NotOnTheServer": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.NotFound(key, Scope{}, true)
		}, at("9"), Unknown},
		"Forgotten": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.Forget(at("9"))
		}, at("9"), Unknown},
		"EarlierLife":     {func(l *Ledger) { begin(l).Succeeded(Response{UID: "next", ResourceVersion: "20"}) }, at("9"), Stale},
		"LaterLife":       {func(l *Ledger) { begin(l).Succeeded(Response{UID: "last", ResourceVersion: "5"}) }, at("9"), ""},
		"WideInFlight":    {func(l *Ledger) { l.BeginWide(Key{Resource: key.Resource}, Scope{}) }, at("9"), InFlight},
		"WideUnrecorded":  {func(l *Ledger) { l.BeginWide(Key{Resource: key.Resource}, Scope{}).Unknown() }, at("9"), Unknown},
		"WideByName":      {func(l *Ledger) { l.BeginWide(Key{Resource: key.Resource, Name: key.Name}, Scope{}).Unknown() }, at("9"), Unknown},
		"WideOnOtherKind": {func(l *Ledger) { l.BeginWide(Key{Resource: schema.GroupResource{Resource: "jobs"}}, Scope{}).Unknown() }, at("9"), ""},
		"WideElsewhere": {func(l *Ledger) {
			l.BeginWide(Key{Resource: key.Resource, Namespace: "other"}, Scope{}).Unknown()
		}, at("9"), ""},
		"WideInTheNamespace": {func(l *Ledger) {
			l.BeginWide(Key{Resource: key.Resource, Namespace: key.Namespace}, Scope{}).Unknown()
		}, at("9"), Unknown},
		"ServerShowsAnOlderOne": {func(l *Ledger) { l.CompareWithServer(at("9"), at("9").UID, "5") }, at("9"), Unknown},
		"ServerShowsANewerOne":  {func(l *Ledger) { l.CompareWithServer(at("9"), at("9").UID, "12") }, at("9"), Stale},
		"CacheHasCaughtUp":      {func(l *Ledger) { l.CompareWithServer(at("9"), at("9").UID, "12") }, at("12"), ""},
		"ShownAfterBeingForgotten": {func(l *Ledger) {
			begin(l).Unknown()
			l.SetFingerprint(at("9"), Content{Form: 1})
		}, at("9"), Unknown},
		"WideRecorded": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.BeginWide(Key{Resource: key.Resource}, Scope{}).Unknown()
		}, at("9"), Unknown},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			l := &Ledger{}
			tc.history(l)
			w := l.Begin(t.Context(), tc.copy, false)
			if _, got := w.Lookup(tc.copy, request); got != tc.want {
				t.Errorf("Lookup = %q, want %q", got, tc.want)
			}
			if got := w.Skip(tc.copy, Skip{RefreshAfter: time.Hour, Status: &SkippedStatus{}}); got != tc.want {
				t.Errorf("Skip = %q, want %q", got, tc.want)
			}
		})
	}
}

func TestNamesakesInTwoClustersBothSettle(t *testing.T) {
	l := &Ledger{}
	objects := []Object{{Key: key, UID: "small", ResourceVersion: "10"}, {Key: key, UID: "large", ResourceVersion: "9000"}}
	writes := 0
	for range 10 {
		for _, o := range objects {
			if l.skip(o, time.Hour) != "" || writes < 2 {
				l.send(key, Scope{}).Succeeded(Response{UID: o.UID, ResourceVersion: o.ResourceVersion})
				writes++
			}
		}
	}
	if writes > 3 {
		t.Errorf("Two settled objects were written %d times", writes)
	}
}

func TestScopesWithoutUIDsShareNothing(t *testing.T) {
	l := &Ledger{}
	one, other := ScopeOf(meta.NewDefaultRESTMapper(nil)), ScopeOf(meta.NewDefaultRESTMapper(nil))
	l.send(key, one).Succeeded(Response{ResourceVersion: "50"})
	l.send(key, one).Unknown()
	l.send(key, one)
	if doubt := l.skip(Object{Key: key, Scope: other, ResourceVersion: "1"}, time.Hour); doubt != "" {
		t.Errorf("Another scope's writes raised doubt: %s", doubt)
	}
}

func TestNoSkipLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Ledger{}
		const refreshAfter = 15 * time.Minute
		due := map[time.Duration]bool{}
		for i := range 50 {
			o := at("1")
			o.Name = strconv.Itoa(i)
			start := time.Now()
			for l.skip(o, refreshAfter) == "" {
				// Writes to the main resource do not restart the clock.
				l.send(o.Key, Scope{}).Succeeded(Response{UID: "u", ResourceVersion: "1", Accepted: Accepted{Key: request}})
				time.Sleep(10 * time.Second)
			}
			took := time.Since(start)
			if due[took] = true; took < refreshAfter*9/10 || took > refreshAfter {
				t.Errorf("Skips lasted %v", took)
			}
		}
		if len(due) < 3 {
			t.Errorf("Refreshes are not spread: %v", due)
		}
	})
}

func TestOneNameInManyClustersSettles(t *testing.T) {
	l := &Ledger{}
	objects := make([]Object, 300)
	for i := range objects {
		objects[i] = numbered(i)
		objects[i].Key = key
		objects[i].Scope = ScopeOfServer(fmt.Sprint("cluster-", i), 0)
		l.send(key, objects[i].Scope).Succeeded(Response{UID: objects[i].UID, ResourceVersion: objects[i].ResourceVersion})
	}
	for i, o := range objects {
		if doubt := l.skip(o, time.Hour); doubt != "" {
			t.Fatalf("Cluster %d: %s", i, doubt)
		}
	}
}

func numbered(i int) Object {
	return Object{
		Key: Key{Resource: key.Resource, Namespace: fmt.Sprint("namespace-", i%10), Name: fmt.Sprint("a-managed-resource-", i)},
		UID: types.UID(fmt.Sprintf("%036d", i)), ResourceVersion: strconv.Itoa(1_000_000 + i),
	}
}

func enter(l *Ledger, o Object) {
	l.send(o.Key, Scope{}).Succeeded(Response{UID: o.UID, ResourceVersion: o.ResourceVersion, Accepted: Accepted{Key: request}, HadCopy: true})
}

func (l *Ledger) size() (slots int) {
	for i := range l.shards {
		slots += len(l.shards[i].slots)
	}
	return slots
}

func heap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryComesBack(t *testing.T) {
	const count = 100_000
	l := &Ledger{}
	l.SetLimit(1 << 30)
	start := heap()
	for i := range count {
		enter(l, numbered(i))
	}
	each := (heap() - start) / count
	for i := range count {
		if o := numbered(i); i%2 == 0 {
			l.Forget(o)
		} else {
			l.NotFound(o.Key, o.Scope, false)
		}
	}
	left := heap() - start
	t.Logf("%d bytes for each object; %d bytes left after all are gone", each, left)
	if each > 1000 || left > 128<<10 || l.size() != 0 || l.Bytes() != 0 {
		t.Errorf("Want at most 1,000 bytes each, and no more than empty maps left")
	}
}

func TestEvictionBoundsTheLedgerAndRaisesDoubt(t *testing.T) {
	const limit = 8_000_000
	l := &Ledger{}
	l.SetLimit(limit)
	start := heap()
	for i := range 100_000 {
		enter(l, numbered(i))
	}
	if got := heap() - start; got > limit*3/4 || got < limit/2 {
		t.Errorf("The ledger holds %d objects in %d bytes, and counts %d", l.size(), got, l.Bytes())
	}
	for i := range 20_000 {
		stale := numbered(i)
		stale.ResourceVersion = "1"
		if doubt := l.skip(stale, time.Hour); doubt == "" {
			t.Fatalf("A stale copy of object %d is trusted", i)
		}
	}
}

func TestIdleRecordsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Ledger{}
		enter(l, numbered(0))
		l.send(key, Scope{}).Succeeded(Response{UID: "u", ResourceVersion: "1"})
		for i, life := range []time.Duration{unjudgedLife, judgedLife} {
			time.Sleep(life + time.Second)
			for i := range 2000 { // Any traffic drives expiry.
				l.send(numbered(i+1).Key, Scope{}).Abandon()
			}
			if got, want := l.size(), 1-i; got != want {
				t.Errorf("After %v the ledger holds %d objects, want %d", life, got, want)
			}
		}
	})
}
