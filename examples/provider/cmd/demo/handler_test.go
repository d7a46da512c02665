package main

import (
	"testing"
	"time"
)

func TestAHandlerWithNoRetryBacksOffAndRecovers(t *testing.T) {
	plain, wrapped, err := playOutages(t.Context(), startServer(t), 5*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	// Two tries at once, one after the first late write, and one after the second.
	const most = 4
	if len(wrapped) > most || len(plain) <= 2*most {
		t.Errorf("%d tries under statusquo and %d as is, want at most %d and a loop", len(wrapped), len(plain), most)
	}
}
