package cleanerr_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/cleanerr"
)

// regexpStack stands for what a provider collects after a few bug reports.
var regexpStack = []*regexp.Regexp{
	regexp.MustCompile(`0x[0-9a-f]{8,16}`),
	regexp.MustCompile(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`),
	regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`),
	regexp.MustCompile(`(?i)request[ _-]?id[:=] ?[\w-]+`),
	regexp.MustCompile(`(?i)(trace|correlation|host)[ _-]?id[:=] ?[\w/+=-]+`),
	regexp.MustCompile(`:\d{5}->`),
	regexp.MustCompile(`\d+\.\d+(ms|s)\b`),
	regexp.MustCompile(`/tmp/[\w.-]+`),
	regexp.MustCompile(`(?i)\b(pid|goroutine) \d+`),
	regexp.MustCompile(`\b1\d{9}\b`),
}

func maskWithRegexps(s string) string {
	for _, re := range regexpStack {
		s = re.ReplaceAllString(s, "<masked>")
	}
	return s
}

// timeAll returns the mean time of a round of clean over messages.
func timeAll(rounds int, clean func(string) string, messages ...string) float64 {
	start := time.Now()
	for range rounds {
		for _, s := range messages {
			clean(s)
		}
	}
	return float64(time.Since(start)) / float64(rounds)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkCorpus runs cleanerr and the regular expressions in turns of about equal length, so that the machine's
// other work slows both alike, and reports the medians.
func BenchmarkCorpus(b *testing.B) {
	corpora := map[string][]string{"Golden": goldenMessages(b)}
	scored := sharedCorpus(b)
	if scored == nil {
		b.Run("Scored", func(b *testing.B) { b.Skip(noCorpus) })
	}
	for _, c := range scored {
		corpora["Scored"] = slices.Concat(corpora["Scored"], c.Same, c.Different)
		corpora["ScoredOnePerCase"] = append(corpora["ScoredOnePerCase"], c.Same[0])
	}
	for _, name := range slices.Sorted(maps.Keys(corpora)) {
		b.Run(name, func(b *testing.B) {
			messages := corpora[name]
			var own, ratios []float64
			for b.Loop() {
				t := timeAll(5, cleanerr.String, messages...)
				own, ratios = append(own, t), append(ratios, timeAll(1, maskWithRegexps, messages...)/t)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(own)/float64(len(messages)), "ns/message")
			b.ReportMetric(median(ratios), "x-regexps")
		})
	}
}

// BenchmarkWorstCase reports how many times as long 1 MB takes as 100 kB.
func BenchmarkWorstCase(b *testing.B) {
	const size = 1_000_000
	for _, name := range slices.Sorted(maps.Keys(worstCases)) {
		b.Run(name, func(b *testing.B) {
			large := strings.Repeat(worstCases[name], size/len(worstCases[name]))
			var own, ratios []float64
			for b.Loop() {
				t := timeAll(1, cleanerr.String, large)
				own, ratios = append(own, t), append(ratios, t/timeAll(10, cleanerr.String, large[:len(large)/10]))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(own)/size, "ns/byte")
			b.ReportMetric(median(ratios), "x-tenth")
		})
	}
}
