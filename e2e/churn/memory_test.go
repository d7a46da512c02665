//go:build cluster && linux

package churn_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// BenchmarkClusterMemory measures the plugin's peak memory among 10,000 objects:
// first while one loops, then while all the others change too. It takes minutes.
func BenchmarkClusterMemory(b *testing.B) {
	const (
		objects = 10_000
		rounds  = 4
		limitMB = 200
	)
	env := harness.New(b)
	sh := newShell(b, buildPlugin(b), env)
	data := map[string]string{}
	for i := range 40 {
		data[fmt.Sprintf("key-%d", i)] = strings.Repeat("x", 200)
	}
	configMap := func(i int) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "cm-" + strconv.Itoa(i)}}
	}
	forEach := func(write func(*corev1.ConfigMap) error) {
		const workers = 8
		var running sync.WaitGroup
		for worker := range workers {
			running.Go(func() {
				for i := worker; i < objects && !b.Failed(); i += workers {
					if err := write(configMap(i)); err != nil {
						b.Error(err)
					}
				}
			})
		}
		running.Wait()
	}
	forEach(func(cm *corev1.ConfigMap) error {
		cm.Data = data
		return env.Client.Create(b.Context(), cm)
	})
	w := createWidget(b, env, "a")
	repeat(b, pace, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, n) })

	measure := func(what string, meanwhile func()) (reported int) {
		var out bytes.Buffer
		cmd := sh.command("churn", "-A", "--for", "1h", "-o", "json")
		cmd.Stdout = &out
		must(b, cmd.Start())
		time.Sleep(10 * time.Second)
		meanwhile()
		time.Sleep(10 * time.Second)
		must(b, cmd.Process.Signal(os.Interrupt))
		peakMB := peakUntilExit(cmd.Process.Pid) / 1e6
		must(b, cmd.Wait())

		report := parseReport(b, out.String())
		if got := top(b, report); got.Path != "status.counter" {
			b.Errorf("%s: top finding = %+v", what, got)
		}
		explained := 0
		for _, group := range report.Loops {
			if reported += len(group.Objects); len(group.Findings) > 0 {
				explained += len(group.Objects)
			}
		}
		b.Logf("%s: peak %d MB in %gs; %d objects reported, %d with a diagnosis; warnings %q", what, peakMB, report.Seconds, reported, explained, report.Warnings)
		if peakMB == 0 || peakMB > limitMB {
			b.Errorf("%s: peak memory is unknown, or over %d MB", what, limitMB)
		}
		return reported
	}
	if got := measure("one loops", func() {}); got != 1 {
		b.Errorf("%d objects are reported, want 1", got)
	}
	got := measure("all change", func() {
		for round := range rounds {
			forEach(func(cm *corev1.ConfigMap) error {
				return env.Client.Patch(b.Context(), cm, mergePatch(`{"data":{"round":"%d"}}`, round))
			})
		}
	})
	if got != objects+1 {
		b.Errorf("%d objects are reported, want %d", got, objects+1)
	}
}

// peakUntilExit returns a process's peak resident bytes. The figure that wait
// gives would include the test's own, which a child inherits.
func peakUntilExit(pid int) (peak int) {
	for ; ; time.Sleep(time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kiB int
		if _, err := fmt.Sscan(rest, &kiB); err != nil {
			return peak
		}
		peak = kiB << 10
	}
}
