package auditlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

// event returns a compact Event whose body would mislead a careless reader.
func event(id string) string {
	return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"` + id + `","stage":"ResponseComplete","verb":"patch",` +
		`"requestObject":{"data":{"a":"é } \" \\","n":[1.5e3,true],"e":"","log":"{\"auditID\":\"inner\",\"verb\":\"get\"}"}}}`
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// read returns the ids of the Events in r, joined.
func read(t testing.TB, r io.Reader) (ids string, result Result) {
	t.Helper()
	result, err := Read(r, func(e *Event) error {
		ids += e.AuditID
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return ids, result
}

func TestFindsEventsWhereverTheyStand(t *testing.T) {
	a, b := event("a"), event("b")
	inCSV := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	for name, text := range map[string]string{
		"Lines":          a + "\n\n" + b,
		"NoSeparator":    a + b,
		"ColoredPrefix":  "\x1b[32mnode-1\x1b[0m [pod/x] " + a + "\r\n\"x\" " + b + "\t17\r\n",
		"OtherLogs":      "I1231 it's {fine} \"ok\"\n" + a + "\n{\"level\":\"info\",\"rows\":[[1]]}\n" + b + "\n",
		"Nested":         `{"items":[` + "\n" + a + ",\n" + `{"log":` + b + "}]}",
		"Strings":        "[" + quoted(a) + "," + quoted(b+"\n") + "]",
		"StringInString": quoted(`{"log":`+quoted(a)+`}`) + "\n" + quoted(b),
		"EscapedQuotes":  strings.ReplaceAll(quoted(a[:strings.Index(a, `,"requestObject`)]+"}"), `\"`, `\u0022`) + "\n" + b,
		"CSV":            "time,message\n1," + inCSV(a) + ",x\n2," + inCSV(b) + "\n",
		"RepeatedID":     `{"auditID":"a","message":` + quoted(a) + `}{"message":` + quoted(b) + `,"auditID":"b"}`,
		"OtherService":   `{"insertId":"x","protoPayload":{"serviceName":"compute.googleapis.com","methodName":"v1.compute.instances.delete"}}` + a + b,
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if ids, result := read(t, r); ids != "ab" || result.Warnings() != nil {
				t.Errorf("%s: got %q, %+v", name, ids, result)
			}
		}
	}
}

func TestACutAtAnyByteCostsOneEvent(t *testing.T) {
	wrapped := func(text string) string { return `{"properties":{"log":` + quoted(text) + `}}` }
	a, b, c := event("a"), event("b"), event("c")
	known := strings.Index(b, `"b"`)
	for name, tc := range map[string]struct {
		text func(at int) string
		// from is the shortest stump that must be noticed.
		from int
	}{
		"Line":          {func(at int) string { return a + "\n" + b[:at] + "\n" + c + "\n" }, 1},
		"LastLine":      {func(at int) string { return a + "\n" + c + "\n" + b[:at] }, 1},
		"PrefixedLine":  {func(at int) string { return "x " + a + "\nx " + b[:at] + "\nx " + c }, 1},
		"NoLineEnd":     {func(at int) string { return a + "\n" + b[:at] + c + "\n" }, known},
		"WithinWrapper": {func(at int) string { return wrapped(a) + wrapped(b[:at]+"...") + wrapped(c) }, known},
		"Wrapper":       {func(at int) string { return wrapped(a) + "\n" + wrapped(b)[:at] + "\n" + wrapped(c) }, 1},
	} {
		for at := tc.from; at < len(b); at++ {
			if ids, result := read(t, strings.NewReader(tc.text(at))); ids != "ac" || result.Damaged != 1 {
				t.Errorf("%s, cut after %q: got %q, %+v", name, b[max(0, at-20):at], ids, result)
			}
		}
	}
}

func TestDamageIsCounted(t *testing.T) {
	a, b, c := event("a"), event("b"), event("c")
	// What is left of a damaged record is searched like any text, so b's body must hold no Event.
	b = strings.Replace(b, `\"auditID`, `\"id`, 1)
	indented := func(text string) string {
		return strings.ReplaceAll(strings.Replace(text, "{", "{\n", 1), `","`, "\",\n\"") + "\n"
	}
	for name, tc := range map[string]struct {
		text string
		want Result
	}{
		"Head":      {b[40:] + "\n" + a + "\n" + c, Result{Damaged: 1, FirstDamaged: 1}},
		"WrongType": {a + "\n" + strings.Replace(b, `"patch"`, "7", 1) + "\n" + c, Result{Damaged: 1, FirstDamaged: 2}},
		"NoVerb":    {a + "\n" + `{"auditID":"b"}` + "\n" + c, Result{Damaged: 1, FirstDamaged: 2}},
		"Indented":  {indented(a) + indented(b[:90]) + indented(c), Result{Damaged: 1, FirstDamaged: 25}},
		"Huge":      {a + "\n" + strings.Replace(b, "é", strings.Repeat("x", maxRecordSize+1<<20), 1) + "\n" + c, Result{TooLarge: 1}},
	} {
		tc.want.Events = 2
		// Without WriteTo, the text comes in parts, as from a file.
		if ids, result := read(t, struct{ io.Reader }{strings.NewReader(tc.text)}); ids != "ac" || result != tc.want {
			t.Errorf("%s: got %q, %+v, want %+v", name, ids, result, tc.want)
		}
	}
}

