package main

import (
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

func TestAdviceOnTrustFitsTheGap(t *testing.T) {
	cases := map[string]struct {
		reason        string
		trustFor, gap time.Duration
		want          string
	}{
		"Often":     {"Five minutes cover several writes.", 0, time.Minute, "--trust-for=5m"},
		"Rarely":    {"Five minutes would skip none.", 0, 10 * time.Minute, "--trust-for=15m"},
		"TooShort":  {"The user's period ends between any two writes.", time.Second, time.Minute, "--trust-for=5m"},
		"Following": {"One write in each period has to be sent.", 5 * time.Minute, time.Second, ""},
		"Hourly":    {"The refresh would send each.", 0, time.Hour, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := strings.TrimPrefix(adviceOnTrust(tc.trustFor, tc.gap).remedy, addFlags); got != tc.want {
				t.Errorf("got %q, want %q\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestAFlagNamesEveryElementButOneCondition(t *testing.T) {
	status := fieldpath.Path{}.Field("status")
	for want, path := range map[string]fieldpath.Path{
		`--ignore-path='status.nodes[*].seen'`:           status.Field("nodes").Element("a").Field("seen"),
		`--ignore-path='status.conditions[Ready].since'`: status.Field("conditions").Element("Ready").Field("since"),
		`--ignore-path='status["\x1b[2J"]'`:              status.Field("\x1b[2J"),
	} {
		if got := flagFor("--ignore-path", path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
