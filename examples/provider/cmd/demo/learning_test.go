package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

func TestANewResourceIDOnEachTryIsLearnt(t *testing.T) {
	log.SetLogger(logr.Discard())
	server, err := apiserver.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	if err := server.InstallCRDs(t.Context(), crds.Bucket()); err != nil {
		t.Fatal(err)
	}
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
