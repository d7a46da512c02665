package brake

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

// rememberNews is how long a request may wait in the queue, and its pass still be explained.
const rememberNews = 10 * time.Second

// A topic is a hash that stands for the events of an object or of a whole resource, as the
// handlers of one controller see them, or for the writes to an object that no pass has made.
type topic uint64

var seed = maphash.MakeSeed()

// topicOf takes a nil controller for the handlers that are not known to be any controller's.
func topicOf(c *Controller, key ledger.Key) topic {
	type seenBy struct {
		controller *Controller
		key        ledger.Key
	}
	return topic(maphash.Comparable(seed, seenBy{c, key}))
}

func callbackTopic(key ledger.Key) topic { return topic(maphash.Comparable(seed, key)) }

// noteCallback records that a write, sent or not, was made outside any pass.
func (b *Brake) noteCallback(key ledger.Key) {
	if !b.off && len(b.news) < maxRecords {
		b.news[callbackTopic(key)] = time.Now()
	}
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

// hasHeardOf reports whether something has happened to t since the last pass of r began.
func (r *request) hasHeardOf(t topic) bool {
	at, found := r.controller.brake.news[t]
	return found && !at.Before(r.began)
}
