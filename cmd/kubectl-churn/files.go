package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/diagnose/recording"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

// A reading takes the files of -f, which are either audit logs or recordings.
type reading struct {
	analyzer *audit.Analyzer
	tracker  *diagnose.Tracker
	warnings warnings

	// mu guards the rest, since Ctrl-C asks for a report while a file is being read.
	mu sync.Mutex
	// auditLog and recording name a file of that sort, if there has been one.
	auditLog, recording string
	// unreadable says why the first file of neither sort is none.
	unreadable error
}

// readFiles reports on the files of -f.
func readFiles(ctx context.Context, o *options, std stdio) (outcome, error) {
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}
	r := &reading{analyzer: audit.NewAnalyzer(), tracker: diagnose.NewTracker()}
	defer func() { _ = r.analyzer.Close() }() // The report does not depend on it.

	stop := showProgress(std.err, r.progress)
	err := untilDone(ctx, func() error {
		for _, name := range o.filenames {
			if err := r.readFile(name, std.in); err != nil {
				return err
			}
		}
		return nil
	})
	stop()
	if err != nil {
		return outcome{}, err
	}
	stop = showProgress(std.err, func() string { return "Sorting what was read." })
	defer stop()
	return r.report()
}

func (r *reading) progress() string {
	if writes := r.analyzer.Writes(); writes > 0 {
		return "Reading: " + render.Count(writes, "Event") + " of writes. Ctrl-C reports."
	}
	return "Reading: " + tally(r.tracker)
}

func (r *reading) readFile(name string, stdin io.Reader) error {
	file, err := open(name, stdin)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if name == "-" {
		name = "standard input"
	}
	in, err := newInput(file)
	switch {
	case err != nil:
	case in.isRecording:
		err = r.readRecording(name, in)
	default:
		err = r.readAuditLog(name, in)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (r *reading) readRecording(name string, in *input) error {
	if err := r.note(&r.recording, name); err != nil {
		return err
	}
	return recording.Read(in, r.tracker.Observe, func(warning string) { r.warnings.add(name + ": " + warning) })
}

func (r *reading) readAuditLog(name string, in *input) error {
	result, err := auditlog.Read(in, func(e *auditlog.Event) error {
		if err := r.note(&r.auditLog, name); err != nil {
			return err
		}
		return r.analyzer.Observe(e)
	})
	if err != nil {
		return err
	}
	if result.Events == 0 {
		r.passOver(name, in, result)
		return nil
	}
	for _, warning := range result.Warnings() {
		r.warnings.add(name + ": " + warning)
	}
	return nil
}

// note sets r.auditLog or r.recording to a file's name.
func (r *reading) note(sort *string, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	*sort = name
	if r.auditLog != "" && r.recording != "" {
		return fmt.Errorf("%s is an audit log and %s is a recording; read them one at a time", r.auditLog, r.recording)
	}
	return nil
}

// passOver notes a file that holds nothing to read. That is an error only if all
// are such: an export has files of its own, and a log is empty after rotation.
func (r *reading) passOver(name string, in *input, result auditlog.Result) {
	cause := in.whyUnreadable(result)
	if len(in.start) > 0 || result.EndsEarly {
		r.warnings.add(fmt.Sprintf("%s was left out: %v.", name, cause))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unreadable == nil {
		r.unreadable = fmt.Errorf("%s: %w", name, cause)
	}
}

func (r *reading) report() (outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.auditLog != "":
		return r.reportOnAuditLogs()
	case r.recording != "":
		return r.reportOnRecordings(), nil
	case r.unreadable != nil:
		return outcome{}, r.unreadable
	default:
		return outcome{}, errors.New("nothing came to read")
	}
}

func (r *reading) reportOnAuditLogs() (outcome, error) {
	summary, report, err := r.analyzer.Report()
	if err != nil {
		return outcome{}, err
	}
	if summary.Requests == 0 {
		r.warnings.add("The log holds no write request. Check that the audit policy logs create, update, patch and delete, and that the export has whole Events.")
	}
	report.Warnings = append(r.warnings.list(), report.Warnings...)
	return outcome{Report: report, Audit: &summary}, nil
}

func (r *reading) reportOnRecordings() outcome {
	report := r.tracker.Report(diagnose.Criteria{Elapsed: r.tracker.Elapsed(), MinChanges: diagnose.ChurnsAfter})
	switch changes, _ := r.tracker.Changes(); {
	case changes == 0:
		r.warnings.add("The recording holds no object in two versions. Record with --watch, and for longer.")
	case !r.tracker.SawManagers():
		r.warnings.add("The recording has no managedFields, so there are counts but no rates and no managers. To get those, add --show-managed-fields to kubectl get.")
	case report.Seconds == 0 && len(report.Loops) > 0:
		r.warnings.add("The times in managedFields hardly move, so there are counts but no rates. Record for longer, or watch the cluster without -f.")
	}
	report.Warnings = r.warnings.list()
	return outcome{Report: report, Watched: &scope{Kinds: r.tracker.Kinds(), where: "in the recording"}}
}
