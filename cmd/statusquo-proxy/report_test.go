package main

import (
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"testing"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/engine"
)

func targetOf(path string) transport.Target {
	target, _ := transport.ParseURL(&url.URL{Path: path})
	return target
}

func Example() {
	r := newReport(&options{observe: true}, slog.New(slog.DiscardHandler))
	r.requests.Add(10)
	status := targetOf("/apis/example.com/v1/widgets/a/status")
	r.count(targetOf("/api/v1/configmaps"), "create", &transport.Trace{Outcome: engine.Sent})
	r.count(status, "patch", &transport.Trace{Outcome: engine.Sent})
	for range 8 {
		r.count(status, "patch", &transport.Trace{Outcome: engine.WouldSkip})
	}
	r.print(os.Stdout)
	// Output:
	// RESOURCE                     VERB     SENT   WOULD SKIP
	// widgets.example.com/status   patch    9      8
	// configmaps                   create   1      0
	// statusquo-proxy would have skipped 8 of 10 writes (80%).
}

func TestReportBoundsItsNames(t *testing.T) {
	r := newReport(&options{}, slog.New(slog.DiscardHandler))
	r.count(targetOf("/api/v1/\x1b[2J\xff"), "create", &transport.Trace{})
	for i := range maxRows + 4 {
		r.count(targetOf(fmt.Sprint("/api/v1/things", i)), "create", &transport.Trace{})
	}
	if other := r.rows[rowKey{"other", "create"}]; len(r.rows) != maxRows || other.sent != 6 {
		t.Errorf("got %d rows and %d other writes, want %d and 6", len(r.rows), other.sent, maxRows)
	}
}

func TestNeverSkipNames(t *testing.T) {
	target := targetOf("/apis/example.com/v1/namespaces/shop/widgets/a/status")
	for name, want := range map[string]bool{
		"widgets": true, "widgets.example.com": true, "widgets.v1.example.com": true, "widgets.example.com/status": true,
		"widget": false, "widgets.example.org": false, "widgets.v2.example.com": false, "widgets/scale": false,
	} {
		set, err := parseResources([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		if got := set.match(target); got != want || (len(set.unmatched()) == 0) != want {
			t.Errorf("%q matches: %t, want %t; unmatched: %v", name, got, want, set.unmatched())
		}
	}
}
