package cleanerr_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/cleanerr"
)

var draws = flag.Int("draws", 2000, "how many random values to put in each form")

const (
	digits   = "0123456789"
	lowers   = "abcdefghijklmnopqrstuvwxyz"
	uppers   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerHex = digits + "abcdef"
	upperHex = digits + "ABCDEF"
	base62   = digits + lowers + uppers
	standard = base62 + "+/"
	urlSafe  = base62 + "-_"
)

// A generator draws one value of some kind of noise.
type generator func(*rand.Rand) string

func uniform(alphabet string, n int) generator {
	return func(r *rand.Rand) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(b)
	}
}

// text is uniform, but often makes the draws that are rare by chance: no digit, no letter, or marks at the ends.
func text(alphabet string, n int) generator {
	without := func(drop string) string {
		return strings.Join(strings.FieldsFunc(alphabet, func(c rune) bool { return strings.ContainsRune(drop, c) }), "")
	}
	all, letters, numbers, marks := uniform(alphabet, n), without(digits), without(lowers+uppers+"+/-_"), without(base62)
	return func(r *rand.Rand) string {
		switch kind := r.IntN(8); {
		case kind == 0:
			return uniform(letters, n)(r)
		case kind == 1 && marks == "":
			return uniform(numbers, n)(r)
		case kind <= 3 && marks != "":
			b := []byte(all(r))
			for _, i := range []int{0, 1 + r.IntN(5), n - 1} {
				if r.IntN(2) == 0 {
					b[i] = marks[r.IntN(len(marks))]
				}
			}
			return string(b)
		}
		return all(r)
	}
}

func between(low, high int) generator {
	return func(r *rand.Rand) string { return strconv.Itoa(low + r.IntN(high-low+1)) }
}

// joined fills each %s of layout with a draw.
func joined(layout string, parts ...generator) generator {
	return func(r *rand.Rand) string {
		values := make([]any, len(parts))
		for i, part := range parts {
			values[i] = part(r)
		}
		return fmt.Sprintf(layout, values...)
	}
}

func moment(layout string) generator {
	return func(r *rand.Rand) string {
		return time.Unix(1_700_000_000+r.Int64N(200_000_000), r.Int64N(1e9)).UTC().Format(layout)
	}
}

func span(limit, precision time.Duration) generator {
	return func(r *rand.Rand) string {
		return (precision + time.Duration(r.Int64N(int64(limit)))).Truncate(precision).String()
	}
}

