//go:build cluster

package twin

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

var (
	totalSteps = flag.Int("steps", 3000, "how many steps to play, over all variants")
	seed       = flag.Uint64("seed", 1, "the seed of the random steps")
	onlyRound  = flag.Int("round", -1, "play only this round of each variant")
)

// stepsPerRound is how many steps are played on one pair of objects.
const stepsPerRound = 50

// A mode is one sort of controller.
type mode struct {
	name string
	// percent is its share of the steps.
	percent int
	// routed controllers pick the cluster and the user by the context.
	routed bool
	// noisy controllers write request ids, addresses, times and orders.
	noisy bool
}

var modes = []mode{
	{name: "Plain", percent: 55},
	{name: "Routed", percent: 25, routed: true},
	{name: "Noisy", percent: 20, noisy: true},
}

// A cluster is a kube-apiserver with the webhook installed.
type cluster struct {
	*harness.Server
	name         string
	streamsLists bool
}

// A variant is one controller, wrapped in one way, on one cluster. The other cluster is its member.
type variant struct {
	mode
	way         way
	hub, member cluster
}

func (v variant) String() string { return fmt.Sprintf("%s/%s/%s", v.way, v.name, v.hub.name) }

func TestClusterTwinsStayTheSame(t *testing.T) {
	first, second := startClusters(t)
	var variants []variant
	for _, m := range modes {
		for _, w := range []way{wrap, wrapConfig} {
			variants = append(variants, variant{m, w, first, second}, variant{m, w, second, first})
		}
	}

	// The variants mostly wait, so all run at once, whatever -parallel says.
	var running sync.WaitGroup
	for i, v := range variants {
		steps := *totalSteps * v.percent / 100 * len(modes) / len(variants)
		running.Go(func() { t.Run(v.String(), func(t *testing.T) { playRounds(t, v, i, steps) }) })
	}
	running.Wait()

	t.Run("ANaiveWrapperFails", func(t *testing.T) {
		p := newPair(t, variant{modes[0], naive, first, second})
		for n := range 100 {
			if err := p.play(randomRound(p.mode, 0, n)); err != nil {
				t.Logf("Round %d failed, as it should: %v", n, err)
				return
			}
		}
		t.Error("The twins stayed the same under a wrapper that skips every repeated patch")
	})
}

// playRounds plays a variant until its first difference. stream tells its random steps from the others'.
func playRounds(t *testing.T, v variant, stream, steps int) {
	p := newPair(t, v)
	if *onlyRound >= 0 {
		steps = 1
	}
	start := time.Now()
	for n := max(*onlyRound, 0); p.steps < steps; n++ {
		r := randomRound(v.mode, stream, n)
		if err := p.play(r); err != nil {
			t.Errorf("With -seed %d -round %d, after %d steps and %v: %v", *seed, n, p.steps, time.Since(start).Round(time.Millisecond), err)
			t.Fatal(p.shrink(r, err))
		}
	}
	t.Logf("%d steps, with %d writes: %d not sent, of which %d could not see a foreign write; %d waits for a late write; %d rounds cut short",
		p.steps, p.writes, p.skips, p.blindSkips, p.lateWaits, p.partings)
	if p.skips == 0 && *onlyRound < 0 {
		t.Error("Every write was sent, so this run shows nothing")
	}
}

func randomRound(m mode, stream, n int) round {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, uint64(stream)<<32|uint64(n))), mode: m}
	return g.round()
}

// shrink leaves out each step that the failure does not need, for up to a minute, and describes the rest.
func (p *pair) shrink(r round, failure error) string {
	deadline := time.Now().Add(time.Minute)
	for size := len(r.steps) / 2; size > 0; size /= 2 {
		for from := len(r.steps) - size; from >= 0 && time.Now().Before(deadline); from -= size {
			shorter := r.without(from, from+size)
			if err := p.play(shorter); err != nil {
				r = shorter
				failure = err
			}
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "These steps on a %s are enough:\n", r.subject.gvk.Kind)
	for i, s := range r.steps {
		fmt.Fprintf(&text, "%3d. %v\n", i+1, s)
	}
	return text.String() + failure.Error()
}

// startClusters starts one kube-apiserver on the etcd that came with it, which may be too old
// to stream lists, and one on an etcd that is not.
func startClusters(t *testing.T) (first, second cluster) {
	const garbagePercent = 400
	// Collecting garbage is a large part of each step's cost, here and in the servers, which inherit the variable.
	debug.SetGCPercent(garbagePercent)
	t.Setenv("GOGC", fmt.Sprint(garbagePercent))
	etcd, stopEtcd, err := apiserver.StartEtcd(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stopEtcd)

	first = cluster{name: "OwnEtcd"}
	second = cluster{name: "StreamingEtcd", streamsLists: true}
	var starting errgroup.Group
	for _, c := range []*cluster{&first, &second} {
		// None of these has a say about the subjects, and each costs time on every request.
		flags := map[string]string{
			"enable-priority-and-fairness": "false",
			"disable-admission-plugins":    "ServiceAccount,ResourceQuota,LimitRanger,ValidatingAdmissionPolicy,ValidatingAdmissionWebhook",
		}
		if c.streamsLists {
			flags["etcd-servers"] = etcd
			flags["feature-gates"] = "WatchList=true"
		}
		starting.Go(func() error {
			server, err := harness.StartClusterWithFlags(os.Getenv("KUBEBUILDER_ASSETS"), flags)
			if err != nil {
				return err
			}
			c.Server = server
			t.Cleanup(func() { must(t, server.Stop()) })
			return nil
		})
	}
	must(t, starting.Wait())
	first.New(t).InstallHoldWebhook()
	second.New(t).InstallHoldWebhook()
	return first, second
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
