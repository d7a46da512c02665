package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/rollout"
)

// maxRows bounds the report and its metric, since a caller can put any name into a URL.
const maxRows = 10_000

// A report counts writes by resource and verb, and gathers advice about them.
type report struct {
	observe bool
	// requests counts those that were let in, and inFlight those of them that are still open.
	requests, inFlight atomic.Int64
	// late counts the skipped status writes that the library has sent afterwards.
	late    atomic.Int64
	advisor *advisor

	mu   sync.Mutex
	rows map[rowKey]row
}

type rowKey struct{ resource, verb string }

type row struct {
	rowKey
	sent, skipped, wouldSkip int
}

func newReport(o *options, log *slog.Logger) *report {
	return &report{
		observe: o.observe || rollout.FromEnvironment() == rollout.Observe,
		advisor: newAdvisor(o, log),
		rows:    map[rowKey]row{},
	}
}

// count takes a write without an outcome, such as an Event's, as sent.
func (r *report) count(target transport.Target, verb string, trace *transport.Trace) {
	r.advisor.consider(target, trace)
	r.mu.Lock()
	defer r.mu.Unlock()
	key := rowKey{resourceName(target), verb}
	if _, known := r.rows[key]; !known && (len(r.rows) >= maxRows || !isResourceName(key.resource)) {
		key.resource = "other"
	}
	counts := r.rows[key]
	counts.rowKey = key
	switch trace.Outcome {
	case engine.Skipped:
		counts.skipped++
	case engine.WouldSkip:
		counts.wouldSkip++
	default:
		counts.sent++
	}
	r.rows[key] = counts
}

// sortedRows puts the greatest savings first.
func (r *report) sortedRows() []row {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(b.needless(), a.needless()), cmp.Compare(b.sent, a.sent), cmp.Compare(a.resource, b.resource), cmp.Compare(a.verb, b.verb))
	})
}

func (r row) needless() int { return r.skipped + r.wouldSkip }

const wentAround = `No request came through statusquo-proxy: the controller made none, or went around the proxy.
In a Pod, many controllers ignore KUBECONFIG. If yours falls back to it, run it as
  statusquo-proxy -- env -u KUBERNETES_SERVICE_HOST COMMAND
Otherwise mount --credentials-dir as its service account, as deploy/sidecar does.`

// print writes the report for people. Programs should read the metrics.
func (r *report) print(out io.Writer) {
	rows := r.sortedRows()
	switch {
	case r.requests.Load() == 0:
		fmt.Fprintln(out, wentAround)
	case len(rows) == 0:
		fmt.Fprintln(out, "No write came through statusquo-proxy.")
	default:
		r.printTable(out, rows)
		r.advisor.print(out)
	}
}

func (r *report) printTable(out io.Writer, rows []row) {
	column := "SKIPPED"
	did := "skipped"
	if r.observe {
		column = "WOULD SKIP"
		did = "would have skipped"
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "RESOURCE\tVERB\tSENT\t%s\n", column)
	var all, needless int
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", row.resource, row.verb, row.sent+row.wouldSkip, row.needless())
		all += row.sent + row.needless()
		needless += row.needless()
	}
	_ = table.Flush() // Terminal output has nowhere to report its own failure.
	fmt.Fprintf(out, "statusquo-proxy %s %d of %d writes (%d%%).\n", did, needless, all, 100*needless/all)
	if late := r.late.Load(); late > 0 {
		fmt.Fprintf(out, "It sent %d of those late, so that their noise is stored.\n", late)
	}
}
