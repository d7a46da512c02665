package main

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/recording"
)

func readRecording(ctx context.Context, o *options, std stdio) (outcome, error) {
	input, err := open(o.filename, std.in)
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = input.Close() }()
	name := o.filename
	if name == "-" {
		name = "standard input"
	}
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}

	tracker := diagnose.NewTracker()
	var warnings warnings
	stop := showProgress(std.err, func() string { return "Reading: " + tally(tracker) })
	err = untilDone(ctx, func() error { return recording.Read(input, tracker.Observe, warnings.add) })
	stop()
	if err != nil {
		return outcome{}, fmt.Errorf("%s: %w", name, err)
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
	return outcome{report: report}, nil
}
