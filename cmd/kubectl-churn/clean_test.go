package main

import (
	"strings"
	"testing"

	"github.com/statusquo/statusquo/internal/diagnose/recording"
)

func TestClean(t *testing.T) {
	const denial = "denied, RequestID: 4442587FB7D0A2F9"
	cases := map[string]struct{ in, args, want string }{
		"Masks":    {denial + "\ncalm\n", "", "denied, RequestID: <request-id>\ncalm\n"},
		"Explains": {denial, "--explain", "denied, RequestID: <request-id>\n    request-id: 4442587FB7D0A2F9 -> <request-id>\n"},
		"Controls": {"a\tb\x1b[2J\n", "", "a\tb\\x1b[2J\n"},
		"UTF16":    {"\xff\xfea\x00\r\x00\n\x00", "", "a\n"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := runWith(t.Context(), tc.in, strings.Fields("clean "+tc.args)...); got != (result{out: tc.want}) {
				t.Errorf("got %+v, want %q", got, tc.want)
			}
		})
	}
	runWith(t.Context(), "a\n"+strings.Repeat("x", recording.MaxObjectSize+1), "clean").want(t, exitTrouble, "line 2 is longer than the limit of 16 MiB")
}
