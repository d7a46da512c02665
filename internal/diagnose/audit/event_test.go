package audit

import "testing"

func TestResourceVersionOf(t *testing.T) {
	for body, want := range map[string]string{
		`{"kind":"Pod","metadata":{"name":"a","resourceVersion":"7","uid":"u"},"spec":{}}`:    "7",
		`{"data":{"metadata":{"resourceVersion":"1"}}, "metadata" : {"resourceVersion":"7"}}`: "7",
		`{"metadata":{"annotations":{"":"x","resourceVersion":"1"},"resourceVersion":"7"}}`:   "7",
		`{"metadata":{"name":"a"},"resourceVersion":"1"}`:                                     "",
		`{"metadata":{"resourceVersion":null}}`:                                               "",
		`{"metadata":null}`:                                                                   "",
		`[{"op":"add","path":"/metadata/resourceVersion","value":"1"}]`:                       "",
		``: "",
	} {
		if got := resourceVersionOf([]byte(body)); got != want {
			t.Errorf("resourceVersionOf(%s) = %q, want %q", body, got, want)
		}
	}
}
