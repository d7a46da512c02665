//go:build !cluster

package harness

const clusterTag = false
