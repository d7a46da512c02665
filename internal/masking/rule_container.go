package masking

import "strings"

var (
	containerLabels = vocab(`container containers sandbox task exec containerd docker cri-o crio libpod shim
		compute-system pod endpoint`)
	runtimeWords = vocab(`container containers containerd sandbox docker crio runc cgroup kubepods oci cni netns hcs
		podman ctr cri kubelet shim overlay pod`)
)

// findContainerID masks the id of a container, a sandbox or an exec.
func findContainerID(sc *scanner) match {
	token := sc.token
	if len(token) == 64+len("-init") && strings.HasSuffix(token, "-init") && only(token[:64], hexDigit) { // a container's first layer
		return mask(sc.start, sc.start+64)
	}
	switch start := hexTailStart(token); len(token) - start {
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
		return sc.rememberedIf(sc.near(4, containerLabels) || sc.mentions(runtimeWords))
	case 10, 12, 13:
		n := sc.label()
		if start == 0 && (sc.shape != integer || len(token) == 12) &&
			(sc.wordAt(n, containerLabels) || sc.wordAt(n, idWords) && sc.qualified(n, containerLabels) || sc.labelled(buildSteps)) {
			return sc.whole()
		}
	}

	return match{}
}

// hexTailStart returns where the lower-case hex digits at the end of token start, or its length if it is of a size
// that no id has.
func hexTailStart(token string) int {
	if len(token) > 13 && len(token) < 64 {
		return len(token)
	}
	return skipBack(token, len(token), digit|lowerHex)
}

// findRuntimeName masks the names that a container runtime makes up for each try.
func findRuntimeName(sc *scanner) match {
	token := sc.token
	var prefix int
	switch {
	case strings.HasPrefix(token, "run-") && skipOne(sc.s, sc.end, ".scope", ".service") > sc.end: // systemd-run
		prefix = len("run-")
	case strings.HasPrefix(token, "session-") && startsAt(sc.s, sc.end, ".scope"): // a login
		prefix = len("session-")
	case strings.HasPrefix(token, "extract-") && fits(token, len("extract-"), "99999"): // containerd's snapshot key
		prefix = len("extract-")
	default: // a pod's end of a virtual Ethernet pair, or its chain in iptables; Calico's names come from the pod's, and last
		if prefix = skipOne(token, 0, "veth", "lxc", "CNI-DN-", "CNI-SN-", "CNI-"); len(token)-prefix < 7 ||
			!only(token[prefix:], hexDigit) {
			return match{}
		}
	}
	if prefix == 0 {
		return match{}
	}
	return mask(sc.start+prefix, sc.end)
}

var (
	digestPaths = vocab(`sha-# blobs layers`)
	buildSteps  = vocab(`running-in`)
)
