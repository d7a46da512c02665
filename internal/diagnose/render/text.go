// Package render prints a [diagnose.Report] for people, in 80 columns.
package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// How much of a group is shown. The JSON form holds all of it.
const (
	maxObjects  = 5
	maxFindings = 6
)

// What to do about objects that there was only room to count.
const (
	watchFewer = "Watch fewer objects to see their cause."
	readFewer  = "To see their cause, pass only the log's lines that name one of these objects."
)

var titles = map[diagnose.Diagnosis]string{
	diagnose.NoisyMessage:      "noisy message",
	diagnose.RestampedTime:     "restamped time",
	diagnose.ReorderedList:     "reordered list",
	diagnose.Counter:           "counter",
	diagnose.FlipFlop:          "flip-flop",
	diagnose.GrowingValue:      "growing value",
	diagnose.ManagedFieldsOnly: "managedFields only",
	diagnose.Recreated:         "deleted and recreated",
	diagnose.Heartbeat:         "heartbeat",
	diagnose.Progress:          "progress",
	diagnose.Backoff:           "backoff",
	diagnose.ChangingValue:     "changing value",
}

// Report returns a summary, the loops, what changes for a good reason, and the warnings.
func Report(report diagnose.Report) string {
	var p page
	p.paragraph("", headline(report))
	p.report(report, watchFewer)
	return p.String()
}

// Paragraph returns text, wrapped as in a report.
func Paragraph(text string) string {
	var p page
	p.paragraph("", text)
	return p.String()
}

func (p *page) report(report diagnose.Report, ifCounted string) {
	p.groups(report.Loops, ifCounted)
	p.briefly("Retries with a backoff, which end when their failure is fixed:", report.Retries)
	p.briefly("Work in progress, such as a rollout:", report.Progress)
	p.briefly("Heartbeats, which change on purpose:", report.Heartbeats)
	if len(report.Warnings) > 0 {
		p.blank()
	}
	for _, warning := range report.Warnings {
		p.paragraph("Warning: ", warning)
	}
}

// Groups returns a numbered diagnosis of each group, after a blank line.
func Groups(groups []diagnose.Group) string {
	var p page
	p.groups(groups, watchFewer)
	return p.String()
}

func headline(report diagnose.Report) string {
	objects := 0
	for _, group := range report.Loops {
		objects += len(group.Objects)
	}
	text := "No churn"
	if objects > 0 {
		text = Count(objects, "object") + " churned"
	}
	text += during(report) + "."
	if report.OtherChanged > 0 {
		text += fmt.Sprintf(" %s changed, but not over and over.", Count(report.OtherChanged, "other object"))
	}
	return text
}

func during(report diagnose.Report) string {
	switch elapsed := time.Duration(report.Seconds * float64(time.Second)); {
	case elapsed == 0:
		return ""
	case elapsed < 10*time.Minute:
		return fmt.Sprintf(" in %gs", report.Seconds)
	default:
		return " in " + elapsed.Round(time.Second).String()
	}
}

// groups prints ifCounted under a group that has no findings.
func (p *page) groups(groups []diagnose.Group, ifCounted string) {
	for i, group := range groups {
		p.blank()
		heading := kindOf(group)
		if len(group.Objects) > 1 {
			heading += fmt.Sprintf(", %d objects alike", len(group.Objects))
		}
		p.paragraph(strconv.Itoa(i+1)+". ", heading)
		p.objects(group.Objects)
		if len(group.Findings) == 0 {
			p.blank()
			p.paragraph(indent, "There was only room to count these changes. "+ifCounted)
		}
		for j, finding := range group.Findings[:min(len(group.Findings), maxFindings)] {
			p.blank()
			p.finding(finding, group.Findings[:j])
		}
		if more := len(group.Findings) - maxFindings; more > 0 {
			p.blank()
			p.paragraph(indent, "and "+Count(more, "more path"))
		}
	}
}

func (p *page) objects(objects []diagnose.Object) {
	shown, width := objects[:min(len(objects), maxObjects)], 0
	for _, object := range shown {
		width = max(width, len(pace(object)))
	}
	for _, object := range shown {
		p.paragraph(fmt.Sprintf("%s%*s  ", indent, width, pace(object)), nameOf(object))
	}
	if more := len(objects) - maxObjects; more > 0 {
		p.paragraph(indent, fmt.Sprintf("and %d more", more))
	}
}

func (p *page) finding(f diagnose.Finding, earlier []diagnose.Finding) {
	p.paragraph(indent, f.Path)
	cause := titles[f.Diagnosis]
	switch {
	case len(f.Rules) > 0:
		cause += ", masked by rule " + strings.Join(f.Rules, " and ")
	case f.Diagnosis == diagnose.FlipFlop && len(f.Managers) > 1:
		cause += " between managers"
	}
	p.paragraph(label("cause"), cause+" ("+Count(f.Changes, "change")+")")
	p.paragraph(label("manager"), cmp.Or(strings.Join(f.Managers, ", "), "(not recorded)"))
	p.samples(f.Before, f.After)
	for _, e := range earlier {
		if e.Advice == f.Advice && e.Fix == f.Fix {
			p.paragraph(label("fix"), "As for "+e.Path+".")
			return
		}
	}
	p.paragraph(label("fix"), f.Advice)
	p.fix(f.Fix)
}

// fix prints a line of Go or a command, if there is one.
func (p *page) fix(fix string) {
	switch {
	case fix == "":
	case diagnose.IsCommand(fix):
		// It stays on one line, so that it can be copied.
		p.line(label("run") + fix + " -- COMMAND")
	default:
		p.code(label("in Go"), fix)
	}
}

// briefly gives each group one line, under a heading.
func (p *page) briefly(heading string, groups []diagnose.Group) {
	if len(groups) == 0 {
		return
	}
	p.blank()
	p.paragraph("", heading)
	for _, group := range groups {
		text := kindOf(group) + " " + nameOf(group.Objects[0])
		if more := len(group.Objects) - 1; more > 0 {
			text += fmt.Sprintf(" and %d more", more)
		}
		if len(group.Findings) > 0 {
			text += ": " + group.Findings[0].Path
		}
		p.paragraph(indent+pace(group.Objects[0])+"  ", text)
	}
}

func kindOf(group diagnose.Group) string {
	return schema.GroupKind{Group: group.APIGroup, Kind: group.Kind}.String()
}

func nameOf(object diagnose.Object) string {
	if object.Namespace == "" {
		return object.Name
	}
	return object.Namespace + "/" + object.Name
}

func pace(object diagnose.Object) string {
	if object.PerMinute == 0 {
		return Count(object.Changes, "change")
	}
	return rate(object.PerMinute)
}

func rate(perMinute float64) string {
	if perMinute < 10 {
		return fmt.Sprintf("%.2g/min", perMinute)
	}
	return fmt.Sprintf("%.0f/min", perMinute)
}

// Count returns n with a noun, which takes an s unless n is 1.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
