package faults

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestASettledControllerSendsNothing(t *testing.T) {
	eachCase(t, blindWrites, setup{}, func(r *rig, write blindWrite) {
		r.must(write.send(r.ctx, r.c, r.read()))
		for range 3 {
			r.expectSkipped("A repeat", func() { r.must(write.send(r.ctx, r.c, r.read())) })
		}
	})
}

func TestTheFirstUpdateAfterARealOneIsSkipped(t *testing.T) {
	cases := map[string]func(*rig){
		"AtOnce":            func(*rig) {},
		"AfterItsOwnStatus": func(r *rig) { r.setStatus(updateStatus, healthy("")) },
		"AfterForeignStatus": func(r *rig) {
			r.foreignStatusPatch(`{"status":{"phase":"Running"}}`)
		},
	}
	eachCase(t, cases, setup{}, func(r *rig, between func(*rig)) {
		update := func() { r.must(updateSize(r.ctx, r.c, r.read())) }
		update()
		between(r)
		r.expectSkipped("The second update", update)
	})
}

// The first patch finds a shorter list than the cache shows, and so leaves what the cache shows.
func TestAJSONPatchThatOnceLookedLikeANoOpIsSentAgain(t *testing.T) {
	type testCase struct {
		before, foreign, patch string
		want                   int
	}
	cases := map[string]testCase{
		"Append":  {before: `["job"]`, foreign: `[]`, patch: `[{"op":"add","path":"/status/items/-","value":"job"}]`, want: 4},
		"Prepend": {before: `["job"]`, foreign: `[]`, patch: `[{"op":"add","path":"/status/items/0","value":"job"}]`, want: 4},
		"Remove":  {before: `["a","a","a","a"]`, foreign: `["a","a","a","a","a"]`, patch: `[{"op":"remove","path":"/status/items/0"}]`, want: 1},
	}
	eachCase(t, cases, setup{}, func(r *rig, tc testCase) {
		patch := func(w *widget) {
			r.must(r.c.Status().Patch(r.ctx, w, client.RawPatch(types.JSONPatchType, []byte(tc.patch))))
		}
		r.foreignStatusPatch(`{"status":{"items":` + tc.before + `}}`)
		stale := r.read()
		resume := r.stall()
		r.foreignStatusPatch(`{"status":{"items":` + tc.foreign + `}}`)
		patch(stale)
		resume()
		repeat(func() { patch(r.read()) })

		if got := r.stored().Status.Items; len(got) != tc.want {
			r.t.Errorf("The server stores %q, want %d items", got, tc.want)
		}
	})
}

func TestAnApplyRestoresAZeroValueThatAnotherProcessDropped(t *testing.T) {
	type testCase struct{ part, own, foreign string }
	cases := map[string]testCase{
		"Zero":            {"spec", `{"color":"red","size":0}`, `{"color":"red"}`},
		"EmptyMap":        {"spec", `{"color":"red","settings":{}}`, `{"color":"red"}`},
		"StatusZero":      {"status", `{"counter":0,"phase":"Running"}`, `{"phase":"Running"}`},
		"StatusEmptyList": {"status", `{"items":[],"phase":"Running"}`, `{"phase":"Running"}`},
	}
	eachCase(t, cases, setup{}, func(r *rig, tc testCase) {
		apply := func(c client.Client, value string) {
			patch := applyPatch(r.manifest(harness.WidgetGVK, fmt.Sprintf(`%q:%s`, tc.part, value)))
			if tc.part == "status" {
				r.must(c.Status().Patch(r.ctx, r.read(), patch))
			} else {
				r.must(c.Patch(r.ctx, r.read(), patch))
			}
		}
		repeat(func() { apply(r.c, tc.own) })
		apply(client.WithFieldOwner(r.Client, fieldManager), tc.foreign)
		apply(r.c, tc.own)

		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(harness.WidgetGVK)
		r.must(r.Client.Get(r.ctx, r.key, stored))
		if got := toJSON(stored.Object[tc.part]); got != tc.own {
			r.t.Errorf("The server stores %s, want %s", got, tc.own)
		}
	})
}

func TestDriftBehindAStalledWatchIsRepairedAtTheRefresh(t *testing.T) {
	const refresh = time.Second
	eachCase(t, blindWrites, setup{refresh: refresh}, func(r *rig, write blindWrite) {
		r.settle(write)
		r.read()
		r.stall()
		write.drift(r)
		for range 10 {
			w := &widget{}
			r.must(r.c.Get(r.ctx, r.key, w))
			r.must(write.send(r.ctx, r.c, w))
			time.Sleep(refresh / 2)
		}
		r.expectRepaired(write)
	})
}

// After etcd is restored from a backup, watches are silent and reads show older resourceVersions.
// The test stalls the watch, and lowers the resourceVersions in what the server answers.
func TestAReadOfARestoredObjectVoidsTheCopy(t *testing.T) {
	resourceVersion := regexp.MustCompile(`"resourceVersion":"\d+"`)
	reads := map[string]func(*rig) error{
		"Get": func(r *rig) error { return r.mgr.GetAPIReader().Get(r.ctx, r.key, &widget{}) },
		"List": func(r *rig) error {
			return r.mgr.GetAPIReader().List(r.ctx, &harness.WidgetList{}, client.InNamespace(r.Namespace))
		},
	}
	lowerVersions := intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err != nil || req.Method != http.MethodGet || req.URL.Query().Has("watch") {
			return resp, err
		}
		defer resp.Body.Close() //nolint:errcheck // It is only read.
		body, err := io.ReadAll(resp.Body)
		isRestored := bytes.Contains(body, []byte(`"manager":"someone"`))
		if isRestored {
			body = resourceVersion.ReplaceAll(body, []byte(`"resourceVersion":"1"`))
		}
		lowered := *resp
		lowered.Body = io.NopCloser(bytes.NewReader(body))
		lowered.ContentLength = int64(len(body))
		return &lowered, err
	})
	s := setup{ways: []way{wrap, wrapConfig}, prepare: func(r *rig) { r.beneath = lowerVersions }}

	t.Parallel()
	for name, read := range reads {
		t.Run(name, func(t *testing.T) {
			eachCase(t, blindWrites, s, func(r *rig, write blindWrite) {
				r.settle(write)
				r.read()
				r.stall()
				write.drift(r)
				r.must(read(r))
				r.must(write.send(r.ctx, r.c, r.named()))
				r.expectRepaired(write)
			})
		})
	}
}

func TestWithoutAWatchAnOldReadHidesNoConflict(t *testing.T) {
	updates := map[string]blindWrite{
		"Status": writeOfCounter(updateStatus),
		"Object": writeOfSize(updateSize),
	}
	eachCase(t, updates, setup{noWatch: true}, func(r *rig, update blindWrite) {
		get := func() *widget {
			w := &widget{}
			r.must(r.c.Get(r.ctx, r.key, w))
			return w
		}
		repeat(func() { r.must(update.send(r.ctx, r.c, get())) })

		tries := 0
		r.must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			w := get()
			tries++
			if tries == 1 {
				update.drift(r)
				time.Sleep(3 * time.Second)
			}
			return update.send(r.ctx, r.c, w)
		}))
		if tries != 2 {
			r.t.Errorf("The update took %d tries, want a Conflict and a retry", tries)
		}
		r.expectRepaired(update)
	})
}
