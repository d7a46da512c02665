// Package quiet stops the API server's etcd client from printing a warning for
// each request that a caller cancels.
//
// k8s.io/apiserver reads the level once, in an init function. Go initialises
// this package earlier, as its path sorts first and it imports only os.
package quiet

import "os"

func init() {
	const level = "ETCD_CLIENT_DEBUG"
	if os.Getenv(level) == "" {
		_ = os.Setenv(level, "error") // A valid name and value cannot be refused.
	}
}
