package transport

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// scanList reads a list that arrives in pieces of one size.
func scanList(f format, data []byte, pieceSize int) (header listHeader, items []wireObject) {
	scanner := f.newListScanner()
	stream := tap{consume: func(data []byte) (int, bool) {
		item, size, ok := scanner.next(data)
		if item.raw != nil {
			item.raw = slices.Clone(item.raw)
			items = append(items, item)
		}
		return size, ok && !scanner.header().complete
	}}
	for piece := range slices.Chunk(data, pieceSize) {
		stream.write(piece)
	}
	return scanner.header(), items
}

func TestScanningAgreesWithTheKubernetesCodecs(t *testing.T) {
	for _, f := range []format{jsonFormat{}, protobufFormat{}} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), f.mediaType())
		codec := scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion)
		for seed := range int64(50) {
			list := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "9", Continue: "next"}, Items: make([]corev1.ConfigMap, 3)}
			for i := range list.Items {
				item := &list.Items[i]
				randfill.NewWithSeed(seed*3 + int64(i)).NilChance(0).Fill(item)
				item.TypeMeta, item.ManagedFields = metav1.TypeMeta{}, nil
				item.Data[`"}\`] = `\\"{[,\`
			}
			header, items := scanList(f, []byte(runtime.EncodeOrDie(codec, list)), 1+int(seed*seed))
			if !header.complete || header.resourceVersion != "9" || header.continueToken != "next" || len(items) != len(list.Items) {
				t.Fatalf("%s, seed %d: scanned %d items of %+v", f.mediaType(), seed, len(items), header)
			}
			for i, item := range items {
				want := &list.Items[i]
				if item.name != want.Name || item.namespace != want.Namespace || item.uid != want.UID || item.resourceVersion != want.ResourceVersion {
					t.Fatalf("%s, seed %d: scanned %+v from %+v", f.mediaType(), seed, item, want.ObjectMeta)
				}
				if got, err := f.encode(item); err != nil || !bytes.Equal(bytes.TrimSpace(got), bytes.TrimSpace([]byte(runtime.EncodeOrDie(codec, want)))) {
					t.Fatalf("%s, seed %d: the item is not encoded as the server would: %v", f.mediaType(), seed, err)
				}
			}
		}
	}
}

func TestProtobufWithAnUnknownFieldIsNotDecoded(t *testing.T) {
	known, _ := (&corev1.Pod{Spec: corev1.PodSpec{NodeName: "n"}}).Marshal()
	wrap := func(number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
	}
	inSpec := func(extra []byte) []byte { return wrap(2, slices.Concat(field(known, 2), extra)) }
	cases := map[string]struct {
		raw                   []byte
		mayLoseEmpty, decodes bool
	}{
		"Known":              {raw: known, decodes: true},
		"FromAnOlderSender":  {raw: wrap(2, wrap(10, []byte("n"))), decodes: true},
		"Unknown":            {raw: inSpec(wrap(999, []byte("x")))},
		"UnknownStored":      {raw: inSpec(wrap(999, []byte("x"))), mayLoseEmpty: true},
		"UnknownEmpty":       {raw: inSpec(wrap(999, nil))},
		"UnknownEmptyStored": {raw: inSpec(wrap(999, nil)), mayLoseEmpty: true, decodes: true},
		"Malformed":          {raw: known[:len(known)-1]},
	}
	for name, tc := range cases {
		if got := (protobufFormat{}).decode(wireObject{apiVersion: "v1", kind: "Pod", raw: tc.raw}, tc.mayLoseEmpty); (got != nil) != tc.decodes {
			t.Errorf("%s: decoded to %v", name, got)
		}
	}
}

