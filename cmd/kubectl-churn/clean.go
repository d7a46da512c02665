package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/recording"
)

const cleanUsage = `Print text with its noise masked, as statusquo sees it when it compares two
messages. It reads standard input, line by line.

Usage:
  kubectl churn clean [--explain] [-f FILE]

Examples:
  # Count a controller's errors by their cause
  kubectl logs deploy/provider | kubectl churn clean | sort | uniq -c

  # See which rule masks what
  echo 'denied, RequestID: 4442587FB7D0A2F9' | kubectl churn clean --explain
`

// clean is the subcommand that filters text through cleanerr.
func clean(ctx context.Context, args []string, std stdio) error {
	flags := pflag.NewFlagSet("kubectl churn clean", pflag.ContinueOnError)
	explain := flags.Bool("explain", false, "under each line, show which rule masked what")
	filename := flags.StringP("filename", "f", "-", "read this `file`; - is stdin")
	if err := parse(flags, args, cleanUsage, std.out); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("clean takes its text from standard input or -f, not as the argument %q", flags.Arg(0))
	}
	input, err := open(*filename, std.in)
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	return untilDone(ctx, func() error { return cleanLines(input, std.out, *explain) })
}

func cleanLines(in io.Reader, out io.Writer, explain bool) error {
	lines := bufio.NewScanner(recording.Text(in))
	lines.Buffer(nil, recording.MaxObjectSize)
	number := 1
	for ; lines.Scan(); number++ {
		line := lines.Text()
		var text strings.Builder
		fmt.Fprintln(&text, escapeAllButTabs(cleanerr.String(line)))
		if explain {
			for _, span := range cleanerr.Explain(line) {
				fmt.Fprintf(&text, "    %s: %s -> %s\n", span.Rule, diagnose.Escape(line[span.Start:span.End]), span.Mask)
			}
		}
		if _, err := io.WriteString(out, text.String()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB", number, recording.MaxObjectSize>>20)
	}
	return lines.Err()
}

func escapeAllButTabs(line string) string {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = diagnose.Escape(cell)
	}
	return strings.Join(cells, "\t")
}
