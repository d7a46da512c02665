package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

// errorCodes has S3's error code for each try of the learning scenario.
var errorCodes = []string{
	"AccessDenied", "AccessDenied", "AccessDenied", "AccessDenied", "AccessDenied", "AccessDenied", "InvalidAccessKeyId",
}

// A try is one failed call of S3, and what became of its error.
type try struct {
	code, id string
	written  bool
}

// showLearning runs a Bucket under statusquo whose error names a new cloud resource on each try.
func (d demo) showLearning(ctx context.Context, server *apiserver.Server) error {
	tries, err := playTries(ctx, server, "learning", withStatusquo)
	if err == nil {
		printTries(d.out, tries)
	}
	return err
}

// playTries fails a new Bucket once for each of errorCodes.
func playTries(ctx context.Context, server *apiserver.Server, namespace string, v variant) ([]try, error) {
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	r, err := startRun(ctx, server, namespace, scenario{}, v)
	if err != nil {
		return nil, err
	}
	defer r.stop()

	var (
		mu    sync.Mutex
		tries []try
		// requests holds the number of status requests before each try.
		requests []int64
	)
	r.s3.Fail(func() (code, message string) {
		mu.Lock()
		defer mu.Unlock()
		t := try{code: errorCodes[min(len(tries), len(errorCodes)-1)], id: fmt.Sprintf("vpce-0%016x", rand.Uint64())}
		tries, requests = append(tries, t), append(requests, r.statusRequests.Load())
		return t.code, "The policy of " + t.id + " rejects the call"
	})
	started := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(tries)
	}
	// Crossplane would set the external name by an update. Its event starts a pass that may
	// run ahead of the cache and end in a Conflict, from which nothing is learnt.
	b := &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "photos"}}
	meta.SetExternalName(b, b.Name)
	if err := r.client.Create(ctx, b); err != nil {
		return nil, err
	}
	// A try is over once the next has started.
	for last := 0; last <= len(errorCodes); last = started() {
		if err := sleep(ctx, 600*time.Millisecond); err != nil {
			return nil, err
		}
		if r.reconciles.Load() > 0 && last > 0 && started() == last {
			// This spares the demo Crossplane's backoff, and comes before a late write would.
			r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(b)})
		}
	}

	mu.Lock()
	defer mu.Unlock()
	played := make([]try, len(errorCodes))
	for i := range played {
		played[i] = tries[i]
		played[i].written = requests[i+1] > requests[i]
	}
	return played, nil
}

func printTries(w io.Writer, tries []try) {
	const row = "  %-5v%-20s%-25s%s\n"
	fmt.Fprint(w, "\nNo rule knows a cloud resource id either, but statusquo learns it from retries:\n")
	fmt.Fprintf(w, row, "try", "error code", "resource in the error", "status")
	for i, t := range tries {
		outcome := "deferred"
		if t.written {
			outcome = "written"
		}
		fmt.Fprintf(w, row, i+1, t.code, t.id, outcome)
	}
}
