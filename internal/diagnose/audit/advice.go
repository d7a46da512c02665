package audit

import (
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// refresh is the time after which the library sends a write again by default, needless or not.
const refresh = 15 * time.Minute

// isSkippable reports whether the library would have saved a write, given a copy of its object.
func isSkippable(w write, r result) bool {
	isJudged := w.Writer.Verb == "update" || w.Writer.Verb == "patch"
	switch {
	case !isJudged || w.Patch == touch || w.pause() >= refresh:
		return false
	case w.Writer.Subresource == "status":
		return r == unchanged || r == deferrable
	case w.Writer.Subresource == "":
		// Only the server knows what such a request does, so it must have accepted the same
		// one before. An update may still differ in the resourceVersion and status that it has read.
		return r == unchanged && (w.repeats() || w.SentVersion != "")
	default:
		return false
	}
}

// advise says how to stop w's needless requests, if it makes enough of them.
func (w *writer) advise(logged reads) (advice, fix string) {
	client := diagnose.ClientOf(w.UserAgent)
	switch {
	case w.Resource == leases:
		return "A Lease is written more than twice a second. Renew it on a timer, and not on each pass or in a retry without a pause.", ""
	case w.keepsGetting(absent):
		return "It keeps deleting an object that is not there. Delete only what a cache or a watch shows to exist.", ""
	case w.Verb == "create" && w.keepsGetting(conflict):
		return "It keeps creating an object that is there already. Create only what a cache or a watch shows to be missing.", ""
	case w.skippable >= diagnose.ChurnsAfter:
		return w.adviseOnSkips(client, logged)
	case int(w.tally[unchanged]) >= diagnose.ChurnsAfter && client.TakesAdvice():
		return "statusquo would send these too. Compare with the stored object, and write only if something differs.", ""
	default:
		return "", ""
	}
}

// keepsGetting reports whether w gets one result for the same object over and over.
func (w *writer) keepsGetting(r result) bool {
	return slices.ContainsFunc(w.busiest, func(o objectTally) bool { return o.name != "" && o.tally[r] >= diagnose.ChurnsAfter })
}

func (w *writer) adviseOnSkips(client diagnose.Client, logged reads) (advice, fix string) {
	const orProxy = " If you cannot rebuild it, run it behind statusquo-proxy."
	switch client {
	case diagnose.Kubernetes:
		return "This client is part of Kubernetes. Look for another writer of the same objects that keeps waking it.", ""
	case diagnose.Kubectl:
		return "A script runs kubectl over and over. Make it compare first, as kubectl diff does.", ""
	case diagnose.Helm:
		return "Something runs Helm over and over. Make it upgrade a release only when the chart or the values have changed.", ""
	case diagnose.ControllerRuntime:
		return "This looks like a controller-runtime manager, and Wrap skips such writes. " +
			"For a client that is built from a config of its own, use WrapConfig." + orProxy, client.Fix(diagnose.Option{})
	case diagnose.ClientGo:
		advice = "This is a Go client, and a wrapped config skips such writes. With a controller-runtime manager, use Wrap." + orProxy
	default:
		advice = "This client does not look like one in Go. Run it behind statusquo-proxy, which skips such writes."
	}

	trust := diagnose.TrustFor(w.pauses / time.Duration(w.skippable))
	switch {
	case logged.includes(w.writerKey):
		return advice, client.Fix(diagnose.Option{})
	case w.Subresource == "status":
		// TrustFor does not apply to status.
		return advice + " For that it must watch these objects, or get each just before it writes.", client.Fix(diagnose.Option{})
	case logged.areLogged():
		return advice + " The log shows it neither watch nor get these objects, so the last response must stand in for them. " +
			"A change by others then goes unrepaired for that long.", client.Fix(trust)
	default:
		return advice + " If it neither watches nor gets these objects, add " + trust.SpelledFor(client) + ".", client.Fix(diagnose.Option{})
	}
}
