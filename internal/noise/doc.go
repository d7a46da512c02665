// Package noise says whether two states of an object differ only in noise, and whether a status write that
// differs only in noise may wait. It knows fields by their names and shapes, never by their Go types.
//
// [Rules.Compare] walks two objects side by side. It pairs the elements of lists by key, or else by content, and
// compares messages word by word. Each difference is either news, or noise of a [Shape] and a [Class]:
//
//   - Class A is a certain mask in a failure's message, with that condition's times; a failure that only wraps the
//     stored one again; a request id or a pointer in any message but a True condition's; and a path that the user
//     has named.
//   - Class B is an id, an address, an order or a doubtful mask in a failure's message; a condition's
//     lastTransitionTime; and the order of conditions.
//   - Class C is any other time that is set to now, and every heartbeat; any other order; the object's own
//     resourceVersion; and a certain mask in any other message.
//
// Words and small numbers are always news. So is a field that comes or goes, an observedGeneration, and all that
// differs in a condition whose status or reason has changed.
//
// The shape alone cannot tell "instance i-0fdafd346e failed" from "commit 4fff9c1a failed". But noise keeps
// changing, and news stays. So [Runs.Observe] follows each place over a writer's tries. A try is one pass of the
// controller if passes are known, and otherwise one write. A run is a series of tries that change the same place.
// A write is deferred if it has no news, and each of its differences may wait:
//
//   - Class A may wait at once.
//   - Class B may wait from the third try of its run, while tries are under 2 minutes apart or follow a late write.
//   - Class C may wait from the fifth try of its run, and only within [Rules.HeartbeatInterval] of the last write
//     that went out.
//
// Five rules overrule these, except at a named path and for a message that wraps the stored one:
//
//   - A value that the run has not shown before, and that stays for a second try, is sent and ends the run. Times
//     have whole seconds, so one that is still the present neither counts nor ends it. An id that comes back names a
//     thing: it is sent, and the count starts again.
//   - Addresses and orders come from small pools and stay by chance, which does not end their runs. A new one is
//     sent if it stays, unless it is an order of class B. Any value is sent once it has stayed for eight tries.
//   - A time of class C that lags behind the clock, at another pace, is a cursor and not a stamp. It is sent, and
//     the count starts again.
//   - A pass that reads the object and does not write it ends all runs: see [Runs.End].
//   - If a time of class A or B is first deferred after a gap of 2 seconds or more, and the next try comes in under
//     half that gap, the controller reads that time back. It is not deferred again until its field has news, or
//     until the controller stamps it anew within a second or so of a stamp that was stored.
//
// Callers that see no tries use [Rules.Meaning] and [Rules.State].
package noise
