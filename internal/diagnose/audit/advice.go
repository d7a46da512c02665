package audit

import (
	"regexp"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// FixProxy is the fix for a client that cannot import this module. Unlike the
// others it is a program, and no line of Go.
const FixProxy = "statusquo-proxy"

// A user agent is all that the log shows of how a client is built.
var (
	// Some distributions build all of Kubernetes into one binary.
	kubernetesAgent = regexp.MustCompile(`^(kube-(apiserver|controller-manager|scheduler|proxy)|kubelet|k3s|kubelite|hyperkube)/`)
	kubectlAgent    = regexp.MustCompile(`^kubectl[./]`)
	helmAgent       = regexp.MustCompile(`^[Hh]elm/`)
	// client-go starts with the name of the binary. Kubebuilder calls that "manager".
	managerAgent = regexp.MustCompile(`^(manager/|provider[-/]|crossplane)|controller-runtime`)
	goAgent      = regexp.MustCompile(`\((linux|darwin|windows)/\w+\)|^Go-http-client/`)
)

// advise says how to stop those of w's requests that this module would skip.
// racing is set if w writes some object more often than a sign of life needs.
func (w *writer) advise(racing bool) (advice, fix string) {
	if w.resource == leases {
		return "A Lease is written more than twice a second. Renew it on a timer, and not on each pass or in a retry without a pause.", ""
	}
	if w.skippable(racing) < diagnose.ChurnsAfter {
		return "", ""
	}
	const orProxy = " If you cannot rebuild it, run it behind statusquo-proxy."
	switch {
	case kubernetesAgent.MatchString(w.userAgent):
		return "This client is part of Kubernetes. Look for another writer of the same objects that keeps waking it.", ""
	case kubectlAgent.MatchString(w.userAgent):
		return "A script runs kubectl over and over. Make it compare first, as kubectl diff does.", ""
	case helmAgent.MatchString(w.userAgent):
		return "Something runs Helm over and over. Make it upgrade a release only when the chart or the values have changed.", ""
	case managerAgent.MatchString(w.userAgent):
		return "This looks like a controller-runtime manager, and Wrap skips such writes. For a client that is built from a config of its own, use WrapConfig." + orProxy,
			diagnose.FixWrap
	case goAgent.MatchString(w.userAgent):
		return "This is a Go client. Build it from a wrapped config, which skips such writes to objects that it watches or has just read. " +
			"With a controller-runtime manager, use Wrap." + orProxy, diagnose.FixWrapConfig
	default:
		return "The user agent is not client-go's. Run the client behind statusquo-proxy, which skips such writes to objects that it watches or has just read.", FixProxy
	}
}

// skippable returns how many of w's requests are of a sort that this module skips.
func (w *writer) skippable(racing bool) int32 {
	switch {
	case w.verb != "update" && w.verb != "patch":
		return 0
	case w.subresource == "":
		// Noise is taken out only of a write to the status subresource.
		return w.tally[unchanged]
	case w.subresource != "status":
		return 0
	case racing:
		return w.tally[unchanged] + w.tally[noise] + w.tally[heartbeat]
	default:
		// A heartbeat is sent once it is due.
		return w.tally[unchanged] + w.tally[noise]
	}
}
