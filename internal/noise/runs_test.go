package noise_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A writer does with verdicts what the engine does, on a clock of its own.
type writer struct {
	rules noise.Rules
	runs  noise.Runs
	next  noise.Try
	// deferred is the write that is kept for later, or nil.
	deferred jsontree.Object
	// outcomes has a W for each write that was sent, an L for a late one, and a dot for each that was not sent.
	outcomes string
}

func newWriter() *writer {
	return &writer{
		rules: noise.Rules{HeartbeatInterval: noise.DefaultHeartbeatInterval},
		next:  noise.Try{Stored: jsontree.Object{}, Now: now},
	}
}

// A report returns a status at the given time.
type report func(now time.Time) jsontree.Object

// try writes a status, gap after whatever happened last.
func (w *writer) try(gap time.Duration, r report) {
	w.next.Now = w.next.Now.Add(gap)
	w.next.Wanted = jsontree.Object{"status": r(w.next.Now)}
	verdict := w.runs.Observe(&w.rules, w.next)
	w.next.AfterLateWrite = false
	w.deferred = nil
	switch {
	case verdict.Defer:
		w.deferred = w.next.Wanted
		w.outcomes += "."
	case len(verdict.Noise)+len(verdict.News) == 0:
		w.outcomes += "."
	default:
		w.store(w.next.Wanted, "W")
	}
}

func (w *writer) repeat(n int, gap time.Duration, r report) {
	for range n {
		w.try(gap, r)
	}
}

// quiet lets time pass, and then sends the late write.
func (w *writer) quiet(wait time.Duration) {
	w.next.Now = w.next.Now.Add(wait)
	if w.deferred != nil {
		w.store(w.deferred, "L")
		w.deferred = nil
		w.next.AfterLateWrite = true
	}
}

func (w *writer) store(object jsontree.Object, outcome string) {
	w.next.Stored = object
	w.next.LastSent = w.next.Now
	w.outcomes += outcome
}

// same reports again what is stored.
func (w *writer) same(time.Time) jsontree.Object { return jsontree.Child(w.next.Stored, "status") }

// condition reports one condition. In its message, {time} is the time and {id} is a new id. The fields named in stamps hold the time.
func condition(status, reason, message string, stamps ...string) report {
	return func(now time.Time) jsontree.Object {
		stamp := now.Format(time.RFC3339)
		id := fmt.Sprintf("%016x", rand.Uint64()|0xa<<60)
		text := strings.NewReplacer("{time}", stamp, "{id}", id).Replace(message)
		c := jsontree.Object{"type": "Ready", "status": status, "reason": reason, "message": text}
		for _, name := range stamps {
			c[name] = stamp
		}
		return jsontree.Object{"conditions": []any{c}}
	}
}

func failing(message string, stamps ...string) report {
	return condition("False", "ReconcileError", message, stamps...)
}

func healthy(message string, stamps ...string) report {
	return condition("True", "Available", message, stamps...)
}

func lastSync(now time.Time) jsontree.Object {
	return jsontree.Object{"lastSync": now.Format("2006-01-02 15:04:05.000000-07:00")}
}

const (
	quick   = 10 * time.Millisecond
	denied  = "denied, request id: {id}"
	crashed = "instance i-{id} crashed"
)

