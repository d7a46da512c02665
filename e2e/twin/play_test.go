//go:build cluster

package twin

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A pair plays steps on both twins.
type pair struct {
	t              *testing.T
	mode           mode
	plain, wrapped *twin
	subject        *subject

	// watches is locked while the watch is stalled.
	watches sync.Locker
	stalled bool
	// events gets a value after each change to the cache.
	events chan struct{}
	// unseen is set while the controller has had no way to learn of a foreign write.
	unseen bool
	// noiseOwed is set while the controller was the last to change status.
	noiseOwed bool

	rounds, steps, writes, skips, blindSkips, partings, lateWaits int
}

func (p *pair) twins() []*twin { return []*twin{p.plain, p.wrapped} }

func (p *pair) places() []place {
	if p.mode.routed {
		return []place{hub, member}
	}
	return []place{hub}
}

// play plays a round on new objects, and returns the first difference.
func (p *pair) play(r round) error {
	p.begin(r.subject)
	defer p.end()
	for i, s := range r.steps {
		p.steps++
		s.write.body = stampNow(s.write.body)
		err := p.step(s)
		// From here on, one twin would meet a Conflict where the other does not.
		if p.plain.emptyVersions.Load() != p.wrapped.emptyVersions.Load() {
			p.partings++
			return nil
		}
		if err == nil {
			err = p.compareStored()
		}
		if err != nil {
			return fmt.Errorf("step %d, %v: %w", i+1, s, err)
		}
	}
	return nil
}

func (p *pair) begin(s *subject) {
	p.rounds++
	p.subject = s
	p.noiseOwed = false
	for _, tw := range p.twins() {
		tw.gvk = s.gvk
		tw.name = fmt.Sprint("object-", p.rounds)
		tw.response = nil
		tw.emptyVersions.Store(0)
		for _, at := range p.places() {
			p.create(tw, tw.others[at])
		}
	}
	p.catchUp()
}

// end checks that the responses have told the truth about the servers, and deletes the objects.
func (p *pair) end() {
	p.resume()
	for _, at := range p.places() {
		before := versionOf(p.wrapped.stored(at))
		obj := p.wrapped.named()
		must(p.t, p.wrapped.others[at].Get(p.t.Context(), client.ObjectKeyFromObject(obj), obj))
		// A late write may be under way.
		if versionOf(obj) != before && !p.mode.noisy {
			p.t.Fatalf("The server holds version %d, and the model has seen %d", versionOf(obj), before)
		}
		for _, tw := range p.twins() {
			must(p.t, tw.others[at].Delete(p.t.Context(), tw.named()))
		}
	}
}

func (p *pair) create(tw *twin, c client.Client) {
	must(p.t, c.Create(p.t.Context(), edited(tw.named(), p.subject.main.bodies[0]), client.FieldOwner("creator")))
}

func (p *pair) step(s step) error {
	switch s.action {
	case ownWrite:
		return p.write(s.write)
	case lostResponse:
		p.wrapped.loseResponse.Store(true)
		defer p.wrapped.loseResponse.Store(false)
		return p.write(s.write)
	case twoWorkers:
		return p.writeTwice(s.write)
	case foreignWrite:
		p.writeAsAnother(s.write)
	case ownDelete, foreignDelete:
		return p.replace(s)
	case stall:
		p.stall()
	case resume:
		p.resume()
	case quiet:
		return p.awaitLateWrite()
	}
	return nil
}

// read returns the objects that the controllers start w from.
func (p *pair) read(w write) (plain, wrapped result) {
	readsCache := w.base == fromCache || (w.base == fromResponse && p.wrapped.response == nil)
	if readsCache || !w.hasty {
		p.catchUp()
	}
	plain = p.plain.read(w)
	wrapped = p.wrapped.read(w)
	if w.base == fromServer && w.isUsual() {
		p.unseen = false
	}
	return plain, wrapped
}

// isUsual reports whether w goes where the watch does, and as its user.
func (w write) isUsual() bool { return !w.toMember && w.user == owner }

func (w write) place() place {
	if w.toMember {
		return member
	}
	return hub
}

func (p *pair) write(w write) error {
	plain, wrapped := p.read(w)
	if plain.err != nil || wrapped.err != nil {
		return p.compareResults(w, plain, wrapped)
	}
	if p.plain.matchesByChance(w, plain.object) || p.wrapped.matchesByChance(w, wrapped.object) {
		return nil
	}
	if w.status {
		p.wrapped.sawConflict.Store(false)
	}
	before := p.wrapped.sent.Load()
	wrapped = p.wrapped.send(p.wrapped.clientFor(w), w, wrapped.object)
	sent := p.wrapped.sent.Load() > before
	p.writes++
	if !sent && wrapped.err == nil {
		p.skips++
		if w.verb == touch {
			return errors.New("a touch was not sent")
		}
		if p.unseen && !w.toMember && w.user != guest {
			p.blindSkips++
			p.keepResponses(nil, nil)
			return nil
		}
	}
	plain = p.plain.send(p.plain.clientFor(w), w, plain.object)

	p.keepResponses(nil, nil)
	if errors.Is(wrapped.err, errLost) {
		return nil
	}
	if err := p.compareResults(w, plain, wrapped); err != nil {
		return fmt.Errorf("sent: %v; %w", sent, err)
	}
	if wrapped.err != nil || w.dryRun {
		return nil
	}
	p.keepResponses(plain.object, wrapped.object)
	p.noiseOwed = p.noiseOwed || w.status
	if w.isUsual() {
		p.unseen = false
	}
	return p.checkVersion(w, wrapped.object)
}

