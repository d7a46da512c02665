package statusquotest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/live"
	"github.com/statusquo/statusquo/internal/diagnose/render"
	"github.com/statusquo/statusquo/internal/ledger"
)

// AssertSettles fails the test unless the objects of a kind stop changing.
// config is that of a real API server, such as envtest's.
//
//   - It returns as soon as 3 seconds have passed in which no object was
//     created, changed or deleted. These must begin within 10 seconds.
//   - Otherwise it calls t.Errorf with what kubectl churn would print: the
//     fields that change, who writes them, why, and the fix.
//   - It also fails if there is no such object, since that proves nothing.
//
// A failing object need not settle: bound it with [AtMost]. A request that
// changes nothing is invisible here, unless you pass [CountingWrites].
//
// A controller that has not started is quiet too. So first wait for the state
// that you expect, and pass [QuietFor] if the controller polls less often than
// every 3 seconds. With Ginkgo, t is GinkgoTB().
func AssertSettles(t testing.TB, config *rest.Config, kind schema.GroupVersionKind, opts ...SettleOption) {
	t.Helper()
	s := settleSettings{window: defaultWindow, within: defaultWithin}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&s)
		}
	}
	// Not t.Context, which has ended by the time that a cleanup runs.
	if err := awaitSettling(context.Background(), config, kind, s); err != nil {
		t.Errorf("%v", err)
	}
}

const settlePoll = 50 * time.Millisecond

// A settling is one run of [AssertSettles].
type settling struct {
	settleSettings
	cluster *live.Cluster
	target  live.Target
	tracker *diagnose.Tracker
	changes timeline[ledger.Key]
	writes  timeline[string]

	mu sync.Mutex
	// versions holds the last resourceVersion seen of each object.
	versions map[ledger.Key]string
	// listed is set once the objects that were there at the start are known.
	listed bool
}

func awaitSettling(ctx context.Context, config *rest.Config, kind schema.GroupVersionKind, settings settleSettings) error {
	s := &settling{settleSettings: settings, tracker: diagnose.NewTracker(), versions: map[ledger.Key]string{}}
	if err := s.connect(config, kind); err != nil {
		return fmt.Errorf("cannot tell whether %s settles: %s", kind.Kind, diagnose.Escape(err.Error()))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.cluster.Open(ctx, s.target, live.Everything, s.observe)
	if err != nil {
		return fmt.Errorf("cannot watch %s: %s", s.subject(), diagnose.Escape(err.Error()))
	}
	s.mu.Lock()
	s.listed = true
	s.mu.Unlock()
	if s.requests != nil {
		defer s.requests.subscribe(s.observeWrite)()
	}

	var watching sync.WaitGroup
	watching.Go(func() { _ = stream.Run(ctx) }) // catchUp notices a watch that is down.
	defer watching.Wait()
	defer cancel()
	return s.await(ctx)
}

func (s *settling) connect(config *rest.Config, kind schema.GroupVersionKind) (err error) {
	if config == nil {
		return errors.New("the rest.Config is nil")
	}
	if kind.Kind == "" || kind.Version == "" {
		return fmt.Errorf("%q lacks a kind or a version; typed objects do not carry theirs, so use GroupVersion.WithKind", kind)
	}
	config = rest.CopyConfig(config)
	config.UserAgent = settleUserAgent
	if s.cluster, err = live.Connect(config); err != nil {
		return err
	}
	s.target = live.Target{Namespace: s.namespace, Name: s.name}
	s.target.Resource, err = live.Find(s.cluster.Discovery, kind)
	return err
}

func (s *settling) observe(v diagnose.Version) {
	s.tracker.Observe(v)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed && s.versions[v.Key()] != v.ResourceVersion() {
		s.changes.add(v.Key())
	}
	s.versions[v.Key()] = v.ResourceVersion()
}

func (s *settling) observeWrite(method, path string) {
	if object, ok := objectOfRequest(s.target, path); ok {
		s.writes.addLabelled(object, method+" "+path)
	}
}

// await slides the window along until it holds no excess, or time is up.
func (s *settling) await(ctx context.Context) error {
	start := time.Now()
	time.Sleep(s.window)
	for {
		from := time.Now().Add(-s.window)
		changes, writes := s.changes.over(s.allowed, from), s.writes.over(s.allowed, from)
		if len(changes)+len(writes) == 0 {
			// A watch that lags is quiet too.
			if err := s.catchUp(ctx); err != nil {
				return err
			}
			if changes, writes = s.changes.over(s.allowed, from), s.writes.over(s.allowed, from); len(changes)+len(writes) == 0 {
				return s.checkEvidence()
			}
		}
		if from.Sub(start) >= s.within {
			return errors.New(s.diagnose(changes, writes, time.Since(start)))
		}
		time.Sleep(settlePoll)
	}
}

// catchUp waits until the watch has brought every version that the server has now.
func (s *settling) catchUp(ctx context.Context) error {
	const patience = 20 * time.Second
	stored := map[ledger.Key]string{}
	if _, err := s.cluster.List(ctx, s.target, func(v diagnose.Version) { stored[v.Key()] = v.ResourceVersion() }); err != nil {
		return fmt.Errorf("cannot list %s: %s", s.subject(), diagnose.Escape(err.Error()))
	}
	for deadline := time.Now().Add(patience); !s.hasSeen(stored); time.Sleep(settlePoll) {
		if time.Now().After(deadline) {
			return fmt.Errorf("cannot tell whether %s settles: the watch is more than %s behind", s.subject(), patience)
		}
	}
	return nil
}

func (s *settling) hasSeen(stored map[ledger.Key]string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, want := range stored {
		if seen := s.versions[key]; seen != want && !ledger.AtLeast(seen, want) {
			return false
		}
	}
	return true
}

// checkEvidence tells a calm that proves nothing.
func (s *settling) checkEvidence() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.versions) == 0 {
		return fmt.Errorf("there is no %s, so nothing was tested", s.subject())
	}
	if s.requests != nil && !s.requests.used.Load() {
		return errors.New("no request went through the config from RecordWrites, so no write could be counted; build the manager with that config")
	}
	return nil
}

