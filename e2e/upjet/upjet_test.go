// Package upjet_test runs upjet's own async connector, callbacks and Tagger on a real
// API server, as is and wrapped. Run it with -v to see the figures.
//
// It is a module of its own because upjet needs Terraform's SDK and a newer Go.
package upjet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m, queueCRD()) }

// asIsAndWrapped runs test both ways at once.
func asIsAndWrapped(t *testing.T, s setup, test func(t *testing.T, p *provider, wrapped bool)) {
	t.Parallel()
	for name, wrapped := range map[string]bool{"AsIs": false, "Wrapped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := s
			s.wrap = wrapped
			test(t, start(t, s), wrapped)
		})
	}
}

func (p *provider) await(what string, count func() int64, want int64) {
	p.t.Helper()
	harness.Eventually(p.t, fmt.Sprint(want, " ", what), func() bool { return count() >= want })
}

func (p *provider) awaitTier(want string) {
	p.t.Helper()
	harness.Eventually(p.t, "the tier "+want, func() bool {
		queue := p.stored()
		return queue.Status.AtProvider.Tier == want && queue.GetCondition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcileSuccess
	})
}

func (p *provider) setTier(tier string) {
	p.t.Helper()
	p.must(p.Client.Patch(p.t.Context(), p.stored(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"forProvider":{"tier":%q}}}`, tier))))
}

func TestHealthyObjectSendsNothing(t *testing.T) {
	asIsAndWrapped(t, setup{tier: "STANDARD", poll: 150 * time.Millisecond}, func(t *testing.T, p *provider, wrapped bool) {
		const polls = 20
		p.awaitTier("STANDARD")
		p.await("reads", p.cloud.reads.Load, p.cloud.reads.Load()+5)
		p.Requests.Reset()
		p.await("reads", p.cloud.reads.Load, p.cloud.reads.Load()+polls)
		writes := p.Requests.Count(harness.Write)
		t.Logf("%d writes in %d polls", writes, polls)
		if wrapped && writes > 0 || !wrapped && writes < polls {
			t.Errorf("Got %v", p.Requests.List(harness.Write))
		}
		p.setTier("PREMIUM")
		p.awaitTier("PREMIUM")
	})
}

func TestPerpetualDiffIsBoundedAndReported(t *testing.T) {
	asIsAndWrapped(t, setup{tier: "standard", poll: 10 * time.Minute}, func(t *testing.T, p *provider, wrapped bool) {
		const window, most = 20 * time.Second, 4
		if p.await("updates", p.cloud.updates.Load, 35); wrapped {
			p.await("reports of a spin", p.spins.Load, 1)
		}
		before := p.cloud.updates.Load()
		p.Requests.Reset()
		time.Sleep(window)
		updates := p.cloud.updates.Load() - before
		t.Logf("%d cloud updates and %d writes in %v, after the first %d updates", updates, p.Requests.Count(harness.Write), window, before)
		if (updates <= most) != wrapped {
			t.Errorf("Want at most %d updates when wrapped, and more as is", most)
		}
		p.setTier("PREMIUM")
		p.awaitTier("PREMIUM")
	})
}

func TestFailingUpdate(t *testing.T) {
	asIsAndWrapped(t, setup{tier: "STANDARD", poll: 5 * time.Second, denial: new("AccessDenied")}, func(t *testing.T, p *provider, wrapped bool) {
		const tries = 2
		p.await("updates", p.cloud.updates.Load, 3)
		p.await("reads", p.cloud.reads.Load, p.cloud.reads.Load()+1)
		p.Requests.Reset()
		p.await("reads", p.cloud.reads.Load, p.cloud.reads.Load()+tries)
		status := p.Requests.Count(harness.StatusWrite)
		others := p.Requests.Count(harness.Write) - status
		t.Logf("%d status writes and %d others in %d tries", status, others, tries)
		if (others == 0) != wrapped || p.spins.Load() > 0 {
			t.Errorf("Want the Tagger's updates skipped only when wrapped, and the backoff not called a spin")
		}
		// The count may also catch the write of the try before.
		if wrapped && status > tries+1 {
			t.Errorf("Want about one status write for each try")
		}

		// An edit spares the test the backoff. If it comes during an update, upjet waits for the poll.
		p.cloud.denial.Store(new("QuotaExceeded"))
		p.setTier("PREMIUM")
		harness.Eventually(t, "the new cause", func() bool {
			return strings.Contains(p.stored().GetCondition(xpv2.TypeSynced).Message, "QuotaExceeded")
		})
		p.cloud.denial.Store(nil)
		p.setTier("BASIC")
		p.awaitTier("BASIC")
	})
}
