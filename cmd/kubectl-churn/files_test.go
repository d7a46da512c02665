package main

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/internal/diagnose"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	buckets  = filepath.Join("..", "..", "testdata", "recordings", "buckets.json")
	widgets  = filepath.Join("..", "..", "testdata", "recordings", "widgets.yaml")
	auditLog = filepath.Join("..", "..", "testdata", "recordings", "audit.log")
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGoldenReports(t *testing.T) {
	for name, args := range map[string][]string{
		"buckets.txt":  {"-f", buckets},
		"buckets.json": {"-f", buckets, "-o", "json"},
		"widgets.txt":  {"-f", widgets},
		"audit.txt":    {"-f", auditLog},
		"audit.json":   {"-f", auditLog, "-o", "json"},
		"help.txt":     {"--help"},
	} {
		t.Run(name, func(t *testing.T) {
			got, golden := runWith(t.Context(), "", args...), filepath.Join("testdata", name)
			got.want(t, exitOK)
			if *update {
				if err := os.WriteFile(golden, []byte(got.out), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(readFile(t, golden), got.out); diff != "" {
				t.Errorf("output (-want +got); -update rewrites it:\n%s", diff)
			}
			for line := range strings.Lines(got.out) {
				if filepath.Ext(name) == ".txt" && diagnose.Columns(line) > 80 {
					t.Errorf("too wide: %s", line)
				}
			}
		})
	}
}

func TestRecordingsAndExitStatus(t *testing.T) {
	whole := readFile(t, buckets)
	unmanaged := strings.ReplaceAll(whole, `"managedFields"`, `"other"`)
	cases := map[string]struct {
		stdin, args string
		status      int
		want        string
	}{
		"Over":          {whole, "--fail-above 60", exitChurn, "Bucket invoices changes"},
		"Under":         {whole, "--fail-above 600", exitOK, "2 objects churned"},
		"CutOff":        {whole[:len(whole)-100], "", exitOK, "is cut off and was left out"},
		"Counts":        {unmanaged, "", exitOK, "9 changes shop/invoices"},
		"NoManagers":    {unmanaged, "", exitOK, "add --show-managed-fields"},
		"NoRateToJudge": {unmanaged, "--fail-above 60", exitTrouble, "gives no rate"},
		"AnyChurn":      {unmanaged, "--fail-above 0", exitChurn, "changes 9 times"},
		"NoWatch":       {whole[:strings.Index(whole, "\n}\n")+3], "--fail-above 0", exitOK, "Record with --watch"},
		"Table":         {"NAME AGE\na 1d\n", "", exitTrouble, "standard input: line 1: this is not a Kubernetes object"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			runWith(t.Context(), tc.stdin, strings.Fields("-f - "+tc.args)...).want(t, tc.status, tc.want)
		})
	}
}

func TestYAMLWithoutItsLastLineEndIsWhole(t *testing.T) {
	whole := readFile(t, widgets)
	if got, want := reportOn(t, strings.TrimSpace(whole)), reportOn(t, whole); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	reportOn(t, whole[:len(whole)-3]).want(t, exitOK, "flip-flop", "is cut off and was left out")
}

func TestInterruptReportsAnOpenPipe(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	in, pipe := io.Pipe()
	defer func() { _ = pipe.Close() }()
	text := readFile(t, buckets)
	go func() {
		// The second write returns only once the reader is done with the first.
		_, _ = io.WriteString(pipe, text)
		_, _ = io.WriteString(pipe, "\n")
		interrupt()
	}()
	var out, err bytes.Buffer
	status := run(ctx, []string{"-f", "-"}, stdio{in, &out, &err})
	result{status, out.String(), err.String()}.want(t, exitOK, "2 objects churned")
}

func TestVersion(t *testing.T) {
	runWith(t.Context(), "", "--version").want(t, exitOK, "kubectl-churn "+version())
}

func TestBadArguments(t *testing.T) {
	// Should a check be lost, there is still no cluster to reach.
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for args, want := range map[string]string{
		"":                       "no kubeconfig names a cluster",
		"--watch":                "unknown flag: --watch; see kubectl churn --help",
		"--for 30":               "missing unit",
		"--for 0s":               "--for must be more than 0",
		"-o yaml":                "must be text or json",
		"--fail-above -1":        "must be 0 or more",
		"-l a==b==c":             "--selector:",
		"-n Not/One":             "not the name of a namespace",
		"a/b/c.json":             "to read a file, use -f",
		"-f missing.json":        "missing.json",
		"-f x.json -n shop":      "--namespace is for a cluster",
		"-f x.json deploy":       `"deploy" does not go with it`,
		"-f x.json --as me":      "--as is for a cluster",
		"-f - -f -":              "only once",
		"--request-timeout soon": "--request-timeout:",
		"clean text":             "from standard input or -f",
	} {
		t.Run(args, func(t *testing.T) { runWith(t.Context(), "", strings.Fields(args)...).want(t, exitTrouble, want) })
	}
}