func TestAnUnknownFalseIsNotTakenForAbsent(t *testing.T) {
	const json, protobuf = runtime.ContentTypeJSON, runtime.ContentTypeProtobuf
	known, _ := (&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "u", ResourceVersion: "1",
			ManagedFields: []metav1.ManagedFieldsEntry{{
				Manager: "m", Subresource: "status", APIVersion: "v1", Operation: metav1.ManagedFieldsOperationUpdate,
				FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:status":{"f:phase":{}}}`)},
			}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}).Marshal()
	podWith := func(inStatus ...byte) string {
		var raw []byte
		for number, value := range fieldsOf(known) {
			if number == 3 {
				value = slices.Concat(value, inStatus)
			}
			raw = protowire.AppendBytes(protowire.AppendTag(raw, number, protowire.BytesType), value)
		}
		data, _ := protobufFormat{}.encode(wireObject{apiVersion: "v1", kind: "Pod", raw: raw})
		return string(data)
	}
	plain, newer := podWith(), podWith(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 0)...)
	type request struct{ method, path, contentType, accept, body string }
	update := request{http.MethodPut, "/status", protobuf, protobuf, plain}
	patch := func(accept string) request {
		return request{http.MethodPatch, "/status", "application/merge-patch+json", accept, `{"status":{"phase":"Running"}}`}
	}
	cases := map[string]struct {
		reason, stored string
		writes         []request
		want           engine.Outcome
	}{
		"NoSuchField":  {"The copy is whole.", plain, []request{update}, engine.Skipped},
		"Update":       {"It may clear the field.", newer, []request{update}, engine.Sent},
		"SecondUpdate": {"The first has left the field there, so the server always encodes it.", newer, []request{update, update}, engine.Skipped},
		"AfterAnUpdateOfTheRest": {
			"That leaves status alone.", newer, []request{{http.MethodPut, "", protobuf, protobuf, plain}, update}, engine.Sent,
		},
		"AfterAnUpdateWithTheField": {
			"That has set the field.", newer, []request{{http.MethodPut, "/status", protobuf, protobuf, newer}, update}, engine.Sent,
		},
		"Patch":           {"It leaves the field, and the response has it.", newer, []request{patch(protobuf)}, engine.Skipped},
		"WantsJSON":       {"The response would lack the field.", newer, []request{patch(json)}, engine.Sent},
		"WholeCopyAsJSON": {"Nothing is lost.", plain, []request{patch(json)}, engine.Skipped},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const pod = "https://cluster/api/v1/namespaces/ns/pods/p"
				s := newScript(t)
				s.responseType = protobuf
				var last *Trace
				for _, w := range tc.writes {
					body, _ := s.do(http.MethodGet, pod, "", http.StatusOK, strings.NewReader(tc.stored))
					_, _ = io.Copy(io.Discard, body)
					s.requestType, s.header["Accept"] = w.contentType, []string{w.accept}
					_, last = s.do(w.method, pod+w.path, w.body, http.StatusOK, strings.NewReader(tc.stored))
				}
				if last.Outcome != tc.want {
					t.Errorf("The last write is %+v, want %s\n%s", *last, tc.want, tc.reason)
				}
			})
		})
	}
}

