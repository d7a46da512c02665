package transport

// These tests are of what the transport takes for evidence, with a scripted server.
// What it does to real clients is tested on a real API server, in e2e.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

const widgets = "https://cluster/apis/example.com/v1/namespaces/ns/widgets"

func widget(name, version string) string {
	return fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"namespace":"ns","name":%q,"uid":"u","resourceVersion":%q},"status":{"phase":"A"}}`, name, version)
}

func paddedWidget(padding int) string {
	return strings.Replace(widget("w", "1"), `"A"`, `"`+strings.Repeat("x", padding)+`"`, 1)
}

func widgetList(version string, items ...string) string {
	return fmt.Sprintf(`{"apiVersion":"example.com/v1","items":[%s],"kind":"WidgetList","metadata":{"resourceVersion":%q}}`, strings.Join(items, ","), version)
}

func event(eventType, object string) string {
	return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", eventType, object)
}

// A script is a client and the server beneath its transport, which gives the response that it is told to.
type script struct {
	t      testing.TB
	ctx    context.Context
	config Config
	store  *store
	client *transport
	header http.Header
	host   string

	// requestType and responseType are the Content-Type headers.
	requestType, responseType string

	// beneath, if set, is a layer between the transport and the server.
	beneath func(*http.Request)

	code     int
	response io.Reader
	received string
}

func newScript(t testing.TB) *script {
	s := &script{t: t, ctx: t.Context(), store: newStore(), header: http.Header{}, config: Config{
		Engine:         engine.Engine{Ledger: &ledger.Ledger{}, Status: engine.ResolveStatus(nil, false), Objects: engine.ResolveObjects(nil, false)},
		MaxStoredBytes: DefaultMaxStoredBytes,
	}}
	s.requestType, s.responseType = "application/merge-patch+json", "application/json"
	s.newClient()
	return s
}

func (s *script) newClient() { s.client = s.config.wrap(s, s.store) }

func (s *script) newConfig() { s.config.Origin++; s.newClient() }

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.beneath != nil {
		s.beneath(req)
	}
	if req.Body != nil {
		data, _ := io.ReadAll(req.Body)
		s.received = string(data)
	}
	return &http.Response{StatusCode: s.code, Header: http.Header{"Content-Type": {s.responseType}}, Body: io.NopCloser(s.response), ContentLength: -1}, nil
}

func (s *script) do(method, url, body string, code int, response io.Reader) (io.ReadCloser, *Trace) {
	s.t.Helper()
	ctx, trace := WithTrace(s.ctx)
	req, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	req.Header, req.Host = s.header.Clone(), s.host
	req.Header.Set("Content-Type", s.requestType)
	s.code, s.response = code, response
	resp, err := s.client.RoundTrip(req)
	if err != nil {
		s.t.Fatal(err)
	}
	return resp.Body, trace
}

func (s *script) get(path, response string) {
	s.t.Helper()
	body, _ := s.do(http.MethodGet, widgets+path, "", http.StatusOK, strings.NewReader(response))
	if got, err := io.ReadAll(body); err != nil || string(got) != response {
		s.t.Fatalf("The client read %q, %v", got, err)
	}
}

// watch opens a watch and reads events from it, a byte at a time. It stays open.
func (s *script) watch(query string, events ...string) io.Closer {
	s.t.Helper()
	stream := strings.Join(events, "")
	body, _ := s.do(http.MethodGet, widgets+"?watch=true&"+query, "", http.StatusOK, iotest.OneByteReader(strings.NewReader(stream)))
	if _, err := io.CopyN(io.Discard, body, int64(len(stream))); err != nil {
		s.t.Fatal(err)
	}
	return body
}

// routeKey is of no package of this library, whose own keys never count.
var routeKey = new(int)

// routeTo adds a layer that chooses the cluster by the context, and sets its value for later requests.
func (s *script) routeTo(cluster any) {
	s.beneath = func(req *http.Request) { req.Context().Value(routeKey) }
	s.ctx = context.WithValue(s.t.Context(), routeKey, cluster)
}

func (s *script) cacheHolds(version string) {
	s.client.Cached = func(schema.GroupVersionKind, ledger.Key) engine.Object {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: "u", ResourceVersion: version}}
	}
}

const phaseA, lockedPhaseA = `{"status":{"phase":"A"}}`, `{"metadata":{"resourceVersion":"1"},"status":{"phase":"A"}}`

// patch returns the reason of the decision about a patch of w's status.
func (s *script) patch(body string) engine.Reason {
	s.t.Helper()
	response, trace := s.do(http.MethodPatch, widgets+"/w/status", body, http.StatusOK, strings.NewReader(widget("w", "1")))
	if got, _ := io.ReadAll(response); !strings.Contains(string(got), `"name":"w"`) || trace.Outcome == engine.Sent && s.received != body {
		s.t.Errorf("The server got %q, and the client %q", s.received, got)
	}
	return trace.Reason
}

func TestASkipNeedsEvidence(t *testing.T) {
	w := widget("w", "1")
	informer := func(s *script) io.Closer {
		s.get("", widgetList("5", w))
		return s.watch("resourceVersion=5")
	}
	inPhaseB := func(version string) string { return strings.Replace(widget("w", version), `"A"`, `"B"`, 1) }
	cases := map[string]struct {
		reason string
		before func(*script)
		patch  string
		want   engine.Reason
	}{
		"Nothing":    {"There is no copy.", func(s *script) { s.get("/other", widget("other", "1")) }, phaseA, engine.NotFound},
		"Read":       {"The next read shows any foreign change.", func(s *script) { s.get("/w", w) }, phaseA, engine.Unchanged},
		"ReadIsUsed": {"It serves one write.", func(s *script) { s.get("/w", w); s.patch(phaseA) }, phaseA, engine.NotWatched},
		"OldRead":    {"The patch is about the object as it is now.", func(s *script) { s.get("/w", w); time.Sleep(time.Second) }, phaseA, engine.NotWatched},
		"OldReadWithALock": {
			"The caller may be due a Conflict.", func(s *script) { s.get("/w", w); time.Sleep(time.Second) }, lockedPhaseA, engine.NotWatched,
		},
		"CachedRead": {"The server's cache may be behind.", func(s *script) { s.get("/w?resourceVersion=0", w) }, phaseA, engine.NotWatched},
		"ListAlone":  {"Nothing follows it.", func(s *script) { s.get("", widgetList("5", w)) }, phaseA, engine.NotWatched},
		"Informer":   {"The watch continues the list.", func(s *script) { informer(s) }, phaseA, engine.Unchanged},
		"PagedList": {"All pages belong to the watch.", func(s *script) {
			s.get("?limit=1", strings.Replace(widgetList("5", w), `"5"`, `"5","continue":"x"`, 1))
			s.get("?limit=1&continue=x", widgetList("5", widget("x", "2")))
			s.watch("resourceVersion=5")
		}, phaseA, engine.Unchanged},
		"WatchAlone":  {"It has delivered the object.", func(s *script) { s.watch("", event("ADDED", w)) }, phaseA, engine.Unchanged},
		"ClosedWatch": {"It shows nothing any more.", func(s *script) { _ = informer(s).Close() }, phaseA, engine.NotWatched},
		"CancelledWatch": {"Its reader may never read or close it.", func(s *script) {
			ctx, cancel := context.WithCancel(s.ctx)
			s.ctx = ctx
			informer(s)
			cancel()
			synctest.Wait()
			s.ctx = s.t.Context()
		}, phaseA, engine.NotWatched},
		"AbandonedWatch": {"Nobody reads what it shows.", func(s *script) { informer(s); time.Sleep(maxIdle) }, phaseA, engine.NotWatched},
		"QuietWatch": {"Its reader is waiting for the next event.", func(s *script) {
			s.get("", widgetList("5", w))
			events, send := io.Pipe()
			s.t.Cleanup(func() { _ = send.Close() })
			body, _ := s.do(http.MethodGet, widgets+"?watch=true&resourceVersion=5", "", http.StatusOK, events)
			go func() { _, _ = io.Copy(io.Discard, body) }()
			time.Sleep(time.Hour)
		}, phaseA, engine.Unchanged},
		"ResumedWatch": {"It goes on where the last one ended, whatever was listed meanwhile.", func(s *script) {
			s.get("", widgetList("5", w))
			first := s.watch("resourceVersion=5", event("BOOKMARK", widget("", "9")))
			s.get("", widgetList("7", w))
			_ = first.Close()
			s.watch("resourceVersion=9")
		}, phaseA, engine.Unchanged},
		"RotatedToken": {"The watch goes on under the new token, and a write has fetched a copy for it.", func(s *script) {
			s.header.Set("Authorization", "Bearer a")
			_ = informer(s).Close()
			s.header.Set("Authorization", "Bearer b")
			s.watch("resourceVersion=5")
			s.patch(phaseA)
		}, phaseA, engine.Unchanged},
		"ResumedAsAnotherUser": {"That user's watch is not the list's.", func(s *script) {
			_ = informer(s).Close()
			s.header.Set("Impersonate-User", "b")
			s.watch("resourceVersion=5")
			s.patch(phaseA)
		}, phaseA, engine.NotWatched},
		"Gap": {"The object may have been deleted in it.", func(s *script) { _ = informer(s).Close(); s.watch("resourceVersion=9") }, phaseA, engine.NotWatched},
		"Relist": {"The object was deleted while the watch was down.", func(s *script) {
			_ = informer(s).Close()
			s.get("", widgetList("9"))
			s.watch("resourceVersion=9")
		}, phaseA, engine.NotWatched},
		"OtherSelector": {"That watch may not cover the object.", func(s *script) {
			s.get("", widgetList("5", w))
			s.watch("resourceVersion=5&labelSelector=a")
		}, phaseA, engine.NotWatched},
		"Deleted": {"The caller is due a NotFound.", func(s *script) { s.watch("", event("ADDED", w), event("DELETED", widget("w", "2"))) }, phaseA, engine.NotFound},
		"NotFoundAskedAsAWatch": {"The server answers it as a get.", func(s *script) {
			informer(s)
			s.do(http.MethodGet, widgets+"/w?watch=true", "", http.StatusNotFound, strings.NewReader(""))
		}, phaseA, engine.NotFound},
		"DeletedAndALaggingWatch": {"The client has seen the delete.", func(s *script) {
			s.watch("", event("ADDED", w), event("DELETED", widget("w", "2")))
			s.watch("labelSelector=a", event("ADDED", w))
		}, phaseA, engine.NotFound},
		"LeftASelector": {"The object is still there, and another watch shows it.", func(s *script) {
			s.watch("labelSelector=a", event("ADDED", w), event("DELETED", widget("w", "2")))
			s.watch("", event("ADDED", widget("w", "2")))
		}, phaseA, engine.Unchanged},
		"NewerVersion": {"The caller is due a Conflict.", func(s *script) { s.get("/w", w); s.watch("", event("ADDED", widget("w", "2"))) }, lockedPhaseA, engine.OtherVersion},
		"EventWithoutItsNewline": {"The client may have acted on it already.", func(s *script) {
			s.watch("", event("ADDED", w), strings.TrimSpace(event("DELETED", widget("w", "2"))))
		}, phaseA, engine.NotFound},
		"LateResponse": {"The watch has shown a newer version.", func(s *script) {
			s.watch("", event("ADDED", widget("w", "2")))
			s.get("/w", w)
		}, lockedPhaseA, engine.OtherVersion},
		"RestoredStorage": {"The server now has an older version, in another phase.", func(s *script) {
			s.watch("", event("ADDED", widget("w", "9")))
			time.Sleep(time.Millisecond)
			s.get("/w", strings.Replace(w, `"A"`, `"B"`, 1))
		}, phaseA, engine.Changed},
		"RestoredStorageInAList": {"A list shows the same.", func(s *script) {
			s.watch("", event("ADDED", widget("w", "9")))
			time.Sleep(time.Millisecond)
			s.get("", widgetList("5", inPhaseB("1")))
		}, phaseA, engine.NotWatched},
		"RestoredStorageInACachedList": {"The list may be stale, or the copy.", func(s *script) {
			s.watch("", event("ADDED", widget("w", "9")))
			time.Sleep(time.Millisecond)
			s.get("?resourceVersion=0", widgetList("5", inPhaseB("1")))
		}, phaseA, engine.NotFound},
		"RestoredStorageInAStreamedList": {"It is a read too.", func(s *script) {
			s.watch("", event("ADDED", widget("w", "9")))
			time.Sleep(time.Millisecond)
			s.watch("sendInitialEvents=true", event("ADDED", inPhaseB("1")))
		}, phaseA, engine.NotFound},
		"OtherContentAtTheSameVersion": {"The later read counts.", func(s *script) {
			informer(s)
			s.get("", widgetList("5", inPhaseB("1")))
		}, phaseA, engine.Changed},
		"LeftASelectorAfterTheOtherWatchShowedIt": {"That watch goes on, so only one write is sent.", func(s *script) {
			s.watch("", event("ADDED", w))
			s.watch("labelSelector=a", event("DELETED", w))
			s.patch(phaseA)
		}, phaseA, engine.Unchanged},
		"NoInitialEvents": {"The watch continues the list.", func(s *script) {
			s.get("", widgetList("5", w))
			s.watch("resourceVersion=5&sendInitialEvents=false&resourceVersionMatch=NotOlderThan")
		}, phaseA, engine.Unchanged},
		"ListCutShort": {"Nothing tells where it ends.", func(s *script) {
			s.get("", strings.TrimSuffix(widgetList("5", w), "}"))
			s.watch("resourceVersion=5")
		}, phaseA, engine.NotWatched},
		"OtherShard": {"The watch that had the object has stopped.", func(s *script) {
			s.get("?shardSelector=a", widgetList("5", w))
			_ = s.watch("resourceVersion=5&shardSelector=a").Close()
			s.watch("resourceVersion=5&shardSelector=b")
		}, phaseA, engine.NotWatched},
		"OwnShard":          {"A selector is no route.", func(s *script) { s.watch("shardSelector=a", event("ADDED", w)) }, phaseA, engine.Unchanged},
		"UnknownParameter":  {"It may choose the cluster.", func(s *script) { s.watch("cluster=a", event("ADDED", w)) }, phaseA, engine.NotFound},
		"UnknownHeader":     {"It may choose the user.", func(s *script) { informer(s); s.header.Set("X-Tenant", "b") }, phaseA, engine.NotFound},
		"SameUnknownHeader": {"All requests go the same way.", func(s *script) { s.header.Set("X-Tenant", "b"); informer(s) }, phaseA, engine.Unchanged},
		"AnotherUsersWatch": {"The user has a copy, but no watch.", func(s *script) {
			informer(s)
			s.header.Set("X-Tenant", "b")
			s.patch(phaseA)
		}, phaseA, engine.NotWatched},
		"SameRoute":              {"The context names the same cluster.", func(s *script) { s.routeTo("a"); informer(s); s.routeTo("a") }, phaseA, engine.Unchanged},
		"OtherRoute":             {"The context names another cluster.", func(s *script) { s.routeTo("a"); informer(s); s.routeTo("b") }, phaseA, engine.NotFound},
		"FirstRequestHadARoute":  {"Only that request has shown the key.", func(s *script) { s.routeTo("a"); s.get("/w", w); s.routeTo(nil) }, phaseA, engine.NotFound},
		"FirstRequestHadNoRoute": {"The layer has asked all the same.", func(s *script) { s.routeTo(nil); informer(s); s.routeTo("a") }, phaseA, engine.NotFound},
		"RouteByPointer":         {"Its target may have changed.", func(s *script) { s.routeTo(new(string)); informer(s) }, phaseA, engine.PassedThrough},
		"ValueThatNobodyAsksFor": {"It chooses nothing.", func(s *script) { informer(s); s.ctx = context.WithValue(s.ctx, routeKey, "a") }, phaseA, engine.Unchanged},
		"DroppedFields": {"The copy lacks what this caller is due.", func(s *script) {
			s.header.Set("Accept", "application/json;drop=metadata.managedFields")
			informer(s)
			s.header.Del("Accept")
		}, phaseA, engine.NotFound},
		"DroppedFieldsAndOwnCopy": {"The watch still counts.", func(s *script) {
			s.header.Set("Accept", "application/json;drop=metadata.managedFields")
			informer(s)
			s.header.Del("Accept")
			s.patch(phaseA)
		}, phaseA, engine.Unchanged},
		"ManagersCache":         {"It counts as a watch.", func(s *script) { s.get("", widgetList("5", w)); s.cacheHolds("1") }, phaseA, engine.Unchanged},
		"ManagersCacheIsAhead":  {"The copy is out of date.", func(s *script) { s.get("/w", w); s.cacheHolds("2") }, phaseA, engine.OtherVersion},
		"ManagersCacheIsBehind": {"Storage may have been restored.", func(s *script) { s.get("", widgetList("9", widget("w", "9"))); s.cacheHolds("1") }, phaseA, engine.NotWatched},
		"ErrorEvent":            {"The watch is over.", func(s *script) { s.watch("", event("ADDED", w), event("ERROR", `{"kind":"Status"}`)) }, phaseA, engine.NotWatched},
		"BrokenEvent":           {"It may have been about the object.", func(s *script) { s.watch("", event("ADDED", w), "<html>\n") }, phaseA, engine.NotWatched},
		"OtherClient":           {"It may have other credentials beneath.", func(s *script) { informer(s); s.newClient() }, phaseA, engine.NotFound},
		"OtherToken":            {"It may not be allowed to read.", func(s *script) { informer(s); s.header.Set("Authorization", "Bearer b") }, phaseA, engine.NotFound},
		"OtherUser":             {"It may not be allowed to read.", func(s *script) { informer(s); s.header.Set("Impersonate-User", "b") }, phaseA, engine.NotFound},
		"OtherRemoteUser":       {"A front proxy names its user so.", func(s *script) { informer(s); s.header.Set("X-Remote-User", "b") }, phaseA, engine.NotFound},
		"OtherCookie":           {"A gateway may know its user by it.", func(s *script) { informer(s); s.header.Set("Cookie", "session=b") }, phaseA, engine.NotFound},
		"OtherHost":             {"A gateway may choose the cluster by it.", func(s *script) { informer(s); s.host = "b" }, phaseA, engine.NotFound},
		"OtherTrace":            {"It differs for each request, and names nobody.", func(s *script) { informer(s); s.header.Set("Traceparent", "b") }, phaseA, engine.Unchanged},
		"OwnCopyAndAnothersWatch": {"Clients of one config are one controller, and the copy is the client's own.", func(s *script) {
			informer(s)
			s.newClient()
			s.patch(phaseA)
		}, phaseA, engine.Unchanged},
		"WatchOfAnotherConfig": {"It may be another controller's, with another certificate.", func(s *script) {
			informer(s)
			s.newConfig()
			s.patch(phaseA)
		}, phaseA, engine.NotWatched},
		"WatchOfAnotherTenant": {"This client would not learn of a change.", func(s *script) {
			s.header.Set("Authorization", "Bearer a")
			informer(s)
			s.newConfig()
			s.header.Set("Authorization", "Bearer b")
			s.patch(phaseA)
		}, phaseA, engine.NotWatched},
		"WatchWithTheSameToken": {"A controller may wrap its config more than once.", func(s *script) {
			s.header.Set("Authorization", "Bearer a")
			informer(s)
			s.newConfig()
			s.patch(phaseA)
		}, phaseA, engine.Unchanged},
		"WantsMetadata": {"The stored copy is the whole object.", func(s *script) {
			informer(s)
			s.header.Set("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json")
		}, phaseA, engine.PassedThrough},
		"PrefersYAML": {"The server would send YAML.", func(s *script) { informer(s); s.header.Set("Accept", "application/yaml,application/json") }, phaseA, engine.PassedThrough},
		"FailedWrite": {"It may have landed.", func(s *script) {
			informer(s)
			s.do(http.MethodPatch, widgets+"/w/status", `{"status":{"phase":"B"}}`, http.StatusGatewayTimeout, strings.NewReader(""))
		}, phaseA, engine.Reason(ledger.Unknown)},
		"WriteWithUpgrade": {"The server ignores the header, and has changed the phase.", func(s *script) {
			informer(s)
			s.header.Set("Upgrade", "h2c")
			s.do(http.MethodPatch, widgets+"/w/status", `{"status":{"phase":"B"}}`, http.StatusOK, strings.NewReader(strings.Replace(widget("w", "2"), `"A"`, `"B"`, 1)))
			s.header.Del("Upgrade")
		}, phaseA, engine.Changed},
		"WantsAnUpgrade": {"Only the server can say whether it switches.", func(s *script) { informer(s); s.header.Set("Upgrade", "h2c") }, phaseA, engine.PassedThrough},
		"Exec": {"It changes no object.", func(s *script) {
			informer(s)
			s.header.Set("Upgrade", "SPDY/3.1")
			s.do(http.MethodPost, widgets+"/w/exec", "", http.StatusSwitchingProtocols, strings.NewReader(""))
			s.header.Del("Upgrade")
		}, phaseA, engine.Unchanged},
		"DeleteWithDryRunInItsQuery": {"The options in the body count.", func(s *script) {
			informer(s)
			s.do(http.MethodDelete, widgets+"/w?dryRun=All", `{"propagationPolicy":"Background"}`, http.StatusOK, strings.NewReader(""))
		}, phaseA, engine.Reason(ledger.Unknown)},
		"DeletedCollection": {"It may have deleted the object.", func(s *script) {
			informer(s)
			s.do(http.MethodDelete, widgets, "", http.StatusOK, strings.NewReader(""))
		}, phaseA, engine.Reason(ledger.Unknown)},
		"NotJSON":    {"The server will say what is wrong.", func(s *script) { informer(s) }, `{"status":`, engine.PassedThrough},
		"OtherKind":  {"The server will say what is wrong.", func(s *script) { informer(s) }, `{"kind":"Gadget"}`, engine.PassedThrough},
		"HugeBody":   {"It is passed on unread.", func(s *script) { informer(s) }, phaseA + strings.Repeat(" ", MaxBodyBytes), engine.PassedThrough},
		"OverBudget": {"The copy did not fit.", func(s *script) { s.client.MaxStoredBytes = 500; s.get("/w", w) }, phaseA, engine.NotFound},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScript(t)
				tc.before(s)
				if got := s.patch(tc.patch); got != tc.want {
					t.Errorf("The reason is %q, want %q\n%s", got, tc.want, tc.reason)
				}
			})
		})
	}
}

// A foreignWrapper hides the transport beneath it.
type foreignWrapper struct{ http.RoundTripper }

func TestTheOuterTransportsOptionsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t)
		outer := s.config
		outer.Engine.Status = nil
		s.client = outer.wrap(foreignWrapper{s.client}, s.store)
		s.get("/w", widget("w", "1"))
		if s.patch(phaseA); s.received != phaseA {
			t.Error("The inner transport has skipped a write that the outer one sends")
		}
	})
}

func TestAReadErrorReachesTheClient(t *testing.T) {
	cut := errors.New("connection reset")
	for _, url := range []string{widgets, widgets + "/w"} {
		body, _ := newScript(t).do(http.MethodGet, url, "", http.StatusOK, io.MultiReader(strings.NewReader(`{"kind"`), iotest.ErrReader(cut)))
		if got, err := io.ReadAll(body); string(got) != `{"kind"` || !errors.Is(err, cut) {
			t.Errorf("From %s the client read %q, %v", url, got, err)
		}
	}
}

func heap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestStoredObjectsStayWithinTheBudgetAndGoWithTheirClient(t *testing.T) {
	const objects = 100_000
	s := newScript(t)
	start := heap()
	padding := strings.Repeat("x", 1000)
	events, send := io.Pipe()
	body, _ := s.do(http.MethodGet, widgets+"?watch=true", "", http.StatusOK, events)
	go func() {
		for i := range objects {
			_, _ = io.WriteString(send, event("ADDED", strings.Replace(widget(fmt.Sprint("widget-", i), fmt.Sprint(i+1)), `"A"`, `"`+padding+`"`, 1)))
		}
		_ = send.Close()
	}()
	if _, err := io.Copy(io.Discard, body); err != nil {
		t.Fatal(err)
	}
	used := heap() - start
	t.Logf("%d of %d objects are stored in %d bytes", len(s.store.entries), objects, used)
	if used > DefaultMaxStoredBytes || used < DefaultMaxStoredBytes/2 {
		t.Errorf("Want at most %d bytes, and most of them used", DefaultMaxStoredBytes)
	}

	s.client = nil
	for deadline := time.Now().Add(time.Minute); heap()-start > 1<<20; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("%d bytes outlive the client", heap()-start)
		}
	}
	runtime.KeepAlive(s)
}

func TestAWatchReleasesTheBufferOfALargeEvent(t *testing.T) {
	s := newScript(t)
	large := event("ADDED", paddedWidget(500_000))
	body, _ := s.do(http.MethodGet, widgets+"?watch=true", "", http.StatusOK, strings.NewReader(large))
	if _, err := io.CopyN(io.Discard, body, int64(len(large))); err != nil {
		t.Fatal(err)
	}
	if kept := cap(body.(*watchBody).follower.tap.pending); kept > maxKeptBuffer || len(s.store.entries) != 1 {
		t.Errorf("The watch keeps %d bytes, and has stored %d objects", kept, len(s.store.entries))
	}
}

// Python's typed client writes back the time that it has read with +00:00 in place of Z.
func TestAnUpdateMayRespellTheTimesOfManagedFields(t *testing.T) {
	stored := strings.Replace(widget("w", "1"), `"uid"`, `"managedFields":[{"manager":"m","operation":"Update","time":"2026-01-02T03:04:05Z"}],"uid"`, 1)
	for _, zone := range []string{"Z", "+00:00", ".000Z"} {
		s := newScript(t)
		s.requestType = "application/json"
		s.get("", widgetList("1", stored))
		s.watch("resourceVersion=1")
		var last *Trace
		for range 3 {
			body, trace := s.do(http.MethodPut, widgets+"/w", strings.Replace(stored, "05Z", "05"+zone, 1), http.StatusOK, strings.NewReader(stored))
			_, _ = io.ReadAll(body)
			last = trace
		}
		if last.Outcome != engine.Skipped {
			t.Errorf("With %s, the third update is sent: %s", zone, last.Reason)
		}
	}
}
