package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

const blindSpot = "A watch cannot see requests that change nothing or that fail, nor reconciles that write nothing. " +
	"To see every write request, read the API server's audit log: kubectl churn -f audit.log"

// An outcome is what a run found. Its JSON form is the output of -o json.
type outcome struct {
	diagnose.Report
	// Either Watched or Audit is set.
	Watched *scope         `json:"watched,omitempty"`
	Audit   *audit.Summary `json:"audit,omitempty"`
	// incomplete is set if part of what was asked for was lost on the way.
	incomplete error
}

// A scope is what a watch, or a recording of one, covered.
type scope struct {
	Kinds []string `json:"kinds"`
	// Namespace is "" for all of them, and for a recording.
	Namespace string `json:"namespace,omitempty"`
	Selector  string `json:"selector,omitempty"`
	// where says the same in words.
	where string
}

// find is the main command.
func find(ctx context.Context, args []string, std stdio) error {
	o, err := parseOptions(args, std.out)
	if err != nil {
		return err
	}
	if o.version {
		_, err := fmt.Fprintln(std.out, "kubectl-churn", version())
		return err
	}
	observe := watchCluster
	if len(o.filenames) > 0 {
		observe = readFiles
	}
	result, err := observe(ctx, o, std)
	if err != nil {
		return err
	}
	if err := result.print(std.out, o.json); err != nil {
		return err
	}
	if o.failAbove != nil {
		if err := result.checkRate(*o.failAbove); err != nil {
			return err
		}
	}
	return result.incomplete
}

func (o outcome) print(out io.Writer, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(o)
	}
	_, err := io.WriteString(out, o.text())
	return err
}

func (o outcome) text() string {
	if o.Audit != nil {
		return render.Audit(*o.Audit, o.Report)
	}
	text := render.Report(o.Report)
	if len(o.Loops) == 0 && len(o.Watched.Kinds) > 0 {
		text += "\n" + render.Paragraph(o.Watched.sentence())
	}
	return text + "\n" + render.Paragraph(blindSpot)
}

func (s *scope) sentence() string {
	const maxNamed = 12
	kinds := strings.Join(s.Kinds, ", ")
	if len(s.Kinds) > maxNamed {
		kinds = render.Count(len(s.Kinds), "kind") + " (-o json names them)"
	}
	return diagnose.Escape("Watched " + kinds + " " + s.where + ".")
}
