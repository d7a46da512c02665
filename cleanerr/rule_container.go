package cleanerr

import "strings"

var (
	containerLabels = vocab(`container containers sandbox task exec containerd docker cri-o crio libpod shim compute-system
		pod endpoint`)
	runtimeWords = vocab(`container containers containerd sandbox docker crio runc cgroup kubepods oci cni netns hcs podman`)
)

// findContainerID masks the id of a container, a sandbox or an exec, and the names that a runtime makes up for one.
func findContainerID(sc *scanner) match {
	token := sc.token
	switch start := skipBack(token, len(token), digit|lowerHex); len(token) - start {
	case 64:
		if start > 0 {
			if skipOne(token[:start], 0, "docker-", "cri-containerd-", "crio-", "libpod-", "crio-conmon-") != start {
				return match{}
			}
			return mask(sc.start+start, sc.end)
		}
		if sc.labelled(checksumWords) || sc.qualified(sc.label(), checksumWords) || sc.near(3, digestPaths) {
			return keep(sc.end)
		}
		return sc.wholeIf(sc.near(3, containerLabels) || sc.mentions(runtimeWords))
	case 12, 13:
		n := sc.label()
		if start == 0 && (sc.wordAt(n, containerLabels) || sc.wordAt(n, idWords) && sc.qualified(n, containerLabels) || sc.labelled(buildSteps)) {
			return sc.whole()
		}
	}

	var prefix int
	switch {
	case strings.HasPrefix(token, "run-") && skipOne(sc.s, sc.end, ".scope", ".service") > sc.end: // systemd-run
		prefix = len("run-")
	case strings.HasPrefix(token, "extract-") && fits(token, len("extract-"), "99999"): // containerd's snapshot key
		prefix = len("extract-")
	default: // a pod's end of a virtual Ethernet pair
		if prefix = skipOne(token, 0, "veth", "cali", "lxc", "eni", "azv"); len(token)-prefix < 7 || !only(token[prefix:], hexDigit) {
			return match{}
		}
	}
	if prefix == 0 {
		return match{}
	}
	return match{start: sc.start + prefix, end: sc.end, mask: "<random>"}
}

var (
	digestPaths = vocab(`sha-# blobs layers`)
	buildSteps  = vocab(`running-in`)
)
