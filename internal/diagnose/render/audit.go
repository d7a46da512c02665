package render

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
)

// maxWriters is how many writers are shown. The JSON form holds all of them.
const maxWriters = 20

// Audit returns the writers of an audit log, and then what its bodies show.
func Audit(summary audit.Summary, report diagnose.Report) string {
	var p page
	text := Count(summary.Requests, "write request") + during(report)
	if results := resultsOf(summary.Counts, nil); results != "" {
		text += ": " + results
	}
	p.paragraph("", text+".")
	for i, w := range summary.Writers[:min(len(summary.Writers), maxWriters)] {
		p.blank()
		p.writer(i+1, w)
	}
	if more := len(summary.Writers) - maxWriters; more > 0 {
		p.blank()
		p.paragraph("", "And "+Count(more, "more writer")+", which -o json lists.")
	}
	p.heartbeatWriters(summary.Heartbeats)

	if len(report.Loops) > 0 {
		p.blank()
		p.paragraph("", headline(report))
	}
	report.Heartbeats = nil // Their writers are listed above.
	p.report(report, readFewer)
	if !summary.HasBodies && summary.Requests > 0 {
		p.blank()
		p.paragraph("", "This log has no bodies, so it does not show which requests changed nothing. "+
			"To see that, log the busiest resources at the level RequestResponse.")
	}
	return p.String()
}

func (p *page) writer(rank int, w audit.Writer) {
	heading := w.Verb + " " + w.Target()
	if w.DryRun {
		heading += " (dry run)"
	}
	p.paragraph(strconv.Itoa(rank)+". ", heading+": "+requestsOf(w.Counts))
	user := w.User
	if w.ImpersonatedUser != "" {
		user += " as " + w.ImpersonatedUser
	}
	p.paragraph(label("user"), user)
	p.paragraph(label("agent"), cmp.Or(w.UserAgent, "(none)"))
	if results := resultsOf(w.Counts, w.ErrorCodes); results != "" {
		p.paragraph(label("result"), results)
	}
	name := "objects"
	shown := w.Objects[:min(len(w.Objects), maxObjects)]
	for _, o := range shown {
		p.paragraph(label(name), nameOf(diagnose.Object{Namespace: o.Namespace, Name: cmp.Or(o.Name, "(no name)")})+": "+requestsOf(o.Counts))
		name = ""
	}
	if more := w.ObjectCount - len(shown); more > 0 {
		p.paragraph(label(name), fmt.Sprintf("and %d more", more))
	}
	if w.Advice != "" {
		p.paragraph(label("fix"), w.Advice)
	}
	p.fix(w.Fix)
}

// heartbeatWriters gives one line to each verb and resource, since every node is a client of its own.
func (p *page) heartbeatWriters(writers []audit.Writer) {
	if len(writers) == 0 {
		return
	}
	var order []string
	totals, clients := map[string]audit.Counts{}, map[string]int{}
	for _, w := range writers {
		what := w.Verb + " " + w.Target()
		if clients[what]++; clients[what] == 1 {
			order = append(order, what)
		}
		t := totals[what]
		totals[what] = audit.Counts{
			Requests: t.Requests + w.Requests, PerMinute: t.PerMinute + w.PerMinute,
			Conflicts: t.Conflicts + w.Conflicts, Errors: t.Errors + w.Errors,
		}
	}
	p.blank()
	p.paragraph("", "Leases and heartbeats, which are written on purpose:")
	for _, what := range order {
		text := what + " by " + Count(clients[what], "client") + ": " + requestsOf(totals[what])
		if results := resultsOf(totals[what], nil); results != "" {
			text += "; " + results
		}
		p.paragraph(indent, text)
	}
}

func requestsOf(c audit.Counts) string {
	if c.PerMinute == 0 {
		return Count(c.Requests, "request")
	}
	return Count(c.Requests, "request") + ", " + rate(c.PerMinute)
}

func resultsOf(c audit.Counts, errorCodes map[int]int) string {
	var codes []string
	for _, code := range slices.Sorted(maps.Keys(errorCodes)) {
		if isNamedApart := code == http.StatusNotFound && c.Absent > 0; !isNamedApart {
			codes = append(codes, strconv.Itoa(code))
		}
	}
	failures := Count(c.Errors-c.Absent, "error")
	if len(codes) > 0 {
		failures += " (HTTP " + strings.Join(codes, ", ") + ")"
	}
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	add(c.Unchanged, fmt.Sprintf("%d changed nothing", c.Unchanged))
	add(c.Noise, fmt.Sprintf("%d changed only noise", c.Noise))
	add(c.Changed, fmt.Sprintf("%d made a change", c.Changed))
	add(c.Conflicts, Count(c.Conflicts, "conflict"))
	add(c.Absent, fmt.Sprintf("%d found nothing to delete", c.Absent))
	add(c.Errors-c.Absent, failures)
	return strings.Join(parts, ", ")
}
