// Package brake delays the reconciles of a controller that keeps itself busy. It never
// delays a write, drops no event, and holds no event of anyone else's write.
//
// A pass is one call of Reconcile, and a request is what the pass is for. An echo is the
// watch event of a write that a pass made. A pass is late only by one of three rules.
// The numbers are those of the default [Limits].
//
// # Rule 1: a repeating echo is delivered late, to its writer only
//
// An echo repeats if one of the object's last 16 echoes changed the same paths and left
// it in the same state, noise and the text of failures aside. It does not if the request has
// since made progress on another object. From the third pass in a
// row with such an echo (a tenth of the budget, if that is more), the writing controller
// gets its echoes after 250 ms. The wait doubles up to the refresh period, unless other
// events have started passes during it.
//
// Held echoes are delivered at once, and the series starts again, if:
//   - the request makes progress: it has an echo that does not repeat, or it changes an
//     object whose echoes its controller does not get;
//   - anything else changes an object that the request writes;
//   - a pass leaves that object alone, which a write that changes nothing also does;
//   - echoes were delivered and started no pass, and an event starts the next;
//   - the request's own timer starts a pass while nothing is delayed.
//
// A resync, and the event of a deferred write that is sent after its pass, deliver what is
// held and let the series go on.
//
// # Rule 2: passes that nothing asked for are spaced out
//
// A pass is unasked if no event, timer, error or requeue explains it, as when a callback
// adds to the work queue. An event explains it unless it is a repeating echo, or is for
// a kind of which the last pass got only other objects, by name. A change that this
// process makes outside any pass, as a callback does, counts as an echo here.
//
// An unasked pass continues a series if it comes within a second of the last pass, or if
// this process has since tried to write the request's object outside any pass, as upjet's
// callbacks do. Any other starts a new series, so a slower channel source never waits.
//
// After 30 in a series (the budget), they are a second apart, doubling up to MaxDelay.
// The count also starts again with progress, an event that explains a pass, or the
// request's own timer. Any add during the wait ends it. It also doubles the request's
// budget, since a loop adds only once for each pass.
//
// # Rule 3: no request runs flat out for ever
//
// A request that is 900 passes (30 times the budget) ahead of one a second gets one a
// second: see package pace. Only passes that the controller paces itself are left out:
// those of a RequeueAfter of 100 ms or more, and the second to twelfth retry in a row,
// by which time its backoff has taken over.
//
// # What the brake sees
//
// Adapters tell it of passes and events, and the ledger tells it of reads and writes.
// Those belong to the pass that their context names, or else to the one running pass of
// the same name as their object. A pass that reads and writes nothing, after one that
// did read, was turned away by a rate limiter such as Crossplane's, and ends no series.
//
// Rules 2 and 3 delay a pass by returning RequeueAfter in its place. That may displace a
// timer in the work queue, which the next pass that is not retried sets again.
package brake
