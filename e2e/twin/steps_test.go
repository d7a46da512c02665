//go:build cluster

package twin

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A round is the steps that are played on one pair of objects. Any step may be left out.
type round struct {
	subject *subject
	steps   []step
}

func (r round) without(from, to int) round {
	r.steps = slices.Concat(r.steps[:from], r.steps[to:])
	return r
}

type step struct {
	action action
	write  write
}

type action string

const (
	ownWrite      action = "the controller writes"
	twoWorkers    action = "two workers write at once"
	lostResponse  action = "the response is lost"
	foreignWrite  action = "another process writes"
	ownDelete     action = "the controller deletes, writes and creates"
	foreignDelete action = "another process deletes, the controller writes, and the other creates"
	stall         action = "the watch stalls"
	resume        action = "the watch resumes"
	quiet         action = "the controller is quiet"
)

// A write is one call of a controller-runtime client.
type write struct {
	verb   verb
	status bool
	// body is a part of an object or, for jsonPatch, the patch.
	body    string
	manager string
	base    base
	// unstructured writes do not use the kind's Go type.
	unstructured bool
	// hasty writes do not give the cache time to catch up.
	hasty bool
	// byHTTPClient writes use a second client, which is built on the manager's HTTP client.
	byHTTPClient bool
	dryRun       bool
	toMember     bool
	user         user
}

type verb string

const (
	update              verb = "update"
	updateUnchanged     verb = "update unchanged"
	updateUnconditional verb = "update without resourceVersion"
	mergePatch          verb = "merge patch"
	mergeFrom           verb = "MergeFrom"
	mergeFromWithLock   verb = "MergeFrom with a lock"
	strategicPatch      verb = "strategic merge patch"
	jsonPatch           verb = "JSON patch"
	apply               verb = "apply"
	forcedApply         verb = "forced apply"
	touch               verb = "touch"
)

var verbs = []verb{
	update, update, update, updateUnchanged, updateUnconditional, mergePatch, mergePatch, mergeFrom, mergeFromWithLock,
	strategicPatch, jsonPatch, jsonPatch, jsonPatch, apply, forcedApply, forcedApply, forcedApply, forcedApply, touch,
}

// needsObject reports whether the request is made from an object that the controller has got.
func (v verb) needsObject() bool {
	return !slices.Contains([]verb{mergePatch, strategicPatch, jsonPatch, apply, forcedApply}, v)
}

// A base says where the controller gets the object that it passes to the client.
type base string

const (
	fromCache    base = "from the cache"
	fromServer   base = "from a live read"
	fromResponse base = "from the last response"
	onlyName     base = "by name"
)

type user string

const (
	owner  user = ""
	deputy user = "as another user with rights"
	guest  user = "as a user without rights"
)

func (s step) String() string {
	w := s.write
	if w.verb == "" {
		return string(s.action)
	}
	words := []string{string(w.verb), string(w.base), "by " + w.manager}
	note := func(holds bool, word string) {
		if holds {
			words = append(words, word)
		}
	}
	note(w.status, "to status")
	note(w.unstructured, "unstructured")
	note(w.hasty, "hasty")
	note(w.byHTTPClient, "by the HTTP client")
	note(w.dryRun, "dry run")
	note(w.toMember, "to the member")
	note(w.user != owner, string(w.user))
	return fmt.Sprintf("%s: %s: %s", s.action, strings.Join(words, ", "), w.body)
}

// A generator makes the steps of one round.
type generator struct {
	*rand.Rand
	mode    mode
	subject *subject
	// last and previous are the controller's two newest writes. Only a repeat can be skipped wrongly.
	last, previous write
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) round() round {
	if g.mode.noisy {
		return g.noisyRound()
	}
	g.subject = pick(g, subjects...)
	g.last = g.write()
	g.previous = g.write()
	r := round{subject: g.subject}
	for range stepsPerRound {
		r.steps = append(r.steps, g.step())
	}
	return r
}

func (g *generator) step() step {
	switch n := g.IntN(100); {
	case n < 34:
		return step{ownWrite, g.last}
	case n < 44:
		return step{ownWrite, g.remember(g.write())}
	case n < 52:
		return step{ownWrite, g.remember(g.previous)}
	case n < 62:
		return step{ownWrite, g.nearly(g.last)}
	case n < 65:
		return step{twoWorkers, pick(g, g.last, g.previous)}
	case n < 67:
		return step{lostResponse, pick(g, g.last, g.previous)}
	case n < 69:
		return step{ownWrite, g.label()}
	case n < 74:
		return step{foreignWrite, foreign(g.label())}
	case n < 82:
		// The same field manager runs in another process, and wants something else.
		return step{foreignWrite, foreign(g.withNewBody(g.last))}
	case n < 90:
		return step{foreignWrite, foreign(pick(g, g.write(), g.nearly(g.last)))}
	case n < 92:
		return step{pick(g, ownDelete, foreignDelete), g.last}
	case n < 95:
		return step{action: stall}
	default:
		return step{action: resume}
	}
}

func (g *generator) remember(w write) write {
	g.previous = g.last
	g.last = w
	return w
}

func (g *generator) write() write {
	w := write{
		verb:         pick(g, verbs...),
		status:       len(g.subject.status.bodies) > 0 && g.chance(55),
		manager:      pick(g, "operator", "operator", "helper"),
		base:         pick(g, fromCache, fromCache, fromCache, fromCache, fromResponse, fromServer),
		unstructured: g.chance(25),
		hasty:        g.chance(20),
		byHTTPClient: g.chance(15),
	}
	// A custom resource refuses these, which is worth a step only now and then.
	isRefused := g.subject == &widgets && (w.verb == strategicPatch || w.verb == updateUnconditional)
	if isRefused && g.chance(80) {
		return g.write()
	}
	if !w.verb.needsObject() && g.chance(60) {
		w.base = onlyName
	}
	return g.withNewBody(w)
}

func (g *generator) withNewBody(w write) write {
	from := g.subject.main
	if w.status {
		from = g.subject.status
	}
	if w.verb == jsonPatch {
		w.body = pick(g, from.jsonPatches...)
	} else {
		w.body = pick(g, from.bodies...)
	}
	return w
}

// nearly returns w with one thing changed.
func (g *generator) nearly(w write) write {
	if g.mode.routed && g.chance(70) {
		if g.chance(50) {
			w.toMember = true
		} else {
			w.user = pick(g, deputy, guest)
		}
		if g.chance(40) {
			g.remember(w)
		}
		return w
	}
	switch g.IntN(6) {
	case 0:
		w.manager = pick(g, "operator", "helper", "someone")
	case 1:
		w.unstructured = !w.unstructured
	case 2:
		w.byHTTPClient = !w.byHTTPClient
	case 3:
		w.dryRun = true
	case 4:
		w.base = pick(g, fromCache, fromResponse, fromServer)
	default:
		w = g.withNewBody(w)
	}
	return w
}

// label sets or removes the label that the webhook goes by.
func (g *generator) label() write {
	body := fmt.Sprintf(`{"metadata":{"labels":{%q:%s}}}`, harness.HoldLabel, pick(g, `"yes"`, `null`, `null`))
	return write{verb: mergePatch, body: body, manager: "someone", base: onlyName}
}

// foreign returns w as another process sends it: to the hub, and from the newest object.
func foreign(w write) write {
	return write{verb: w.verb, status: w.status, body: w.body, manager: w.manager, base: fromServer, unstructured: w.unstructured}
}
