package brake

import (
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

// maxHops is how many controllers of this process can pass a change on, as from a Pod
// to a set's status and on to its parent's. A loop among them uses its hops up.
const maxHops = 4

// A prompt is the change from outside that a pass and its writes respond to. The zero
// value stands for none.
type prompt struct {
	// hops counts the passes in a row that may still respond to it, this one included.
	hops int
	// unprovoked is set if the change cannot be someone's reply to a write of this process.
	unprovoked bool
}

// join returns the prompt of a pass that has both p and q.
func (p prompt) join(q prompt) prompt {
	return prompt{hops: max(p.hops, q.hops), unprovoked: p.unprovoked || q.unprovoked}
}

// justifies reports whether a write with this prompt is healthy work. A write outside
// status may provoke its own next prompt, as a nonce in a Pod template does with its rollout.
func (p prompt) justifies(onlyStatus bool) bool { return p.hops > 0 && (onlyStatus || p.unprovoked) }

// promptOf returns the prompt that e gives to r's next pass.
func (r *request) promptOf(e *Event) prompt {
	echoes, inherited := r.echoes[e.Key], e.origin.prompt
	switch {
	case !e.origin.own:
		return prompt{hops: maxHops, unprovoked: !e.origin.written || changesSpec(e)}
	case echoes != nil && echoes.wrote(e):
		return prompt{}
	case inherited.hops > 1:
		return prompt{hops: inherited.hops - 1, unprovoked: inherited.unprovoked}
	case echoes == nil && !e.origin.overBudget:
		return prompt{hops: 1} // It is no part of a loop, whatever started it.
	default:
		return prompt{}
	}
}

// changesSpec reports whether e changes more than status and metadata.
func changesSpec(e *Event) bool {
	if e.New.GetGeneration() != 0 {
		return e.Old.GetGeneration() != e.New.GetGeneration()
	}
	changes, _ := diff(e.Old, e.New)
	return slices.ContainsFunc(changes, func(change fieldpath.Change) bool {
		return outsideStatus(change) && change.Path[0].Name != "metadata"
	})
}
