package main

import (
	"fmt"
	"slices"
	"testing"
)

func TestANewResourceIDOnEachTryIsLearnt(t *testing.T) {
	server := startServer(t)
	for i, v := range []variant{asIs, withStatusquo} {
		tries, err := playTries(t.Context(), server, fmt.Sprint("test-", i), v)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: %v", v, tries)
		late, newCode := tries[4:len(tries)-1], tries[len(tries)-1]
		if slices.ContainsFunc(late, func(try try) bool { return try.written != (v == asIs) }) || !newCode.written {
			t.Errorf("%s: want the new code written, and tries after the fourth only as is", v)
		}
	}
}
