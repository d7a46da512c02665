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
// x-jq is jq's CPU time divided by the plugin's, so more is better.
func BenchmarkAuditLog(b *testing.B) {
	if _, err := exec.LookPath("jq"); err != nil {
		b.Fatal("jq is the peer of this benchmark, and is not on the PATH")
	}
	plugin := filepath.Join(b.TempDir(), "kubectl-churn")
	measure(b, "go", "build", "-o", plugin, ".")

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
			var ours, theirs time.Duration
			var peak int64
			for b.Loop() {
				cpu, memory := measure(b, plugin, "-f", log)
				ours, peak = ours+cpu, max(peak, memory)
				cpu, _ = measure(b, "jq", "-n", "reduce inputs as $event (0; . + 1)", log)
				theirs += cpu
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(*logSize*b.N)/ours.Seconds(), "MB/cpu-s")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-jq")
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}

// writeLog repeats a sample with new request ids and versions, in one namespace after another.
func writeLog(b *testing.B, path, sample string, namespaces int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	w := bufio.NewWriter(file)
	for round, size := 1, 0; size < *logSize*1e6 && err == nil; round++ {
		var n int
		n, err = strings.NewReplacer(
			`"auditID":"`, `"auditID":"`+strconv.Itoa(round),
			`"resourceVersion":"`, `"resourceVersion":"`+strconv.Itoa(round),
			"test-1", "test-"+strconv.Itoa(round%namespaces),
		).WriteString(w, sample)
		size += n
	}
	if err := errors.Join(err, w.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

// measure runs a program, and returns its CPU time and its peak resident memory in bytes.
func measure(b *testing.B, program string, args ...string) (time.Duration, int64) {
	cmd := exec.CommandContext(b.Context(), program, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	state := cmd.ProcessState
	return state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss * 1024
}
