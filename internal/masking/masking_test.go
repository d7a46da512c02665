package masking_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"regexp"
	"testing"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
)

func TestCertainMasksWhatCannotNameAThing(t *testing.T) {
	var c *masking.Cleaner
	for in, want := range map[string]string{
		"403, request id: 7Q2M4X9K1B":                          "403, request id: <request-id>",
		"HostID: q7Vd2LxPz9KfT4mRb8Ws1YcN6hJg3AeU0oZi5Xt+kQ==": "HostID: <request-id>",
		"(*int64)(0xc000123456)":                               "(*int64)(<pointer>)",
		"failed at 2027-02-03T04:05:06Z":                       "failed at <time>",
		"gave up after 30.0012s":                               "gave up after <duration>",
		"read tcp 10.0.0.5:51234->10.0.0.9:5432":               "read tcp 10.0.0.5:<port>->10.0.0.9:5432",
		"open /tmp/render-417024090/app.yaml":                  "open /tmp/render-<random>/app.yaml",
		"pod web-x7k2p, attempt 3, trace id 4bf92f357":         "pod web-x7k2p, attempt 3, trace id <request-id>",
	} {
		if got := c.Certain(in); got != want {
			t.Errorf("Certain(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCertainLeavesWhatMayBeNews(t *testing.T) {
	var c *masking.Cleaner
	for reason, in := range map[string]string{
		"A generated name says which node is next.": "configuring prod-79b5d8f6c4-pk4nd",
		"A bare UUID may name a snapshot.":          "saved [83a52df2-49a6-47ec-89f1-b6106a2ca9a3]",
		"A container is a thing.":                   "container 65d6160d6a77 started",
		"A job is a thing.":                         "job id 8812734 is done",
		"A count of tries is progress.":             "attempt 4/5",
		"A reading is progress.":                    "pool: running 0, pending 1",
		"A position is progress.":                   "synced to revision 8812734",
		"Lag is progress.":                          "replica lag is 47s",
		"The time left is progress.":                "12 minutes remaining",
		"Order may be a ranking.":                   "members: b, a",
		"A host is a thing.":                        "Host ID h-07c4e19b52d8a3f60 is full",
		"So is one that a UUID names.":              "hostId: 5b1f0c7e-93ad-4e26-8c41-d70a62e9b3f5 is down",
		"A connection may be a resource.":           "connection id 7c9e6679-7425-40de-944b-e07fc1f90ae7 failed",
		"A sequence number is progress.":            "applied sequence 41",
		"A long number may be an id.":               "stored 1760009045601",
	} {
		if got, spans := c.ExplainCertain(in); got != in || spans != nil || c.Certain(in) != in {
			t.Errorf("Certain(%q) = %q by %v, want it unchanged. %s", in, got, spans, reason)
		}
		if c.String(in) == in || c.Explain(in) == nil {
			t.Errorf("no rule masks %q, so it does not test a doubtful one", in)
		}
	}
}

func TestCertainObeysOptions(t *testing.T) {
	c := (*masking.Cleaner)(cleanerr.New(
		cleanerr.WithPattern("ticket", regexp.MustCompile(`T-\d+`)), cleanerr.Without("pointer"), cleanerr.Protect(regexp.MustCompile(`pid 12`))))
	const in, want = "T-7: 0xc000123456, pid 12, pid 34", "<ticket>: 0xc000123456, pid 12, pid <id>"
	if got := c.Certain(in); got != want {
		t.Errorf("Certain(%q) = %q, want %q", in, got, want)
	}
}

func TestCertainLooksIntoBlobsByItsOwnRules(t *testing.T) {
	certain := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
			t.Fatal("cannot compress", err)
		}
		return (*masking.Cleaner)(nil).Certain(base64.StdEncoding.EncodeToString(packed.Bytes()))
	}
	first := certain("web-x7k2p failed, request id: 7Q2M4X9K1B")
	if got := certain("web-x7k2p failed, request id: A8C3Z5N6W0"); got != first {
		t.Errorf("another request id gives %q, want %q", got, first)
	}
	if certain("web-m4v9d failed, request id: 7Q2M4X9K1B") == first {
		t.Error("another generated name is hidden")
	}
}
