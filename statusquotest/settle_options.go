package statusquotest

import (
	"fmt"
	"time"
)

const (
	defaultWindow = 3 * time.Second
	defaultWithin = 10 * time.Second
	// minWindow holds a second boundary and the write that follows it. Times in
	// conditions count whole seconds, so within one a restamp changes nothing.
	minWindow = 2 * time.Second
)

// A SettleOption adjusts [AssertSettles]. Of [QuietFor] and [AtMost], the last one holds.
type SettleOption struct{ apply func(*settleSettings) }

type settleSettings struct {
	namespace, name string
	// An object may change allowed times in a window, which must begin before within is over.
	allowed        int
	window, within time.Duration
	requests       *Writes
}

// InNamespace looks only at the objects in one namespace. It has no effect on a cluster-scoped kind.
func InNamespace(namespace string) SettleOption {
	return SettleOption{func(s *settleSettings) { s.namespace = namespace }}
}

// Named looks only at the objects with this name.
func Named(name string) SettleOption {
	return SettleOption{func(s *settleSettings) { s.name = name }}
}

// QuietFor sets how long nothing may change, in place of 3 seconds. Make it
// longer than the controller's poll interval.
//
// It panics if d is less than 2 seconds: a restamped time shows only across a second boundary.
func QuietFor(d time.Duration) SettleOption { return limit("QuietFor", 0, d) }

// AtMost lets each object go on changing, as a failing one may: the assertion
// holds once a period has passed in which none changed more than n times.
//
// It panics if n is negative, or period is less than 2 seconds: a restamped
// time shows only across a second boundary.
func AtMost(n int, period time.Duration) SettleOption { return limit("AtMost", n, period) }

func limit(option string, n int, period time.Duration) SettleOption {
	if n < 0 {
		panic(fmt.Sprintf("statusquotest.%s: %d changes is less than none", option, n))
	}
	if period < minWindow {
		panic(fmt.Sprintf("statusquotest.%s: %s would miss a time that is restamped each second; use %s or more", option, period, minWindow))
	}
	return SettleOption{func(s *settleSettings) { s.allowed, s.window = n, period }}
}

// Within sets how soon the calm must begin, in place of 10 seconds. With 0, it
// must have begun already. It panics if d is negative.
func Within(d time.Duration) SettleOption {
	if d < 0 {
		panic(fmt.Sprintf("statusquotest.Within: %s is negative", d))
	}
	return SettleOption{func(s *settleSettings) { s.within = d }}
}

// CountingWrites holds the write requests for each object, its subresources
// included, to the same limit as its changes. So it also finds a controller
// that sends what the server already has. It panics if writes is nil.
func CountingWrites(writes *Writes) SettleOption {
	if writes == nil {
		panic("statusquotest.CountingWrites: writes is nil; get it from RecordWrites")
	}
	return SettleOption{func(s *settleSettings) { s.requests = writes }}
}