func TestDamagedBodiesAreRefusedOrDecodedAsApimachineryWould(t *testing.T) {
	samples := []string{
		widget("w", "1"), event("ADDED", widget(`w"\`, "1")), widgetList("1", widget("w", "1"), "null"),
		`{"a\n": [1, -2.5e3, 9007199254740993, true, null, [], {}], "b": "\u00e9\\é\ud800"}`,
		"\x00\x00\x00\x0e\x12\x0c\x0a\x0ak8s\x00\x12\x04\x0a\x02\x0a\x00",
	}
	const alphabet = "{}[],:\"\\ \n01e.-n\x00\x12\xff"
	random, decodedCount := rand.New(rand.NewPCG(1, 1)), 0
	for range 20000 {
		data := []byte(samples[random.IntN(len(samples))])
		for range random.IntN(3) {
			at := random.IntN(len(data))
			data = slices.Replace(data, at, at+random.IntN(2), alphabet[random.IntN(len(alphabet))])
		}
		for _, f := range []format{jsonFormat{}, protobufFormat{}} {
			scanList(f, data, 7)
			if _, _, size, _ := f.scanEvent(data); size > len(data) {
				t.Fatalf("An event of %d bytes in %q", size, data)
			}
		}
		object, ok := jsonFormat{}.scanObject(data)
		decoded, _ := jsonFormat{}.decode(object, false).(runtime.Unstructured)
		if !ok || decoded == nil {
			continue
		}
		decodedCount++
		if want, err := jsontree.Parse(data); err != nil || !jsontree.Equal(decoded.UnstructuredContent(), want) {
			t.Fatalf("%q is decoded to %v; apimachinery gives %v, %v", data, decoded, want, err)
		}
	}
	if decodedCount < 5000 {
		t.Errorf("Only %d bodies were decoded", decodedCount)
	}
}

func TestResponseTypeFollowsTheOrderInAccept(t *testing.T) {
	const json, protobuf, yaml = runtime.ContentTypeJSON, runtime.ContentTypeProtobuf, runtime.ContentTypeYAML
	cases := map[string]struct{ reason, accept, stored, want string }{
		"None":          {"JSON is the server's default.", "", protobuf, json},
		"Any":           {"JSON is the server's default.", "*/*", protobuf, json},
		"AnyComesLast":  {"The server prefers a type that is named.", "*/*," + protobuf, protobuf, protobuf},
		"JSONFirst":     {"The copy can be converted.", json + "," + protobuf, protobuf, json},
		"ProtobufFirst": {"The copy serves as it is.", protobuf + ", " + json, protobuf, protobuf},
		"FallsBack":     {"A custom resource has no protobuf.", protobuf + "," + json, json, json},
		"OnlyProtobuf":  {"JSON cannot be converted.", protobuf, json, ""},
		"Weights":       {"They outrank the order.", json + ";q=0.9," + protobuf, protobuf, protobuf},
		"CBORFirst":     {"client-go asks so once CBOR is allowed.", json + ";q=0.9,application/cbor;q=1", json, json},
		"Charset":       {"The server ignores it.", json + "; charset=utf-8", json, json},
		"Table":         {"The copy is the whole object.", json + ";as=Table;g=meta.k8s.io;v=v1," + json, json, ""},
		"YAMLFirst":     {"The server would send YAML.", yaml + "," + json, json, ""},
		"YAMLSecond":    {"The server would send YAML for a custom resource.", protobuf + "," + yaml + "," + json, json, ""},
	}
	for name, tc := range cases {
		if got := responseType(http.Header{"Accept": {tc.accept}}, tc.stored); got != tc.want {
			t.Errorf("%s: got %q, want %q\n%s", name, got, tc.want, tc.reason)
		}
	}
}

func TestParseURL(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v1/nodes":                                "nodes  ",
		"/api/v1/namespaces/a":                         "namespaces a ",
		"/api/v1/namespaces/a/status":                  "namespaces a status",
		"/api/v1/namespaces/a/pods/b/log":              "pods a/b log",
		"/apis/apps/v1/namespaces/a/deployments/":      "deployments.apps a ",
		"/k8s/clusters/c/apis/apps/v1/deployments/api": "deployments.apps api ",
		"/apis/cluster.karmada.io/v1alpha1/clusters/m/proxy/apis/apps/v1/namespaces/a/deployments/b": "deployments.apps a/b ",
		"/api/prod/api/v1/pods":                                          "pods  ",
		"/apis/gateway.example.com/v1/namespaces/apis/apis/api":          "apis.gateway.example.com apis/api ",
		"/api/v1/namespaces/a/services/b/proxy/apis/apps/v1/deployments": "",
		"/api/v1/namespaces//pods":                                       "",
		"/apis/apps/v1":                                                  "",
		"/api/v1/watch/pods":                                             "",
		"/api/v1/namespaces/a/pods/b/proxy":                              "",
		"/api/v1/nodes/n/proxy/api/v1/pods":                              "",
		"/openapi/v3/apis/apps/v1":                                       "",
	} {
		got := ""
		if target, ok := ParseURL(&url.URL{Path: path}); ok {
			got = target.String() + " " + target.Subresource
		}
		if got != want {
			t.Errorf("%s names %q, want %q", path, got, want)
		}
	}
}
