package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

const blindSpot = `A watch cannot see requests that change nothing. The API server counts those in
its metric apiserver_request_total.
`

var errTooFast = errors.New("--fail-above is exceeded")

// An outcome is a report, and what keeps it from proving that all is calm.
type outcome struct {
	report diagnose.Report
	// incomplete is set if part of what was asked for was lost on the way.
	incomplete error
}

// find is the main command.
func find(ctx context.Context, args []string, std stdio) error {
	o, err := parseOptions(args, std.out)
	if err != nil {
		return err
	}
	observe := watchCluster
	if o.filename != "" {
		observe = readRecording
	}
	result, err := observe(ctx, o, std)
	if err != nil {
		return err
	}
	if err := printReport(std.out, result.report, o.json); err != nil {
		return err
	}
	if o.failAbove != nil {
		if err := checkRate(result.report, *o.failAbove); err != nil {
			return err
		}
	}
	return result.incomplete
}

func printReport(out io.Writer, report diagnose.Report, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(out, render.Report(report)+"\n"+blindSpot)
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func checkRate(report diagnose.Report, limit float64) error {
	if len(report.Loops) == 0 {
		return nil
	}
	group := report.Loops[0]
	switch busiest := group.Objects[0]; {
	case busiest.PerMinute > limit:
		return fmt.Errorf("%w: %s %s changes %g times a minute", errTooFast, group.Kind, busiest.Name, busiest.PerMinute)
	case busiest.PerMinute > 0:
		return nil
	case limit == 0:
		return fmt.Errorf("%w: %s %s changed %d times", errTooFast, group.Kind, busiest.Name, busiest.Changes)
	default:
		return errors.New("this recording gives no rate, so --fail-above can only be 0")
	}
}