func TestRuns(t *testing.T) {
	cases := map[string]struct {
		reason string
		steps  func(w *writer)
		want   string
	}{
		"RequestID": {"Class A waits at once, with its condition's times.", func(w *writer) {
			w.repeat(4, time.Hour, failing(denied, "lastTransitionTime", "lastUpdateTime"))
		}, "W..."},
		"NewCause": {"News is sent at once.", func(w *writer) {
			w.repeat(3, time.Second, failing(denied))
			w.repeat(2, time.Second, failing("throttled, request id: {id}"))
		}, "W..W."},
		"ClassAStays": {"Even a certain mask may hide news.", func(w *writer) {
			w.try(time.Minute, failing("took 30.0012s"))
			w.repeat(3, time.Minute, failing("took 94.2071s"))
		}, "W.W."},
		"WrapsAgain": {"It stays the same only because it is not stored.", func(w *writer) {
			w.try(time.Second, failing("cannot sync: x"))
			w.repeat(10, time.Second, failing("cannot sync: cannot sync: x"))
		}, "W.........."},
		"DailyBackup": {"A healthy condition's time is news.", func(w *writer) {
			w.repeat(8, 24*time.Hour, healthy("Last backup completed at {time}"))
		}, "WWWWWWWW"},
		"NextRun": {"One change is news, however soon it comes.", func(w *writer) {
			for _, message := range []string{"Next run at 2027-01-01T03:00:00Z", "Next run at 2027-01-02T03:00:00Z",
				"Paused until 2027-01-01T03:00:00Z", "Paused until 2027-01-02T03:00:00Z", "Latency is 12.31ms", "Latency is 940.27ms"} {
				w.try(quick, healthy(message))
			}
		}, "WWWWWW"},
		"BackoffWithCounter": {"The counter is news, and the time goes with it.", func(w *writer) {
			for try := range int64(6) {
				w.try(3*time.Second, func(now time.Time) jsontree.Object {
					return jsontree.With(failing(denied, "lastTransitionTime")(now), "tries", try)
				})
			}
		}, "WWWWWW"},
		"BackoffReadsTheTimeBack": {"With the old time stored, the next try comes too soon.", func(w *writer) {
			w.repeat(2, 3*time.Second, failing(denied, "lastTransitionTime"))
			w.try(quick, failing(denied, "lastTransitionTime"))
			for range 4 {
				w.runs.End()
				w.try(3*time.Second, failing(denied, "lastTransitionTime"))
			}
		}, "W.WWWWW"},
		"ReadBackEndsWithTheReason": {"Another failure may have no timer.", func(w *writer) {
			w.repeat(2, 3*time.Second, failing(denied, "lastTransitionTime"))
			w.try(quick, failing(denied, "lastTransitionTime"))
			w.repeat(3, 3*time.Second, condition("False", "AccessDenied", denied, "lastTransitionTime"))
		}, "W.WW.."},
		"SlowStart": {"Slow passes and then quick ones look like a backoff, until a stored time does not hold the next one up.", func(w *writer) {
			w.repeat(4, 2200*time.Millisecond, healthy("ok", "lastTransitionTime"))
			w.repeat(12, 400*time.Millisecond, healthy("ok", "lastTransitionTime"))
		}, "WWW.W..........."},
		"HourlyJob": {"Its time is stored, so unrelated events find the job done.", func(w *writer) {
			for range 6 {
				w.try(time.Hour, healthy("done", "lastUpdateTime"))
				w.repeat(2, quick, w.same)
			}
		}, strings.Repeat("W..", 6)},
		"EchoSetsTheTimer": {"A pass that does not write shows that there is no loop.", func(w *writer) {
			for range 8 {
				w.try(2*time.Second, healthy("synced", "lastTransitionTime"))
				w.runs.End()
			}
		}, "WWWWWWWW"},
		"Heartbeat": {"Others rely on it.", func(w *writer) {
			w.repeat(10, 2*time.Second, healthy("alive", "lastHeartbeatTime"))
		}, "WWWWWWWWWW"},
		"HeartbeatOfAFailure": {"They do while it fails, too.", func(w *writer) {
			w.repeat(10, 5*time.Second, failing(denied, "lastHeartbeatTime"))
		}, "WWWWWWWWWW"},
		"FourCommits": {"The fourth looks like noise, so it is late.", func(w *writer) {
			w.repeat(4, time.Second, failing("cannot build commit {id}"))
			w.quiet(4 * time.Second)
		}, "WWW.L"},
		"SlowFailures": {"Tries that are minutes apart are no loop.", func(w *writer) {
			w.repeat(6, 2*time.Minute, failing(crashed))
		}, "WWWWWW"},
		"RetryByEvent": {"A try that follows a late write goes on with the run.", func(w *writer) {
			w.repeat(4, quick, failing(crashed))
			for _, wait := range []time.Duration{3 * time.Second, 3 * time.Minute, 15 * time.Minute} {
				w.quiet(wait)
				w.try(quick, failing(crashed))
			}
		}, "WWW.L.L.L."},
		"AnAddressOfThePoolStays": {"In the end it is the news.", func(w *writer) {
			for _, host := range []string{"11", "12", "13"} {
				w.try(time.Second, failing("dial 10.0.0."+host+":443: refused"))
			}
			w.repeat(20, time.Second, failing("dial 10.0.0.11:443: refused"))
		}, "WWW.......W............"},
		"QuickRestamp": {"Class C waits from the fifth change, and still does after a late write.", func(w *writer) {
			w.repeat(6, quick, lastSync)
			w.quiet(3 * time.Second)
			w.try(quick, lastSync)
		}, "WWWWW.L."},
		"CursorThatCatchesUp": {"Its times are recent, but gain on the clock.", func(w *writer) {
			for lag := 2 * time.Second; lag > 1200*time.Millisecond; lag -= 100 * time.Millisecond {
				w.try(quick, func(now time.Time) jsontree.Object { return lastSync(now.Add(-lag)) })
			}
		}, "WWWWWWWW"},
		"ClockThatIsBehind": {"Its lag stays the same.", func(w *writer) {
			w.repeat(8, quick, func(now time.Time) jsontree.Object { return lastSync(now.Add(-2 * time.Second)) })
		}, "WWWWW..."},
		"StampFromTheStartOfASlowPass": {"It is old, but newer than the try before.", func(w *writer) {
			w.repeat(6, 900*time.Millisecond, func(now time.Time) jsontree.Object { return lastSync(now.Add(-890 * time.Millisecond)) })
		}, "WWWWW."},
		"RestampWithRequeue": {"Once a second it is stored.", func(w *writer) {
			w.repeat(13, 300*time.Millisecond, lastSync)
		}, "WWWWW...W...W"},
		"NoHeartbeatInterval": {"The user wants every value.", func(w *writer) {
			w.rules.HeartbeatInterval = 0
			w.repeat(8, quick, lastSync)
		}, "WWWWWWWW"},
		"WholeSeconds": {"A time that is still the present neither counts nor ends the run.", func(w *writer) {
			w.repeat(12, 500*time.Millisecond, healthy("ok", "lastTransitionTime"))
		}, "WW.W........"},
		"TransitionTimeStays": {"A time that is no longer the present was meant.", func(w *writer) {
			w.repeat(4, 3*time.Second, healthy("ok", "lastTransitionTime"))
			last := jsontree.Child(w.deferred, "status")
			w.try(3*time.Second, func(time.Time) jsontree.Object { return last })
		}, "WWW.W"},
		"KeepTransitionTimes": {"The user says that each counts.", func(w *writer) {
			w.rules.KeepTransitionTimes = true
			w.repeat(5, time.Second, failing(denied, "lastTransitionTime"))
		}, "WWWWW"},
		"WritesOfOnePass": {"They are one try, so a value that they share has not stayed.", func(w *writer) {
			for range 5 {
				w.next.Pass++
				message := fmt.Sprintf("instance i-%016x crashed", rand.Uint64())
				w.try(time.Second, failing(message))
				w.try(quick, failing(message))
			}
		}, "W.W.W....."},
		"NoOpFirstInEachPass": {"The place changes in each try, though not in each write.", func(w *writer) {
			for range 5 {
				w.next.Pass++
				w.try(time.Second, w.same)
				w.try(quick, failing(crashed))
			}
		}, "WW.W.W...."},
		"ProgressInOnePass": {"However many steps it has, it is one try.", func(w *writer) {
			w.next.Pass = 1
			w.repeat(6, quick, failing(crashed))
		}, "WWWWWW"},
		"NamedPath": {"It is no reason to write, even if its value stays.", func(w *writer) {
			w.rules.Ignored = paths("status.n")
			for _, n := range []int64{1, 2, 2, 2, 3} {
				w.try(time.Hour, func(time.Time) jsontree.Object { return jsontree.Object{"n": n} })
			}
		}, "W...."},
		"ManyPlaces": {"There is no room for a run each, so they share one.", func(w *writer) {
			w.repeat(8, quick, func(now time.Time) jsontree.Object {
				nodes := jsontree.Object{}
				for i := range 100 {
					nodes[fmt.Sprint("node", i)] = lastSync(now)
				}
				return nodes
			})
		}, "WWWWW..."},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWriter()
			if tc.steps(w); w.outcomes != tc.want {
				t.Errorf("Got %s, want %s\n%s", w.outcomes, tc.want, tc.reason)
			}
		})
	}
}

