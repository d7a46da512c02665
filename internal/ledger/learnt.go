package ledger

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/normalize/learn"
)

// A Pass tells which writes to an object belong to one try. Where an adapter
// knows nothing of that, it gives the zero Pass, and each write is a try.
type Pass struct {
	// ID is the same for the writes of one try.
	ID jsontree.Digest
	// EndsAtRead is set if a call of [Ledger.Read] also starts a new try.
	EndsAtRead bool
}

// learnt is what has been learnt about the failing messages of one object.
type learnt struct {
	templates map[jsontree.Digest]*learn.Template
	// try counts passes, of which pass is the latest. wasRead is set if the
	// controller has read the object since.
	try     uint32
	pass    Pass
	wasRead bool
}

// Read is like [Ledger.Saw] for a copy that the controller has asked for.
func (l *Ledger) Read(o Object) {
	s := l.lock(o.Key)
	defer s.Unlock()
	if r := s.slots[o.Key].saw(o); r != nil && r.learnt != nil {
		r.learnt.wasRead = true
	}
}

// Learn takes note of how a write would change the failing messages of o, and
// returns the keys of those whose change is noise. own is as for [Ledger.Lookup].
func (l *Ledger) Learn(o Object, pass Pass, changes map[jsontree.Digest]learn.Difference, own *Write) (noise []jsontree.Digest) {
	now := time.Now()
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := l.slot(s, o.Key, now)
	defer s.release(o.Key, slot)
	if l.doubtAbout(o, slot, own) != "" {
		return nil // A new record would hide the doubt.
	}
	r := slot.record(o.UID, o.Scope)
	if r == nil {
		r = l.addRecord(o.Key, slot, o.UID, o.Scope)
	}
	if r.lastUsed = now; r.learnt == nil {
		r.learnt = &learnt{templates: map[jsontree.Digest]*learn.Template{}}
		l.learning.Store(o.Resource, nil)
	}
	known := r.learnt
	if pass == (Pass{}) || pass != known.pass || pass.EndsAtRead && known.wasRead {
		known.try++
	}
	known.pass, known.wasRead = pass, false
	for key, difference := range changes {
		if known.templates[key] == nil {
			known.templates[key] = &learn.Template{}
		}
		if known.templates[key].Observe(difference, known.try) {
			noise = append(noise, key)
		}
	}
	return noise
}

// forgetRecovered drops the templates of the messages that no longer fail.
func (r *record) forgetRecovered(response Response) {
	if r.learnt == nil || response.IsFailing == nil {
		return
	}
	maps.DeleteFunc(r.learnt.templates, func(key jsontree.Digest, _ *learn.Template) bool { return !response.IsFailing(key) })
	if len(r.learnt.templates) == 0 {
		r.learnt = nil
	}
}

// Explains reports whether what was learnt from an object's status takes d for
// noise. It goes by the UID, since finding the object's resource may cost a request.
func (l *Ledger) Explains(group string, name types.NamespacedName, uid types.UID, d learn.Difference) (isNoise bool) {
	l.learning.Range(func(resource, _ any) bool {
		key := Key{Resource: resource.(schema.GroupResource), Namespace: name.Namespace, Name: name.Name}
		isNoise = key.Resource.Group == group && l.explains(key, uid, d)
		return !isNoise
	})
	return isNoise
}

func (l *Ledger) explains(key Key, uid types.UID, d learn.Difference) bool {
	s := l.lock(key)
	defer s.Unlock()
	if r := s.slots[key].record(uid, Scope{}); r != nil && r.learnt != nil {
		for _, template := range r.learnt.templates {
			if template.Explains(d) {
				return true
			}
		}
	}
	return false
}
