package noise_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/noise"
)

// play tries each message as that of a failing condition. It returns W for each that is written, and a dot for each that is not.
func play(messages ...string) string { return playWith(nil, messages) }

func playWith(cleaner *cleanerr.Cleaner, messages []string) string {
	w := newWriter()
	w.rules.Cleaner = cleaner
	for _, message := range messages {
		w.try(10*time.Second, failing(message))
	}
	return w.outcomes
}

// fill returns a message for each of the values, which are separated by spaces. A + in one separates its arguments.
func fill(format, values string) (messages []string) {
	for value := range strings.FieldsSeq(values) {
		var args []any
		for arg := range strings.SplitSeq(value, "+") {
			if len(arg) == 1 && arg[0] >= 'A' && arg[0] <= 'Z' {
				arg = fmt.Sprintf("%016x", rand.New(rand.NewPCG(1, uint64(arg[0]))).Uint64())
			}
			args = append(args, arg)
		}
		messages = append(messages, fmt.Sprintf(format, args...))
	}
	return messages
}

func TestMessagesOfAFailure(t *testing.T) {
	// A capital letter stands for a random id.
	cases := map[string]struct{ reason, format, values, want string }{
		"ID":                {"Three tries show that it is noise.", "vm-%s failed", "A B C D E", "WWW.."},
		"SingleChange":      {"One change may be news.", "vm-%s failed", "A A A B B", "W..W."},
		"RepeatOfStored":    {"A value that stays ends the run.", "vm-%s failed", "A B B C C D", "WW.W.W"},
		"Stays":             {"News stays, and then the place is learnt anew.", "vm-%s failed", "A B C D D E F G", "WWW.WWW."},
		"ComesBack":         {"Two things fail in turn.", "vm-%s failed", "A B A B A B", "WWWWWW"},
		"ThreeInTurn":       {"So do three.", "vm-%s failed", "A B C A B C A", "WWWWWWW"},
		"OtherID":           {"An id that stayed is meaning.", "vm-%s failed in net-%s", "A+X B+X C+X D+X E+Y F+Y", "WWW.W."},
		"RareChanges":       {"They do not add up.", "vm-%s failed in net-%s", "A+X B+Y C+Y D+Y E+Z F+Z G+V", "WWW.W.W"},
		"SameWordBefore":    {"A second id is not covered by the first.", "vm-%s and vm-%s failed", "A+X B+X C+X D+X E+Y", "WWW.W"},
		"OneOfTwoStays":     {"Each place is judged by itself.", "vm-%s failed in net-%s", "A+K B+L C+M D+N E+N", "WWW.W"},
		"Moved":             {"An id in another role is not random.", "leader moved from %s to %s", "A+B B+C C+D D+E E+F", "WWWWW"},
		"WordInPlace":       {"A word is never noise.", "pod web-%s failed", "x7k2q 9fz4m c8t5w gwcts admin", "WWW.W"},
		"Words":             {"Nor is it learnt.", "cannot reach %s", "alpha bravo charlie delta echo", "WWWWW"},
		"SmallNumbers":      {"They count things.", "%s replicas are missing", "9 8 7 600 5000", "WWWWW"},
		"NumberedNames":     {"They name things.", "host %s is down", "db-001 db-002 db-003 db-004 worker11 worker12 worker13 worker14", "WWWWWWWW"},
		"NumberedSuffixes":  {"They do at the end of a name, too.", "host prod-%s is down", "db001 db002 db003 db004", "WWWW"},
		"APIVersions":       {"A word between digits is a word.", "%s is not served", "v1beta1 v1beta2 v2beta1 v2beta2", "WWWW"},
		"ShortCodes":        {"Capitals and a number are a code.", "query failed: %s", "PG0001 PG0002 PG0007 PG0011", "WWWW"},
		"OddNames":          {"One odd pair of letters does not make a name random.", "cannot install chart-%s", "helm etcd flux acme", "WWWW"},
		"Sizes":             {"A unit is no id.", "cannot fit %s", "128GiB 256GiB 512GiB 640GiB", "WWWW"},
		"Codes":             {"A code names the cause.", "call failed: %s", "0x80070005 0x80070002 0x8007000e 0x80004005 XY7000215 XY7000222 XY7000218 XY7000229", "WWWWWWWW"},
		"NamedCodes":        {"Digits do not make a name random.", "call failed: %s", "S3AccessDenied Ec2LimitHit X509Expired Http2Refused", "WWWW"},
		"ShortWordsInCodes": {"Words in camel case are words, however short.", "call failed: %s", "NoSuchKey NoneOnDryRun InUseObjects UnknownSignatureAlgorithm", "WWWW"},
		"LabelledCodes":     {"The label says so.", "failed with code: %s", "390100 390144 390201 390318", "WWWW"},
		"BareCodes":         {"Six or seven digits need no label.", "query failed: %s (22000)", "004107 001529 7000431 090230 7000518", "WWWWW"},
		"PrefixedCodes":     {"A prefix does not make one an id.", "the server said DB-%s", "020417 031206 020988 014553", "WWWW"},
		"CodeInProse":       {"The label reaches past a verb.", "the exit code was %s", "3221225501 3221225620 3221225725 3221226356", "WWWW"},
		"HexWithoutLetter":  {"Among hex ids, it is one of them.", "build %s failed", "4fe19c 581362 a07b3d 9d20e4 770415", "WWW.."},
		"Versions":          {"Four small numbers are no address.", "cannot install %s", "2.7.0.1 2.7.0.2 2.7.1.0 2.8.0.0", "WWWW"},
		"LabelledVersions":  {"The label says so.", "engineVersion: %s is too old", "19.3.0.0 19.4.0.0 19.5.0.0 21.1.0.0", "WWWW"},
		"LowAddress":        {"A version has no port.", "dial 3.5.0.%s:443: refused", "1 2 3 4", "WWW."},
		"MaskedInParts":     {"What one mask covers is one id, even if a part of it comes back.", "denied, reference 27.%s.%s", "7c01d2e4+A 90be33f1+B 7c01d2e4+C 90be33f1+D 7c01d2e4+E", "WWW.."},
		"Pool":              {"An address that was shown before stays noise.", "dial 10.0.0.%s:443: refused", "1 2 1 2 2 2 1 3 2", "WWW......"},
		"NewAddress":        {"A new one that stays is news.", "dial 10.0.0.%s:443: refused", "1 2 3 4 4 1", "WWW.W."},
		"IPv6":              {"It is one token.", "dial [fd00::%s]:443: refused", "1 a:2 3 b4", "WWW."},
		"InHostName":        {"A node is often named by its address.", "no route to ip-10-0-%s.internal", "1-7 2-19 1-250 3-8", "WWW."},
		"Decimals":          {"A measure is one value, however it is spelt.", "replica is unusable: lag %s", "3.5s 12s 1m4s 2.25s", "WWW."},
		"Port":              {"It is no part of the address.", "dial 10.0.0.%s:%s: refused", "1+80 2+80 3+80 4+81", "WWWW"},
		"Order":             {"It varied while learning.", "waiting for %s, %s and %s to start", "a+b+c b+c+a c+b+a a+c+b a+b+c a+b+d", "WWW..W"},
		"SameOrderTwice":    {"That happens by chance.", "missing: %s, %s, %s", "a+b+c b+c+a a+b+c c+b+a c+b+a", "WWW.."},
		"FirstReorder":      {"It did not vary while learning.", "vm-%s needs %s, %s", "A+a+b B+a+b C+a+b D+a+b E+b+a", "WWW.W"},
		"TwoLists":          {"Each is shuffled by itself.", "check a failed: %s\n%s\ncheck b failed: %s\n%s", "x+y+x+y y+x+y+x x+y+y+x y+x+x+y x+y+x+y y+x+y+x x+y+y+y", "WWW...W"},
		"BetweenLists":      {"An item may not move to another list.", "up: %s, %s; down: %s, %s", "a+b+c+d c+b+a+d a+b+c+d c+b+a+d a+b+c+d", "WWWWW"},
		"Spaces":            {"Go prints a slice so.", "missing [%s %s %s]", "a+b+c b+c+a c+b+a a+c+b", "WWW."},
		"NestedMaps":        {"Each has an order of its own.", "bad {%s, %s} {%s, %s}", "a+b+c+d b+a+d+c a+b+d+c b+a+c+d a+c+b+d", "WWW.W"},
		"SwappedCounts":     {"The bag of tokens is the same, but not the items.", "running %s, pending %s", "0+1 1+0 0+1 1+0 0+1", "WWWWW"},
		"SwappedStates":     {"That holds once order is noise, too.", "nodes: %s: %s, %s: %s", "a+up+b+down b+down+a+up a+up+b+down b+down+a+up a+down+b+up", "WWW.W"},
		"SwappedRoles":      {"There is no list here.", "failing over from %s to %s", "a+b b+a a+b b+a", "WWWW"},
		"SwappedNames":      {"Two names that a rule masks alike are no list.", "pod web-%s cannot follow pod web-%s", "x7k2q+9fz4m 9fz4m+x7k2q x7k2q+9fz4m 9fz4m+x7k2q", "WWWW"},
		"SwappedInAside":    {"Words in parentheses are a sentence.", "bad count (expected %s got %s)", "1+2 2+1 1+2 2+1", "WWWW"},
		"SwappedFields":     {"Go prints a struct so, and its fields have places.", "bad range {%s %s}", "1+2 2+1 1+2 2+1", "WWWW"},
		"Ampersands":        {"Some join errors so.", "%s is invalid && %s is invalid", "a+b b+a a+b b+a", "WWW."},
		"NestedLists":       {"Both the items and their lists are shuffled.", "bad [%s: [%s %s], %s: [%s %s]]", "a+p+q+b+r+s b+s+r+a+p+q a+q+p+b+s+r b+r+s+a+p+q a+p+r+b+q+s", "WWW.W"},
		"Counter":           {"A doubtful mask counts only as learnt noise.", "sync failed (attempt %s)", "5 6 7 8 8", "WWW.W"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := play(fill(tc.format, tc.values)...); got != tc.want {
				t.Errorf("Got %s, want %s\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestTheUsersRulesHold(t *testing.T) {
	kept := cleanerr.New(cleanerr.Protect(regexp.MustCompile(`vm-\w+`)))
	without := cleanerr.New(cleanerr.Without("generated-name", "unordered"))
	cases := map[string]struct {
		cleaner              *cleanerr.Cleaner
		format, values, want string
	}{
		"Kept":         {kept, "vm-%s failed", "A B C D", "WWWW"},
		"NotKept":      {kept, "disk-%s failed in vm-a", "A B C D", "WWW."},
		"WithoutName":  {without, `pods "web-%s" is forbidden`, "x7k2q 9fz4m c8t5w z2b6n", "WWWW"},
		"WithoutOrder": {without, "missing: %s, %s", "a+b b+a a+b b+a", "WWWW"},
	}
	for name, tc := range cases {
		if got := playWith(tc.cleaner, fill(tc.format, tc.values)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestRandomValuesSettle(t *testing.T) {
	var random *rand.Rand
	from := func(alphabet string, n int) func() string {
		return func() string {
			b := make([]byte, n)
			for i := range b {
				b[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(b)
		}
	}
	const hex, lower, upper = "0123456789abcdef", "abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	bytes := from(lower+upper+"\x00\xff\xfe\x80", 33)
	cases := map[string]struct {
		draw func() string
		// least is the percentage that must settle. A short value may look like a word, which is never noise.
		least int
	}{
		"Hex8":       {from(hex, 8), 100},
		"Hex17":      {from(hex, 17), 100},
		"Digits10":   {from(hex[:10], 10), 100},
		"Kubernetes": {from("bcdfghjklmnpqrstvwxz2456789", 5), 100},
		"Lower6":     {from(lower, 6), 55},
		"Lower8":     {from(lower, 8), 55},
		"Lower12":    {from(lower, 12), 85},
		"Lower26":    {from(lower, 26), 95},
		"Upper13":    {from(upper, 13), 95},
		"Upper26":    {from(upper, 26), 95},
		"Mixed10":    {from(lower+upper[:26], 10), 85},
		"Mixed22":    {from(lower+upper[:26], 22), 95},
		"Base64":     {func() string { return base64.StdEncoding.EncodeToString([]byte(bytes())) }, 70},
	}
	for name, tc := range cases {
		const runs = 100
		random = rand.New(rand.NewPCG(1, 2))
		settled := 0
		for range runs {
			tries := make([]string, 12)
			for i := range tries {
				tries[i] = "cannot start job-" + tc.draw() + ": no capacity"
			}
			if strings.Count(play(tries...), "W") <= 4 {
				settled++
			}
		}
		if t.Logf("%s: %d%%", name, settled); settled < tc.least {
			t.Errorf("%s: %d%% settle, want %d%%", name, settled, tc.least)
		}
	}
}

func FuzzCompareFailures(f *testing.F) {
	f.Add("a, b [c d] {e", "b, a [d c] {e")
	f.Add("\\", "\xff")
	f.Add("vm-0fdafd346e: a; b", "vm-0aac0d258b: b; a")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got := play(a+".", b+"."); got[1] != 'W' && !cleanerr.Equal(a+".", b+".") && !strings.Contains(b, a) {
			t.Error("A single change is hidden")
		}
	})
}

// BenchmarkCompareFailures shows that the time is linear: the speed should not fall with the size.
func BenchmarkCompareFailures(b *testing.B) {
	for name, item := range map[string]string{"IDs": "vm-%016x failed; ", "Brackets": "([{%x, ", "OneRun": "%016x-", "OneItem": "word%d "} {
		for _, size := range []int{3 << 10, 30 << 10} {
			var first, second strings.Builder
			for first.Len() < size/2 {
				fmt.Fprintf(&first, item, rand.Uint64())
				fmt.Fprintf(&second, item, rand.Uint64())
			}
			earlier, message := first.String()+"\n"+second.String(), second.String()+"\n"+first.String()
			b.Run(fmt.Sprint(name, size>>10, "KB"), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					new(noise.Rules).CompareFailures(earlier, message)
				}
			})
		}
	}
}
