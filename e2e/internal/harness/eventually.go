package harness

import (
	"testing"
	"time"
)

// Timeout is how long the harness waits for something that should happen. It is
// generous, for the race detector on a busy machine.
const Timeout = time.Minute

// Eventually polls done until it returns true. After [Timeout] it fails the
// test, saying what it waited for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("Waited %v for %s", Timeout, what)
		}
	}
}
