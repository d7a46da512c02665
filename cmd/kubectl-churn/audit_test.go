package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func asUTF16(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

// runOnFiles saves each text to a file, and passes them as a shell expands -f *.
func runOnFiles(t *testing.T, texts ...string) result {
	t.Helper()
	args := []string{"-f"}
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, path)
	}
	return runWith(t.Context(), "", args...)
}

func TestAuditLogAsUsersHaveIt(t *testing.T) {
	whole := readFile(t, auditLog)
	lines := slices.Collect(strings.Lines(whole))
	older, newer := strings.Join(lines[:len(lines)/2], ""), strings.Join(lines[len(lines)/2:], "")
	want := runOnFiles(t, whole)
	for name, texts := range map[string][]string{
		"Gzipped":        {gzipped(t, whole)},
		"JoinedGzips":    {gzipped(t, older) + gzipped(t, newer)},
		"Rotated":        {"", newer, gzipped(t, older)},
		"Twice":          {whole, gzipped(t, whole)},
		"PowerShell":     {asUTF16(strings.ReplaceAll(whole, "\n", "\r\n"))},
		"NoAPIVersion":   {strings.ReplaceAll(whole, `"apiVersion":"audit.k8s.io/v1",`, "")},
		"NoFinalNewline": {"\n" + strings.TrimSpace(whole)},
	} {
		if got := runOnFiles(t, texts...); got != want {
			t.Errorf("%s: got %+v\nwant %+v", name, got, want)
		}
	}

	zipped := gzipped(t, whole)
	runOnFiles(t, zipped[:len(zipped)-100]).want(t, exitOK, "write requests", "cut off")
	runOnFiles(t, whole, zipped[:30]).want(t, exitOK, "44 write requests", "cut off before its first record")
	runOnFiles(t, whole[:len(whole)-100]).want(t, exitOK, "44 write requests", "cut off or malformed")
	runOnFiles(t, whole, lines[0][:40]).want(t, exitOK, "44 write requests", "the last object is cut off")
	runOnFiles(t, whole[300:]).want(t, exitOK, "44 write requests", "the first at line 1")
	runOnFiles(t, "Permission Check Successful", whole).want(t, exitOK, "44 write requests", "was left out")
	runOnFiles(t, whole, readFile(t, buckets)).want(t, exitTrouble, "read them one at a time")
	runOnFiles(t, readFile(t, widgets), gzipped(t, readFile(t, buckets))).want(t, exitOK, "3 objects churned")
}

func TestAuditLogAndExitStatus(t *testing.T) {
	only := func(text string) (log string) {
		for line := range strings.Lines(readFile(t, auditLog)) {
			if strings.Contains(line, text) {
				log += line
			}
		}
		return log
	}
	// Each renewal makes a new version.
	const renewal = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","verb":"patch",` +
		`"objectRef":{"apiGroup":"coordination.k8s.io","resource":"leases","name":"leader"},` +
		`"responseObject":{"metadata":{"resourceVersion":"%[1]d"}},"stageTimestamp":"2026-01-02T03:04:%02dZ"}` + "\n"
	var racingLease string
	for i := range 50 {
		racingLease += fmt.Sprintf(renewal, i+1, i/10)
	}
	cases := map[string]struct {
		stdin, limit string
		status       int
		want         string
	}{
		"NoOps":       {only(`"resource":"configmaps"`), "1", exitChurn, "sends update configmaps settings"},
		"Under":       {only(`"resource":"configmaps"`), "100000", exitOK, "changed nothing"},
		"Metadata":    {only(`"resource":"services"`), "0", exitChurn, "This log has no bodies"},
		"OnlyLeases":  {only(`"resource":"leases"`), "0", exitOK, "Leases and heartbeats"},
		"RacingLease": {racingLease, "600", exitChurn, "leases.coordination.k8s.io leader 750.0 times a minute"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			runWith(t.Context(), tc.stdin, "-f", "-", "--fail-above", tc.limit).want(t, tc.status, tc.want)
		})
	}
}
