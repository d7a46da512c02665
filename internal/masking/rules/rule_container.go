package rules

import "github.com/statusquo/statusquo/internal/masking/token"

const containers = ` container containers sandbox task exec containerd docker cri-o crio libpod shim compute-system pod endpoint `

// containerRules mask the ids and names that a container runtime makes up for each try. Digests and commits stay.
var containerRules = []rule{
	{noise: containerID, token: token.LastPart, when: all{length(64, 64), is(token.IsHex),
		either(left("docker-", "containerd-", "crio-", "libpod-", "conmon-"), not(inName)),
		either(near(4, containers), mentions(`container containers containerd sandbox docker crio runc cgroup kubepods oci cni
			netns hcs podman ctr cri kubelet shim overlay pod`))},
		unless: all{both(near(2, checksums), not(after(containers))), near(3, `sha-# blobs layers`)}},
	{noise: containerID, token: token.LastPart, unless: all{inName, both(only(token.Digit), not(length(12, 12)))},
		when: all{after(containers + idOf(containers) + `running-in`), length(10, 13), is(token.IsHex)}},

	// run-r8e436e5e.scope
	{noise: runtimeName, token: token.From("run-", "session-"), when: all{right(".scope", ".service"), has(token.Digit)}},
	// A pod's end of a virtual Ethernet pair, its chain in iptables, and the key of a layer that is being unpacked
	{noise: runtimeName, token: token.From("veth", "lxc", "CNI-DN-", "CNI-SN-", "CNI-", "extract-"),
		when: all{atLeast(7), either(is(token.IsHex), starts("extract-99999"))}},
}
