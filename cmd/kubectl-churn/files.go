package main

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
	"github.com/statusquo/statusquo/internal/diagnose/recording"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

// readFiles reports on the files of -f: either audit logs or recordings.
func readFiles(ctx context.Context, o *options, std stdio) (outcome, error) {
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}
	var inputs []*input
	for _, name := range o.filenames {
		file, err := open(name, std.in)
		if err != nil {
			return outcome{}, err
		}
		defer func() { _ = file.Close() }()
		if name == "-" {
			name = "standard input"
		}
		in := &input{name: name, Reader: file}
		if err := untilDone(ctx, in.identify); err != nil {
			return outcome{}, fmt.Errorf("%s: %w", name, err)
		}
		if ctx.Err() != nil {
			return outcome{}, fmt.Errorf("%s: nothing came to read", name)
		}
		inputs = append(inputs, in)
	}

	firstOf := func(f format) int { return slices.IndexFunc(inputs, func(in *input) bool { return in.format == f }) }
	switch log, other := firstOf(formatAuditLog), firstOf(formatRecording); {
	case log >= 0 && other >= 0:
		return outcome{}, fmt.Errorf("%s is an audit log, but line 1 of %s is no audit Event; read them one at a time", inputs[log].name, inputs[other].name)
	case log >= 0:
		return readAuditLogs(ctx, inputs, std.err)
	default:
		return readRecordings(ctx, inputs, std.err)
	}
}

func readAuditLogs(ctx context.Context, inputs []*input, terminal io.Writer) (outcome, error) {
	// Decoding makes much garbage and keeps little. memoryLimit still bounds the heap.
	defer debug.SetGCPercent(debug.SetGCPercent(400))

	var warnings warnings
	var logs []*audit.Log
	for _, in := range inputs {
		logs = append(logs, audit.NewLog(in.name, in, warnings.add))
	}
	analyzer := audit.NewAnalyzer()
	stop := showProgress(terminal, func() string {
		return "Reading: " + render.Count(analyzer.Requests(), "write request") + ". Ctrl-C reports."
	})
	err := untilDone(ctx, func() error { return audit.Merge(logs, analyzer.Observe) })
	stop()
	if err != nil {
		return outcome{}, err
	}
	summary, report := analyzer.Report()
	if summary.Requests == 0 {
		warnings.add("The log holds no write request. Check that the audit policy logs create, update, patch and delete.")
	}
	report.Warnings = append(warnings.list(), report.Warnings...)
	return outcome{Report: report, Audit: &summary}, nil
}

func readRecordings(ctx context.Context, inputs []*input, terminal io.Writer) (outcome, error) {
	tracker := diagnose.NewTracker()
	var warnings warnings
	stop := showProgress(terminal, func() string { return "Reading: " + tally(tracker) })
	err := untilDone(ctx, func() error {
		for _, in := range inputs {
			if err := recording.Read(in, tracker.Observe, func(w string) { warnings.add(in.name + ": " + w) }); err != nil {
				return fmt.Errorf("%s: %w", in.name, err)
			}
		}
		return nil
	})
	stop()
	if err != nil {
		return outcome{}, err
	}

	report := tracker.Report(diagnose.Criteria{Elapsed: tracker.Elapsed(), MinChanges: diagnose.ChurnsAfter})
	switch changes, _ := tracker.Changes(); {
	case changes == 0:
		warnings.add("The recording holds no object in two versions. Record with --watch, and for longer.")
	case !tracker.SawManagers():
		warnings.add("The recording has no managedFields, so there are counts but no rates and no managers. To get those, add --show-managed-fields to kubectl get.")
	case report.Seconds == 0 && len(report.Loops) > 0:
		warnings.add("The times in managedFields hardly move, so there are counts but no rates. Record for longer, or watch the cluster without -f.")
	}
	report.Warnings = warnings.list()
	return outcome{Report: report, Watched: &scope{Kinds: tracker.Kinds(), where: "in the recording"}}, nil
}