func TestALongLineIsNotHeld(t *testing.T) {
	f := &file{observe: func(*Event) error { return nil }}
	s := newScanner(f, 0)
	_, _ = s.Write([]byte(`{"events":[`))
	part := []byte(`{"message":` + quoted(event("a")) + `},`)
	for range 2000 {
		_, _ = s.Write(part)
	}
	if f.Events != 2000 || cap(s.held) > 8*len(part) {
		t.Errorf("%d Events were found, and %d bytes are held", f.Events, cap(s.held))
	}
}

func TestStopsAtTheObserversError(t *testing.T) {
	full := errors.New("disk full")
	if _, err := Read(strings.NewReader(quoted(event("a"))), func(*Event) error { return full }); !errors.Is(err, full) {
		t.Errorf("error = %v", err)
	}
}

func TestTimesAndCodesAsPipelinesRewriteThem(t *testing.T) {
	for _, fields := range []string{
		`"stageTimestamp":"2026-01-02T03:04:05.5Z","responseStatus":{"code":409}`,
		`"stageTimestamp":"2026-01-02 03:04:05.500","responseStatus":{"code":409.0}`,
		`"stageTimestamp":"2026-01-02T04:04:05.5+0100","responseStatus":{"code":"409"}`,
		`"stageTimestamp":null,"requestReceivedTimestamp":1767323045500,"responseStatus":{"code" : 409 }`,
	} {
		e, err := decodeEvent([]byte("{" + fields + "}"))
		if err != nil || e.Time().UnixMilli() != 1767323045500 || e.ResponseStatus.Code != 409 {
			t.Errorf("%s: got %+v, error %v", fields, e, err)
		}
	}
}

func TestGKEResourceNames(t *testing.T) {
	for name, want := range map[string]ObjectRef{
		"apps/v1/namespaces/shop/deployments/web/status": {APIGroup: "apps", Namespace: "shop", Resource: "deployments", Name: "web", Subresource: "status"},
		"core/v1/namespaces/shop/pods":                   {Namespace: "shop", Resource: "pods"},
		"core/v1/nodes/n1/status":                        {Resource: "nodes", Name: "n1", Subresource: "status"},
		"core/v1/namespaces/shop":                        {Resource: "namespaces", Name: "shop"},
		"core/v1/namespaces/shop/finalize":               {Resource: "namespaces", Name: "shop", Subresource: "finalize"},
		"core/v1/namespaces/shop/namespaces/shop":        {Namespace: "shop", Resource: "namespaces", Name: "shop"},
		"readyz": {APIGroup: "readyz"},
	} {
		if diff := cmp.Diff(want, objectRefOf(name)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// FuzzRead checks that damage on one line costs nothing on the next, however the input is split.
func FuzzRead(f *testing.F) {
	f.Add(event("x")[:70])
	f.Add(`{"columns":[{"name":"AuditId"}],"rows":[["x"],[`)
	f.Add(`}}"{""auditID"":\`)
	f.Add(`{"auditID" {"auditID":{"auditID":}}}:`)
	f.Fuzz(func(t *testing.T, line string) {
		text := strings.ReplaceAll(line, "\n", "") + "\n" + event("last") + "\n"
		whole, _ := read(t, strings.NewReader(text))
		split, _ := read(t, iotest.OneByteReader(strings.NewReader(text)))
		if whole != split || !strings.HasSuffix(whole, "last") {
			t.Errorf("got %q, and byte by byte %q", whole, split)
		}
	})
}

func ExampleRead() {
	const export = `{"events": [
  {"timestamp": 1767323045000, "message": "{\"auditID\":\"1\",\"verb\":\"patch\"}"},
  {"timestamp": 1767323046000, "message": "{\"auditID\":\"2\",\"verb\":\"upd"}
]}`
	result, err := Read(strings.NewReader(export), func(e *Event) error {
		fmt.Println(e.AuditID, e.Verb)
		return nil
	})
	fmt.Println(result.Warnings(), err)
	// Output:
	// 1 patch
	// [Records that are cut off or malformed were left out: 1, the first at line 3.] <nil>
}