func TestRandomValuesSettle(t *testing.T) {
	hex := func(n int) generator { return text(lowerHex, n) }
	uuid := joined("%s-%s-%s-%s-%s", hex(8), hex(4), hex(4), hex(4), hex(12))
	blobs := []generator{joined("%s=", text(standard, 75)), text(standard, 96), joined("%s==", text(urlSafe, 54)), text(urlSafe, 43)}
	ids := append([]generator{
		uuid, hex(16), hex(32), text(upperHex, 24), text(digits+uppers, 16), text(digits+uppers, 26), text(digits+lowers, 20),
		text(base62, 20), text(base62, 12), joined("%s=", text(standard, 15)), text(urlSafe, 22), between(1, 1<<30),
		joined("%s:%s:%s:%s", text(upperHex, 4), text(upperHex, 5), text(upperHex, 7), text(upperHex, 8)),
	}, blobs...)
	type all = []generator

	for _, kind := range []struct {
		forms  []string
		values []generator
	}{
		{[]string{
			"status code: 403, request id: %s, denied", "<RequestId>%s</RequestId>", `{"traceId":"%s","status":500}`,
			`body: "{\"correlation_id\":\"%s\"}"`, "x-request-id: %s\nserver: edge", "denied (RequestID=%s)",
		}, ids},
		{[]string{"HostID: %s, api error", "denied, host id: %s", "<HostId>%s</HostId>", "x-amz-id-2: %s\n"}, append(all{hex(64), uuid}, blobs...)},
		{[]string{"operation id: %s failed", `{"errorId":"%s"}`, "session_id=%s closed"}, append(all{uuid, hex(16), hex(32), text(base62, 24), text(digits+uppers, 26)}, blobs...)},
		{[]string{"LastStreamID=%s, ErrCode=NO_ERROR", "ThreadId: %s crashed", `{"opId":%s}`}, all{func(r *rand.Rand) string { return uniform(digits[2:], 1+r.IntN(9))(r) }}},
		{[]string{`{"cfRay":"%s-FRA"}`, "slow write [txn: %s]"}, all{hex(16)}},
		{[]string{"invalid nonce %s", `bad token "%s": expired`, "Encoded authorization failure message: %s\n"}, append(all{text(base62, 32), hex(32)}, blobs...)},
		{[]string{"GET https://files.test/a?sig=%s&sp=r: 403"}, append(all{hex(64)}, blobs...)},
		{[]string{"open /tmp/chart-%s/values.yaml: denied", "open /tmp/build%s: denied"}, all{between(100_000, 1<<31-1)}},
		{[]string{"No such file: '/tmp/tmp%s/a.yaml'", "in /tmp/pip-install-%s/lib"}, all{text(lowers+digits+"_", 8)}},
		{[]string{"cannot read /tmp/tmp.%s: denied"}, all{text(base62, 10)}},
		{[]string{"cannot read /tmp/.tmp%s/a", "unable to write objects/pack/tmp_pack_%s: disk full"}, all{text(base62, 6)}},
		{[]string{`pods "web-7d9c6b5f4-%s" is forbidden`}, all{text("bcdfghjklmnpqrstvwxz2456789", 5)}},
		{[]string{`failed to start sandbox "%s": no IP`, "container %s is not running"}, all{hex(64), hex(12)}},
		{[]string{"Value:(*int64)(0xc0%s)", "<Conn object at 0x7f%s10>", "rejected from a.b.Pool@%s[Running]"}, all{hex(8)}},
		{[]string{"read tcp 10.0.0.5:%s->10.0.0.9:443: reset", "handshake error from 10.0.0.5:%s: EOF"}, all{between(32768, 60999)}},
		{[]string{"attempt %s failed", "retry #%s: refused", "killed pid %s", "stream ID %s; CANCEL", "goroutine %s [running]:"}, all{between(2, 999)}},
		{[]string{"took %s", "retry after %s", "last seen %s ago", "(elapsed: %s)"}, all{span(time.Hour, 1), span(time.Second, 1), span(time.Minute, time.Millisecond), span(time.Hour, time.Second)}},
		{[]string{"gave up after %s: refused"}, all{span(time.Minute, 1), span(time.Second, 1)}},
		{[]string{"failed at %s: refused", `{"time":"%s"}`}, all{
			moment(time.RFC3339), moment(time.RFC3339Nano), moment(time.RFC1123), moment(time.RFC1123Z), moment(time.RFC850),
			moment(time.RFC822), moment(time.UnixDate), moment(time.ANSIC), moment(time.StampMicro), moment(time.DateTime),
			moment("2006-01-02 15:04:05.999999999 -0700 MST"), moment("1/2/2006 3:04:05 PM"), moment("20060102T150405Z"),
			moment("02/Jan/2006:15:04:05 -0700"), moment("Jan 2, 2006, 3:04:05 PM"), between(1_700_000_000, 1_900_000_000),
			joined("17%s", uniform(digits, 11)),
		}},
	} {
		for _, form := range kind.forms {
			before, after, _ := strings.Cut(form, "%s")
			for i, draw := range kind.values {
				random := rand.New(rand.NewPCG(uint64(len(form)), uint64(i)))
				first := before + draw(random) + after
				want, leaks, example := cleanerr.String(first), 0, ""
				for range *draws {
					if s := before + draw(random) + after; cleanerr.String(s) != want {
						leaks++
						example = s
					}
				}
				if leaks > 0 {
					t.Errorf("%d of %d draws do not clean to %q, such as %q, which cleans to %q", leaks, *draws, want, example, cleanerr.String(example))
				}
			}
		}
	}
}