func (s *settling) subject() string {
	subject := s.target.Kind
	if s.name != "" {
		subject += " " + s.name
	}
	if s.namespace != "" && s.target.Namespaced {
		subject += " in namespace " + s.namespace
	}
	return subject
}

// diagnose explains the objects and requests that were over the limit in the last window.
func (s *settling) diagnose(changes []excess[ledger.Key], writes []excess[string], elapsed time.Duration) string {
	const maxListed = 5
	var b strings.Builder
	if s.allowed == 0 {
		fmt.Fprintf(&b, "%s did not settle. In the last %s:\n", s.subject(), s.window)
	} else {
		fmt.Fprintf(&b, "%s exceeds the limit of %d in %s. In the last %[3]s:\n", s.subject(), s.allowed, s.window)
	}
	overLimit := map[ledger.Key]bool{}
	for i, e := range changes {
		if overLimit[e.key] = true; i < maxListed {
			fmt.Fprintf(&b, "   %s to %s\n", render.Count(e.count, "change"), diagnose.Escape(strings.TrimPrefix(e.key.Namespace+"/"+e.key.Name, "/")))
		}
	}
	for _, e := range writes[:min(len(writes), maxListed)] {
		fmt.Fprintf(&b, "   %s, such as %s\n", render.Count(e.count, "write request"), diagnose.Escape(e.label))
	}
	if len(changes) == 0 {
		b.WriteString("\nThe objects are within the limit, so these requests change nothing or fail.\n" +
			"To skip those that change nothing: mgr = statusquo.Wrap(mgr)\n")
	}

	// Name what repeats; failing that, whatever changed.
	criteria := diagnose.Criteria{Elapsed: elapsed, MinChanges: diagnose.ChurnsAfter, Only: func(key ledger.Key) bool { return overLimit[key] }}
	report := s.tracker.Report(criteria)
	if len(report.Groups()) == 0 {
		criteria.MinChanges = 1
		report = s.tracker.Report(criteria)
	}
	b.WriteString(render.Groups(report.Groups()))
	return strings.TrimSuffix(b.String(), "\n")
}