// shuffle returns items as a Go map gives them: it starts at one of eight slots, so a small map favours one order.
func shuffle[T any](random *rand.Rand, items ...T) []T {
	if start := random.IntN(8); start < len(items) {
		return append(items[start:len(items):len(items)], items[:start]...)
	}
	return items
}

func TestMapOrderSettles(t *testing.T) {
	cases := map[string]func(random *rand.Rand) report{
		"ListsInAMessage": func(random *rand.Rand) report {
			causes := func() string { return strings.Join(shuffle(random, "disk is full", "host web-1 is down"), "\n") }
			return condition("True", "Retrying", "check a failed: "+causes()+"\ncheck b failed: "+causes())
		},
		"RestampedConditions": func(random *rand.Rand) report {
			return func(now time.Time) jsontree.Object {
				var conditions []any
				for _, name := range shuffle(random, "Ready", "Synced", "Healthy") {
					conditions = append(conditions, jsontree.Object{"type": name, "status": "True", "lastTransitionTime": now.Format(time.RFC3339)})
				}
				return jsontree.Object{"conditions": conditions}
			}
		},
	}
	for name, newReport := range cases {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				random := rand.New(rand.NewPCG(seed, 1))
				w := newWriter()
				for range 200 {
					w.try(200*time.Millisecond, newReport(random))
				}
				if strings.Count(w.outcomes, "W") > 12 {
					t.Errorf("Seed %d does not settle: %s", seed, w.outcomes)
				}
			}
		})
	}
}

