//go:build cluster

package churn_test

import (
	"slices"
	"testing"

	"github.com/statusquo/statusquo/e2e/internal/looping"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/render"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/statusquotest"
)

// TestClusterNamesEveryLoop gives the plugin no hint of which kind loops.
func TestClusterNamesEveryLoop(t *testing.T) {
	plugin := buildPlugin(t)
	all := scenes()
	all["NonceConfigMap"] = scene{loops: []looping.Loop{looping.NonceConfigMap()}, diagnosis: diagnose.ChangingValue}
	for name, s := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env, _ := s.start(t, false)
			// A time in whole seconds needs longer to change three times.
			duration := "2s"
			if name == "RebuiltConditions" {
				duration = "6s"
			}
			report := newShell(t, plugin, env).report("-n", env.Namespace, "--for", duration)
			s.check(t, report)

			path, err := fieldpath.Parse(s.loops[0].Path)
			must(t, err)
			if !slices.ContainsFunc(report.Loops[0].Findings, func(f diagnose.Finding) bool {
				pattern, err := fieldpath.Parse(f.Path)
				return err == nil && len(pattern) == len(path) && path.Under(pattern)
			}) {
				t.Errorf("%s is not among the findings:\n%s", path, render.Report(report))
			}
		})
	}
}

func TestClusterReportsNothingOnceSettled(t *testing.T) {
	plugin := buildPlugin(t)
	all := scenes()
	all["Healthy"] = scene{loops: []looping.Loop{looping.Healthy()}, wrap: plainWrap}
	tests := map[string]func(*testing.T){}
	for name, s := range all {
		if s.stillWrites || s.wrap == nil {
			continue
		}
		tests[name] = func(t *testing.T) {
			env, kind := s.start(t, true)
			statusquotest.AssertSettles(t, env.Config, kind, statusquotest.InNamespace(env.Namespace))
			report := newShell(t, plugin, env).report(kind.Kind, "-n", env.Namespace, "--for", "4s", "--fail-above", "0")
			if len(report.Loops)+len(report.Heartbeats)+len(report.Warnings)+report.OtherChanged > 0 {
				t.Errorf("want an empty report, got:\n%s", render.Report(report))
			}
		}
	}
	together(t, tests)
}
