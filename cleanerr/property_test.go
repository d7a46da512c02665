package cleanerr_test

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
)

var splices = flag.Int("splices", 5000, "how many spliced messages to check")

// cleaners are the default one, and one that uses every option.
var cleaners = []*cleanerr.Cleaner{nil, cleanerr.New(
	cleanerr.WithPattern("job-id", regexp.MustCompile(`job-\w+|id>`)),
	cleanerr.Without("port"),
	cleanerr.Protect(regexp.MustCompile(`pid \d+`)),
)}

// checkProperties checks what must hold for any input.
func checkProperties(t *testing.T, s string) {
	t.Helper()
	for i, c := range cleaners {
		cleaned := c.String(s)
		if again := c.String(cleaned); again != cleaned {
			t.Fatalf("cleaner %d is not idempotent:\n   in %q\n once %q\ntwice %q", i, s, cleaned, again)
		}
		if utf8.ValidString(s) && !utf8.ValidString(cleaned) {
			t.Fatalf("cleaner %d: String(%q) = %q, which is not UTF-8", i, s, cleaned)
		}
		rules := (*masking.Cleaner)(c)
		if certain := rules.Certain(s); rules.Certain(certain) != certain {
			t.Fatalf("cleaner %d: Certain is not idempotent on %q", i, s)
		}
		var rebuilt strings.Builder
		at := 0
		for _, span := range c.Explain(s) {
			if span.Start < at || span.End <= span.Start || span.End > len(s) || span.Rule == "" {
				t.Fatalf("cleaner %d: Explain(%q) has a bad span %+v", i, s, span)
			}
			rebuilt.WriteString(s[at:span.Start] + span.Mask)
			at = span.End
		}
		if got := rebuilt.String() + s[at:]; got != cleaned {
			t.Fatalf("cleaner %d: the spans of %q give %q, but String gives %q", i, s, got, cleaned)
		}
	}
}

func FuzzString(f *testing.F) {
	for _, s := range goldenMessages(f) {
		f.Add(s)
	}
	// A mask before a slash must not make the rest of a path look like the start of base64.
	f.Add("open /tmp/render-867842952/base/" + strings.Repeat("aB3", 25) + "=x")
	f.Fuzz(checkProperties)
}

// Splicing real messages at random puts noise next to other noise, where rules are most likely to disturb each other.
func TestPropertiesOfSplicedMessages(t *testing.T) {
	messages := goldenMessages(t)
	joints := []string{"", "", " ", ", ", ": ", "; ", "\n", "/", "-", ".", "=", "[", "]", `"`, "é", "\xff", "<time>", `\n`}
	random := rand.New(rand.NewPCG(1, 2))
	for range *splices {
		var b strings.Builder
		for range 1 + random.IntN(5) {
			m := messages[random.IntN(len(messages))]
			start := random.IntN(len(m)) * random.IntN(2)
			b.WriteString(m[start:min(len(m), start+1+random.IntN(2*len(m)))] + joints[random.IntN(len(joints))])
		}
		checkProperties(t, b.String())
	}
}

// worstCases are units that, repeated, give the scanner or a rule the most to do.
var worstCases = map[string]string{
	"Digits": "1", "Numbers": "1 ", "Dotted": "1.", "Clocks": "11:", "Hex": "0xa1", "Hyphens": "-", "Letters": "a",
	"Open": "[", "Nested": "[a, [b ", "Pairs": "keys [b a] ", "Braces": `{"b", "a"`, "Quotes": `"`, "Escapes": `\n%3A`,
	"Labels": "request id: ", "LabelledIDs": "request id: a1 ", "Paths": "/tmp/a1", "Base64": "aB3/", "Traces": "trace/1.",
	"Suffixes": "a-bcdfg", "Commas": "cannot do b, ", "Colons": "errors: a/b: ", "Lines": "cannot do b\n",
	"Bullets": "errors:\n* b\n* a\n", "Gzip": "H4sI ", "Masks": "<time>1", "Queries": "&sig=1",
	"LetterIDs": "id qzvkwjxbnm ", "Marks": "id /", "Verdicts": "missing: b, a. ",
	"Subjects": "APIs: b.io/v1), a.io/v1 ", "Diagnostics": "Error: b\nc\n\n", "Echoes": "port 50023 pid 50023 ", "Words": "a/",
	"Clauses": `"cannot do b; `, "Roles": "assumed-role/a.b1234567/", "Quotas": "used 1 q ",
	"Parts": "a1:", "Dumps": "0a ", "Humps": "aB", "Names": "keys: a, ", "Headings": "a:\n", "Blanks": "a  1", "Ports": ":50023->",
	"Backslashes": `\`, "Equals": "?sig=a1=", "Semicolons": "cannot do: b; a\n",
}

// BenchmarkWorstCase shows that the time for these is linear.
func TestPropertiesOfWorstCases(t *testing.T) {
	for name, unit := range worstCases {
		t.Run(name, func(t *testing.T) { checkProperties(t, strings.Repeat(unit, 30_000/len(unit))) })
	}
}