func TestRunsStayWithinOneKilobyteAndComeBack(t *testing.T) {
	w := newWriter()
	for parts := range 40 {
		var message string
		for i := range parts {
			message += fmt.Sprintf("part%c%c {id}%02x ", 'n'+i/5, 'n'+i%5, i)
		}
		w.repeat(4, time.Second, failing(message))
		if size := w.runs.Size(); size > 1200 || (parts > 0 && size == 0) {
			t.Fatalf("With %d places, the size is %d", parts, size)
		}
	}
	w.repeat(3, time.Second, healthy("ok"))
	if size := w.runs.Size(); size != 0 {
		t.Errorf("After the failure has gone, the size is %d", size)
	}
}

func ExampleRuns_Observe() {
	var rules noise.Rules
	var runs noise.Runs
	stored := jsontree.Object{}
	for _, id := range []string{"0fdafd346e", "0aac0d258b", "02674bc7db", "0d69924e37"} {
		wanted := jsontree.Object{"status": jsontree.Object{"lastError": "instance i-" + id + " failed"}}
		verdict := runs.Observe(&rules, noise.Try{Stored: stored, Wanted: wanted, Now: time.Now()})
		if verdict.Defer {
			fmt.Println("deferred:", verdict.Noise)
			continue
		}
		stored = wanted
		fmt.Println("sent:", id)
	}
	// Output:
	// sent: 0fdafd346e
	// sent: 0aac0d258b
	// sent: 02674bc7db
	// deferred: [status.lastError: id]
}