// matchesByChance reports whether an object from one cluster has the resourceVersion that the
// other stores. A lock would then hold for this twin and not for the other.
func (tw *twin) matchesByChance(w write, from *unstructured.Unstructured) bool {
	target := tw.stored(w.place())
	return target != nil && target.GetUID() != from.GetUID() && versionOf(target) == versionOf(from)
}

func (p *pair) keepResponses(plain, wrapped *unstructured.Unstructured) {
	p.plain.response = plain
	p.wrapped.response = wrapped
}

// checkVersion checks that the caller holds the stored resourceVersion, unless a late write may have moved it.
func (p *pair) checkVersion(w write, got *unstructured.Unstructured) error {
	if want := versionOf(p.wrapped.stored(w.place())); versionOf(got) != want && !p.mode.noisy {
		return fmt.Errorf("the caller got version %d, and %d is stored", versionOf(got), want)
	}
	return nil
}

// writeTwice has two workers send the same write, from the same read. Either may come first.
func (p *pair) writeTwice(w write) error {
	plain, wrapped := p.read(w)
	if p.unseen || plain.err != nil || wrapped.err != nil {
		return p.write(w)
	}
	if p.plain.matchesByChance(w, plain.object) || p.wrapped.matchesByChance(w, wrapped.object) {
		return nil
	}
	p.keepResponses(nil, nil)
	p.writes += 2
	var want, got [2]result
	var workers sync.WaitGroup
	for i := range 2 {
		workers.Go(func() { got[i] = p.wrapped.send(p.wrapped.clientFor(w), w, wrapped.object) })
		want[i] = p.plain.send(p.plain.clientFor(w), w, plain.object)
	}
	workers.Wait()
	inOrder := errors.Join(p.compareResults(w, want[0], got[0]), p.compareResults(w, want[1], got[1]))
	swapped := errors.Join(p.compareResults(w, want[0], got[1]), p.compareResults(w, want[1], got[0]))
	if swapped == nil {
		return nil
	}
	return inOrder
}

// writeAsAnother sends w unwrapped to both twins. It may be refused.
func (p *pair) writeAsAnother(w write) {
	before := versionOf(p.wrapped.stored(hub))
	for _, tw := range p.twins() {
		tw.send(tw.others[hub], w, tw.stored(hub))
	}
	if w.status {
		p.noiseOwed = false
	}
	if versionOf(p.wrapped.stored(hub)) != before {
		p.foreignChange()
	}
}

// replace deletes the objects, lets the controller write, and creates them again unless the write did.
func (p *pair) replace(s step) error {
	actor := func(tw *twin) client.Client {
		if s.action == ownDelete {
			return tw.own
		}
		return tw.others[hub]
	}
	changed := func() {
		if s.action == foreignDelete {
			p.foreignChange()
		}
	}
	for _, tw := range p.twins() {
		must(p.t, actor(tw).Delete(p.t.Context(), tw.named()))
	}
	changed()
	err := errors.Join(p.write(s.write), p.compareStored())
	for _, tw := range p.twins() {
		if tw.stored(hub) == nil {
			p.create(tw, actor(tw))
		}
	}
	changed()
	return err
}

// foreignChange lets the watch deliver a foreign write, if it can.
func (p *pair) foreignChange() {
	p.unseen = p.stalled
	p.catchUp()
}

func (p *pair) stall() {
	if !p.stalled {
		p.catchUp()
		p.watches.Lock()
		p.stalled = true
	}
}

func (p *pair) resume() {
	if p.stalled {
		p.watches.Unlock()
		p.stalled = false
		p.unseen = false
		p.catchUp()
	}
}

func (p *pair) signalEvent() {
	select {
	case p.events <- struct{}{}:
	default:
	}
}

// catchUp waits until the cache shows what the hub stores, unless the watch is stalled.
func (p *pair) catchUp() {
	if p.stalled {
		return
	}
	p.plain.cached = p.plain.stored(hub)
	timeout := time.After(harness.Timeout)
	for !p.cacheIsCurrent() {
		select {
		case <-p.events:
		case <-timeout:
			p.t.Fatalf("The cache has not caught up after %v", harness.Timeout)
		}
	}
}

func (p *pair) cacheIsCurrent() bool {
	stored := p.wrapped.stored(hub)
	cached := p.wrapped.typed(p.wrapped.named())
	err := p.wrapped.cache.Get(p.t.Context(), client.ObjectKeyFromObject(cached), cached, client.UnsafeDisableDeepCopy)
	if stored == nil {
		return err != nil
	}
	// A late write's event may overtake its response.
	return parseVersion(cached.GetResourceVersion()) >= versionOf(stored)
}
