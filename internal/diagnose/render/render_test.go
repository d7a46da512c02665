package render

import (
	"fmt"
	"go/parser"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
)

func ExampleReport() {
	fmt.Print(Report(diagnose.Report{
		Seconds: 30,
		Loops: []diagnose.Group{{
			APIGroup: "apps", Kind: "Deployment",
			Objects: []diagnose.Object{{Namespace: "shop", Name: "web", Changes: 60, PerMinute: 120}},
			Findings: []diagnose.Finding{{
				Path: "spec.replicas", Diagnosis: diagnose.FlipFlop, Changes: 60, Managers: []string{"argocd", "keda"},
				Before: "2", After: "5", Advice: "Leave the field to one of them.",
			}},
		}},
		Heartbeats: []diagnose.Group{{
			APIGroup: "coordination.k8s.io", Kind: "Lease",
			Objects:  []diagnose.Object{{Namespace: "shop", Name: "a", PerMinute: 30}, {Name: "b"}},
			Findings: []diagnose.Finding{{Path: "spec.renewTime"}},
		}},
		Warnings: []string{"Skipped (forbidden): secrets."},
	}))
	// Output:
	// 1 object churned in 30s.
	//
	// 1. Deployment.apps
	//    120/min  shop/web
	//
	//    spec.replicas
	//      cause   flip-flop between managers (60 changes)
	//      manager argocd, keda
	//      before  2
	//      after   5
	//              ^
	//      fix     Leave the field to one of them.
	//
	// Heartbeats, which change on purpose:
	//    30/min  Lease.coordination.k8s.io shop/a and 1 more: spec.renewTime
	//
	// Warning: Skipped (forbidden): secrets.
}

func TestAdviceOnCountedObjectsFitsTheSource(t *testing.T) {
	report := diagnose.Report{Loops: []diagnose.Group{{Kind: "Pod", Objects: []diagnose.Object{{Name: "a", Changes: 9}}}}}
	if text := Report(report); !strings.Contains(text, "Watch fewer") {
		t.Errorf("for a watch:\n%s", text)
	}
	if text := Audit(audit.Summary{}, report); strings.Contains(text, "Watch") || !strings.Contains(text, "log's lines") {
		t.Errorf("for an audit log:\n%s", text)
	}
}

func TestMark(t *testing.T) {
	cases := map[string]struct{ text, other, want string }{
		"TwoPlaces": {"id: AB12, host: x9", "id: CD34, host: y7", "    ^^^^        ^^"},
		"Wide":      {"界界 b", "界界 a", "     ^"},
		"Shorter":   {"a", "a b", ""},
	}
	for name, tc := range cases {
		if got := mark(tc.text, tc.other); got != tc.want {
			t.Errorf("%s:\n%s\n%s (got)\n%s (want)", name, tc.text, got, tc.want)
		}
	}
}

func TestWrappedCodeIsStillTheSameGo(t *testing.T) {
	for _, code := range []string{
		`statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.IgnorePaths("status.some[\"long (key), with more\"].field")))`,
		"statusquo.Wrap(mgr, statusquo.WithCleaner(cleanerr.New(cleanerr.WithPattern(\"noise\", regexp.MustCompile(`no, trace \\((.+)\\) \"x`)))))",
	} {
		var p page
		p.code(strings.Repeat(" ", 13), code)
		if _, err := parser.ParseExpr(p.String()); err != nil {
			t.Errorf("%v in\n%s", err, p.String())
		}
		joined := ""
		for line := range strings.Lines(p.String()) {
			if len(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
			joined += strings.TrimSpace(line)
		}
		if strings.ReplaceAll(joined, ", ", ",") != strings.ReplaceAll(code, ", ", ",") {
			t.Errorf("got %s\nwant %s", joined, code)
		}
	}
}
