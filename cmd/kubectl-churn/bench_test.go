//go:build linux

package main

import (
	"bufio"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var logSize = flag.Int("audit-mb", 100, "the size of BenchmarkAuditLog's logs, in megabytes")

// BenchmarkAuditLog runs the plugin on a large log, and jq to count its lines.
// x-jq is jq's elapsed time divided by the plugin's, so more is better. x-jq-cpu is the
// same for CPU time, which includes the garbage collector's work on other cores.
func BenchmarkAuditLog(b *testing.B) {
	if _, err := exec.LookPath("jq"); err != nil {
		b.Fatal("This benchmark compares the plugin with jq: install jq, and put it on the PATH")
	}
	plugin := filepath.Join(b.TempDir(), "kubectl-churn")
	new(usage).add(b, "go", "build", "-o", plugin, ".")

	sample := readFile(b, auditLog)
	bodies := regexp.MustCompile(`"requestObject":.*("requestReceivedTimestamp")`)
	changes := regexp.MustCompile(`(?m)^.*"ResponseComplete".*/widgets/report/status.*\n`)
	for _, bc := range []struct {
		name, sample string
		namespaces   int
	}{
		{"Metadata", bodies.ReplaceAllString(sample, "$1"), 1000},
		{"Bodies", sample, 1000},
		{"BodiesOfNewObjects", sample, 1 << 30},
		{"EveryLineALoop", strings.Join(changes.FindAllString(sample, -1), ""), 1000},
	} {
		b.Run(bc.name, func(b *testing.B) {
			log := filepath.Join(b.TempDir(), "audit.log")
			writeLog(b, log, bc.sample, bc.namespaces)
			var ours, theirs usage
			for b.Loop() {
				ours.add(b, plugin, "-f", log)
				theirs.add(b, "jq", "-n", "reduce inputs as $event (0; . + 1)", log)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(*logSize*b.N)/ours.elapsed.Seconds(), "MB/s")
			b.ReportMetric(theirs.elapsed.Seconds()/ours.elapsed.Seconds(), "x-jq")
			b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "x-jq-cpu")
			b.ReportMetric(float64(ours.peakBytes)/1e6, "peak-MB")
		})
	}
}

// writeLog repeats a sample with new request ids, versions and times, in one namespace after another.
func writeLog(b *testing.B, path, sample string, namespaces int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	const toMinutes = "2006-01-02T15:04"
	_, stamp, _ := strings.Cut(sample, `"stageTimestamp":"`)
	minute, err := time.Parse(toMinutes, stamp[:len(toMinutes)])
	w := bufio.NewWriter(file)
	for round, size := 1, 0; size < *logSize*1e6 && err == nil; round++ {
		var n int
		n, err = strings.NewReplacer(
			`"auditID":"`, `"auditID":"`+strconv.Itoa(round),
			`"resourceVersion":"`, `"resourceVersion":"`+strconv.Itoa(round),
			// The sample lies within one minute.
			minute.Format(toMinutes), minute.Add(time.Duration(round)*time.Minute).Format(toMinutes),
			"test-1", "test-"+strconv.Itoa(round%namespaces),
		).WriteString(w, sample)
		size += n
	}
	if err := errors.Join(err, w.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

// A usage is what some runs of a program took.
type usage struct {
	elapsed, cpu time.Duration
	// peakBytes is the most resident memory of any run.
	peakBytes int64
}

// add runs a program once more.
func (u *usage) add(b *testing.B, program string, args ...string) {
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	state := cmd.ProcessState
	u.elapsed += time.Since(start)
	u.cpu += state.UserTime() + state.SystemTime()
	u.peakBytes = max(u.peakBytes, state.SysUsage().(*syscall.Rusage).Maxrss*1024)
}
