package main

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// serviceAccountDir is where a client looks for its in-cluster configuration.
const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

var setsForwardProxy = regexp.MustCompile(`(?i)^(https?|all)_proxy=.`).MatchString

// commandEnvironment returns the proxy's own environment, changed to lead a client to the proxy.
// Of two values for a variable, the command gets the last.
func commandEnvironment(kubeconfig string, creds *credentials, dir credentialsDir) []string {
	env := append(os.Environ(), "KUBECONFIG="+kubeconfig)

	// With the files of a real service account, an in-cluster client would not trust the
	// proxy. Then it keeps the real address, and runs as it did.
	isOwn, exists := creds.tokenIn(serviceAccountDir)
	if dir.path != "" && (isOwn || !exists) {
		env = append(env, "KUBERNETES_SERVICE_HOST="+loopback, "KUBERNETES_SERVICE_PORT="+strconv.Itoa(creds.Port))
	}

	// Unlike Go's client, others would ask a forward proxy for the loopback address.
	if slices.ContainsFunc(env, setsForwardProxy) {
		env = append(env, exceptLoopback("NO_PROXY", "no_proxy"), exceptLoopback("no_proxy", "NO_PROXY"))
	}
	return env
}

// exceptLoopback adds to a variable that lists hosts, and that has two spellings.
func exceptLoopback(name, otherName string) string {
	switch hosts := cmp.Or(os.Getenv(name), os.Getenv(otherName)); hosts {
	case "":
		return name + "=" + loopback
	case "*":
		return name + "=*"
	default:
		return name + "=" + hosts + "," + loopback
	}
}
