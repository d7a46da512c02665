package ledger

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
)

var (
	key     = Key{Resource: schema.GroupResource{Resource: "pods"}, Namespace: "ns", Name: "p"}
	request = RequestKey{Digest: 1}
)

func at(version string) Object { return Object{Key: key, UID: "u", ResourceVersion: version} }

func response(version string) Response {
	return Response{UID: "u", ResourceVersion: version, RequestKey: request}
}

func TestLookup(t *testing.T) {
	begin := func(l *Ledger) *Write { return l.Begin(key, Scope{}) }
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
		"WideByName":      {func(l *Ledger) { l.BeginWide(key, Scope{}).Unknown() }, at("9"), Unknown},
		"WideOnOtherKind": {func(l *Ledger) { l.BeginWide(Key{Resource: schema.GroupResource{Resource: "jobs"}}, Scope{}).Unknown() }, at("9"), ""},
		"WideRecorded": {func(l *Ledger) {
			begin(l).Succeeded(response("9"))
			l.BeginWide(Key{Resource: key.Resource}, Scope{}).Unknown()
		}, at("9"), Unknown},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			l := &Ledger{}
			tc.history(l)
			if _, got := l.Lookup(tc.copy, request, nil); got != tc.want {
				t.Errorf("Lookup = %q, want %q", got, tc.want)
			}
			if got := l.Skip(t.Context(), tc.copy, SkippedWrite{Key: request, RefreshAfter: time.Hour}, nil); got != tc.want {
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
			if l.Skip(t.Context(), o, SkippedWrite{Key: request, RefreshAfter: time.Hour}, nil) != "" || writes < 2 {
				l.Begin(key, Scope{}).Succeeded(Response{UID: o.UID, ResourceVersion: o.ResourceVersion})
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
	l.Begin(key, one).Succeeded(Response{ResourceVersion: "50"})
	l.Begin(key, one).Unknown()
	l.Begin(key, one)
	if _, doubt := l.Lookup(Object{Key: key, Scope: other, ResourceVersion: "1"}, request, nil); doubt != "" {
		t.Errorf("Another scope's writes raised doubt: %s", doubt)
	}
}

func TestNoSkipLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Ledger{}
		skipped := SkippedWrite{Key: request, RefreshAfter: 15 * time.Minute}
		due := map[time.Duration]bool{}
		for i := range 50 {
			o := at("1")
			o.Name = strconv.Itoa(i)
			start := time.Now()
			for l.Skip(t.Context(), o, skipped, nil) == "" {
				// Writes of another request do not restart this one's clock.
				l.Begin(o.Key, Scope{}).Succeeded(Response{UID: "u", ResourceVersion: "1", RequestKey: RequestKey{Digest: 2}})
				time.Sleep(10 * time.Second)
			}
			took := time.Since(start)
			if due[took] = true; took < skipped.RefreshAfter*9/10 || took > skipped.RefreshAfter {
				t.Errorf("Skips lasted %v", took)
			}
		}
		if len(due) < 3 {
			t.Errorf("Refreshes are not spread: %v", due)
		}
	})
}

func TestTooManyRequestsAreSent(t *testing.T) {
	l := &Ledger{}
	for i := range maxLastWrites + 1 {
		doubt := l.Skip(t.Context(), at("1"), SkippedWrite{Key: RequestKey{Digest: jsontree.Digest(i + 1)}, RefreshAfter: time.Hour}, nil)
		if (doubt != "") != (i == maxLastWrites) {
			t.Errorf("Request %d: %q", i+1, doubt)
		}
	}
}

func TestClocksOfPathsThatAreGoneDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Ledger{}
		for i := range 10 * manyClocks {
			time.Sleep(time.Second)
			skipped := SkippedWrite{Key: request, RefreshAfter: time.Minute, Deferred: []jsontree.Digest{jsontree.Digest(i)}}
			if l.Skip(t.Context(), at("9"), skipped, nil) != "" {
				l.Begin(key, Scope{}).Succeeded(response("9"))
			}
		}
		s := l.lock(key)
		defer s.Unlock()
		if got := len(s.slots[key].records[0].deferred); got > manyClocks+1 {
			t.Errorf("There are %d clocks", got)
		}
	})
}

func numbered(i int) Object {
	return Object{
		Key: Key{Resource: key.Resource, Namespace: fmt.Sprint("namespace-", i%10), Name: fmt.Sprint("a-managed-resource-", i)},
		UID: types.UID(fmt.Sprintf("%036d", i)), ResourceVersion: strconv.Itoa(1_000_000 + i),
	}
}

func enter(l *Ledger, o Object) {
	l.Begin(o.Key, Scope{}).Succeeded(Response{UID: o.UID, ResourceVersion: o.ResourceVersion, RequestKey: request, HadCopy: true})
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
	if each > 1000 || left > 128<<10 || l.size() != 0 {
		t.Errorf("Want at most 1,000 bytes each, and no more than empty maps left")
	}
}

func TestEvictionBoundsTheLedgerAndRaisesDoubt(t *testing.T) {
	const limit = shardCount * maxSlotsPerShard
	l := &Ledger{}
	for i := range limit + 20_000 {
		enter(l, numbered(i))
	}
	if got := l.size(); got > limit {
		t.Errorf("The ledger holds %d objects", got)
	}
	for i := range 20_000 {
		stale := numbered(i)
		stale.ResourceVersion = "1"
		if _, doubt := l.Lookup(stale, request, nil); doubt == "" {
			t.Fatalf("A stale copy of object %d is trusted", i)
		}
	}
}

func TestIdleRecordsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Ledger{}
		enter(l, numbered(0))
		l.Begin(key, Scope{}).Succeeded(Response{UID: "u", ResourceVersion: "1"})
		for i, life := range []time.Duration{unjudgedLife, judgedLife} {
			time.Sleep(life + time.Second)
			for i := range 2000 { // Any traffic drives expiry.
				l.Begin(numbered(i+1).Key, Scope{}).Abandon()
			}
			if got, want := l.size(), 1-i; got != want {
				t.Errorf("After %v the ledger holds %d objects, want %d", life, got, want)
			}
		}
	})
}
