package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWatchResumes(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var step atomic.Int32
	steps := make(chan string, 16)
	cluster := newFakeCluster(t, func(w fakeWatch) {
		steps <- fmt.Sprintf("from %s, metadata only %t", w.from, w.metadataOnly)
		switch step.Add(1) {
		case 1:
			w.count(11, 11)
			w.idle()
		case 2: // The connection drops.
			w.count(11, 15)
			panic(http.ErrAbortHandler)
		case 3: // The server is restarting.
			w.WriteHeader(http.StatusServiceUnavailable)
		case 4:
			w.count(16, 20)
			fmt.Fprint(w.ResponseWriter, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		case 5: // The server ends the watch, as it does every half hour or so.
			w.count(31, 35)
		default:
			interrupt()
			w.idle()
		}
	})
	cluster.run(ctx, "deploy", "--for", "1m").want(t, exitOK, "status.n", "counter (1", "after 35", "A watch expired and was resumed")

	for _, want := range []string{
		"from 10, metadata only true", "from 10, metadata only false", "from 15, metadata only false",
		"from 15, metadata only false", "from 10, metadata only false", "from 35, metadata only false",
	} {
		if got := <-steps; got != want {
			t.Errorf("watch %s, want %s", got, want)
		}
	}
}

func TestLostClusterIsNotCalm(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var step atomic.Int32
	cluster := newFakeCluster(t, func(w fakeWatch) {
		switch step.Add(1) {
		case 1:
			return
		case 3:
			interrupt()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	cluster.run(ctx, "deploy", "--for", "1m", "--fail-above", "0").want(t, exitTrouble, "No churn", "lost the watch on deployments.apps")
}

func TestRevokedWatchIsNotCalm(t *testing.T) {
	t.Parallel()
	var step atomic.Int32
	cluster := newFakeCluster(t, func(w fakeWatch) {
		if step.Add(1) > 1 {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	cluster.run(t.Context(), "deploy", "--for", "2s", "--fail-above", "0").want(t, exitTrouble, "No churn", "lost the watch on deployments.apps")
}

func TestWhatIsWatched(t *testing.T) {
	t.Parallel()
	const deployments = "/apis/apps/v1/namespaces/home/deployments"
	cases := map[string][]string{
		"":                        {"/api/v1/nodes", deployments},
		"-n shop":                 {"/apis/apps/v1/namespaces/shop/deployments"},
		"-A":                      {"/api/v1/nodes", "/apis/apps/v1/deployments"},
		"deploy --context b":      {"/apis/apps/v1/namespaces/away/deployments"},
		"Deployment,events":       {"/api/v1/namespaces/home/events", deployments},
		"deployments.v1.apps all": {deployments},
		"deploy/web -l app=a":     {deployments + " app=a metadata.name=web"},
		"deploy/web deploy.apps":  {deployments},
	}
	for args, want := range cases {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t, fakeWatch.idle)
			cluster.run(t.Context(), strings.Fields(args+" --for 1ms")...).want(t, exitOK, "No churn", "No object matches", "cannot see requests that change nothing")
			cluster.Close()
			var got []string
			for _, request := range cluster.requests {
				if u, _ := url.Parse(request); u.Query().Has("watch") {
					got = append(got, strings.TrimSpace(u.Path+" "+u.Query().Get("labelSelector")+" "+u.Query().Get("fieldSelector")))
				} else if u.Query().Get("limit") != "1" {
					t.Errorf("%s lists more than one object", request)
				}
			}
			slices.Sort(got)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("watches (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCalmSaysWhatWasWatched(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, fakeWatch.idle)
	cluster.run(t.Context(), "deploy/web,nodes", "-l", "app=a", "--for", "1ms").
		want(t, exitOK, "Watched deployments.apps/web, nodes in namespace home, with the labels app=a.", "audit log")
	cluster.run(t.Context(), "secrets,nodes", "--for", "1ms", "-o", "json").want(t, exitOK, `"kinds": [ "nodes" ]`)
}

func TestConnectionFlags(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	cluster := newFakeCluster(t, fakeWatch.idle)
	runWith(t.Context(), "", "deploy", "-s", cluster.URL, "--as", "auditor", "--for", "1ms").want(t, exitOK, "in namespace default")
	if cluster.Close(); cluster.user != "auditor" {
		t.Errorf("the plugin acted as %q, want auditor", cluster.user)
	}

	silent := newFakeCluster(t, func(w fakeWatch) { <-w.Context().Done() })
	got := silent.run(t.Context(), "deploy", "--request-timeout", "500ms")
	// On a slow machine it may be an earlier request that runs out of time.
	if got.status != exitTrouble || !regexp.MustCompile(`within 500ms|Timeout|deadline`).MatchString(got.err) {
		t.Errorf("got %+v, want a timeout", got)
	}
}

func TestTroubleGetsOneLine(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, fakeWatch.idle)
	cluster.run(t.Context(), "secrets,deploy", "--for", "1ms").want(t, exitOK, "Skipped (forbidden): secrets.")
	cluster.run(t.Context(), "secrets").want(t, exitTrouble, `cannot watch secrets: not \x1b[2J yours`)
	cluster.run(t.Context(), "gizmos").want(t, exitTrouble, `the server has no kind "gizmos"`)
	cluster.run(t.Context(), "deploy", "web").want(t, exitTrouble, "write KIND/NAME")
	cluster.run(t.Context(), "bindings").want(t, exitTrouble, "does not let anyone watch bindings")
	cluster.run(t.Context(), "--context", "nowhere").want(t, exitTrouble, `context "nowhere" does not exist`)
	runWith(t.Context(), "", "--kubeconfig", cluster.kubeconfig+".missing").want(t, exitTrouble, "kubeconfig.missing")

	cluster.Close()
	start := time.Now()
	cluster.run(t.Context()).want(t, exitTrouble, "cannot reach the cluster at "+cluster.URL)
	if elapsed := time.Since(start); elapsed > 10*time.Second {
		t.Errorf("it took %s to say so", elapsed)
	}
}
