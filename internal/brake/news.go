package brake

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A topic stands for an object or a whole resource, as the handlers of one controller see it.
type topic uint64

var seed = maphash.MakeSeed()

// topicOf takes a nil controller for the handlers that are not known to be any controller's.
func topicOf(c *Controller, key ledger.Key) topic {
	type seenBy struct {
		controller uint64
		key        ledger.Key
	}
	of := seenBy{key: key}
	if c != nil {
		of.controller = c.id
	}
	return topic(maphash.Comparable(seed, of))
}

// noteNews records an event that explains the next pass of whichever requests it concerns.
func (b *Brake) noteNews(c *Controller, key ledger.Key) {
	now := time.Now()
	b.news[topicOf(c, key)] = now
	b.news[topicOf(c, ledger.Key{Resource: key.Resource})] = now
}

// topics returns those whose events may be the cause of the next pass.
func (p *Pass) topics() []topic {
	c := p.controller
	var topics []topic
	for _, key := range p.reads {
		if c.watches(key.Resource) {
			topics = append(topics, topicOf(c, key))
		} else {
			topics = append(topics, topicOf(nil, key))
		}
	}
	// The pass may have read these in a way that the brake does not see.
	for resource := range c.watched {
		wasRead := slices.ContainsFunc(p.reads, func(key ledger.Key) bool { return key.Resource == resource })
		if !wasRead {
			topics = append(topics, topicOf(c, ledger.Key{Resource: resource}))
		}
	}
	return topics
}

// hasNews reports whether an event that concerns r has come since its last pass began.
func (r *request) hasNews() bool {
	return slices.ContainsFunc(r.topics, func(t topic) bool {
		at, found := r.controller.brake.news[t]
		return found && !at.Before(r.began)
	})
}
