package conformance_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// A part is the half of an object that a write is about.
type part string

const (
	spec   part = "spec"
	status part = "status"
)

// A write asks that one part of obj, which the controller has read, become value.
type write struct {
	*run
	obj    client.Object
	part   part
	value  fields
	dryRun bool
}

// A verb sends a write, and returns the value that the call filled in.
type verb func(write) (any, error)

// edited returns obj with the part replaced.
func (w write) edited() client.Object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w.obj.DeepCopyObject())
	w.must(err)
	content[string(w.part)] = w.value
	out := reflect.New(reflect.TypeOf(w.obj).Elem()).Interface().(client.Object)
	w.must(json.Unmarshal([]byte(w.encode(content)), out))
	return out
}

// intent returns the part alone, as an apply states it.
func (w write) intent() []byte {
	return []byte(w.encode(w.scenario.subject.object(w.key, fields{string(w.part): w.value})))
}

func (w write) writer() client.Client {
	if w.dryRun {
		return client.NewDryRunClient(w.client)
	}
	return w.client
}

func (w write) patch(obj client.Object, patch client.Patch, options client.PatchOptions) (any, error) {
	if w.part == status {
		return obj, w.writer().Status().Patch(w.ctx, obj, patch, &client.SubResourcePatchOptions{PatchOptions: options}, owner)
	}
	return obj, w.writer().Patch(w.ctx, obj, patch, &options, owner)
}

func (w write) rawPatch(patchType types.PatchType, body any) (any, error) {
	return w.patch(w.obj, client.RawPatch(patchType, []byte(w.encode(body))), client.PatchOptions{})
}

func (w write) apply(config runtime.ApplyConfiguration) (any, error) {
	w.must(json.Unmarshal(w.intent(), config))
	if w.part == status {
		return config, w.writer().Status().Apply(w.ctx, config, owner, client.ForceOwnership)
	}
	return config, w.writer().Apply(w.ctx, config, owner, client.ForceOwnership)
}

func update(w write) (any, error) {
	obj := w.edited()
	if w.part == status {
		return obj, w.writer().Status().Update(w.ctx, obj, owner)
	}
	return obj, w.writer().Update(w.ctx, obj, owner)
}

func mergeFrom(w write) (any, error) {
	return w.patch(w.edited(), client.MergeFrom(w.obj), client.PatchOptions{})
}

func lockedMergeFrom(w write) (any, error) {
	return w.patch(w.edited(), client.MergeFromWithOptions(w.obj, client.MergeFromWithOptimisticLock{}), client.PatchOptions{})
}

func mergePatch(w write) (any, error) {
	return w.rawPatch(types.MergePatchType, map[part]fields{w.part: w.value})
}

func strategicMergePatch(w write) (any, error) {
	return w.rawPatch(types.StrategicMergePatchType, map[part]fields{w.part: w.value})
}

func jsonPatch(w write) (any, error) {
	return w.rawPatch(types.JSONPatchType, []fields{{"op": "add", "path": "/" + w.part, "value": w.value}})
}

func testingJSONPatch(w write) (any, error) {
	return w.rawPatch(types.JSONPatchType, []fields{
		{"op": "test", "path": "/metadata/resourceVersion", "value": w.obj.GetResourceVersion()},
		{"op": "add", "path": "/" + w.part, "value": w.value},
	})
}

func applyUnstructured(w write) (any, error) {
	return w.apply(client.ApplyConfigurationFromUnstructured(w.scenario.subject.object(w.key, nil)))
}

func applyTyped(w write) (any, error) { return w.apply(w.scenario.subject.applyConfiguration()) }

func applyYAML(w write) (any, error) {
	body, err := yaml.JSONToYAML(w.intent())
	w.must(err)
	return w.patch(w.obj, client.RawPatch(types.ApplyPatchType, body), client.PatchOptions{Force: new(true)})
}

// verbs holds every way to write to a custom resource.
var verbs = map[string]verb{
	"Update": update, "MergeFrom": mergeFrom, "LockedMergeFrom": lockedMergeFrom, "MergePatch": mergePatch,
	"JSONPatch": jsonPatch, "TestingJSONPatch": testingJSONPatch,
	"Apply": applyUnstructured, "ApplyTyped": applyTyped, "ApplyYAML": applyYAML,
}

// verbScenarios returns, for each verb, the life of a spec, the life of a status, and a failure that repeats.
func verbScenarios(s *subject, verbs map[string]verb) map[string]scenario {
	scenarios := map[string]scenario{}
	for name, v := range verbs {
		for _, p := range []part{spec, status} {
			wipesDefaults := p == spec && s.hasDefaults
			// When this verb has nothing to change its patch holds only a resourceVersion, and such a touch is sent.
			isTouch := name == "LockedMergeFrom" && !wipesDefaults
			// A JSON patch may not be idempotent, so it is sent unless it leaves the copy as it is.
			changesTheCopy := strings.HasSuffix(name, "JSONPatch") && wipesDefaults
			scenarios[fmt.Sprintf("%s/%s", name, p)] = scenario{
				reason:  "Whatever happens to an object, a write has the effect and the result that it has without the library.",
				subject: s,
				steps:   func(r *run) { life(r, v, p, isTouch || changesTheCopy) },
			}
		}
		scenarios[name+"/noise"] = scenario{
			reason:  "Noise is not written, and a new cause is written at once.",
			subject: s, noisy: true,
			steps: func(r *run) { repeatedFailure(r, v) },
		}
	}
	return scenarios
}

func life(r *run, v verb, p part, repeatIsSent bool) {
	value := r.scenario.subject.spec
	if p == status {
		value = func(n int64) fields { return fields{"observedGeneration": n} }
	}
	send := func(what string, obj client.Object, n int64) {
		result, err := v(write{run: r, obj: obj, part: p, value: value(n)})
		r.returned(what, result, err)
	}
	pass := func(what string, n int64) {
		result, err := v(write{run: r, obj: r.read(r.empty()), part: p, value: value(n)})
		r.succeeded(what, result, err)
	}
	// Each hazard follows a repeat, which gives the library every reason to skip the next write.
	twice := func(what string, n int64) { r.prove(func() { pass(what, n) }) }

	twice("the first write", 1)
	repeat := func() { pass("a needless write", 1) }
	if repeatIsSent {
		r.sendsOneWrite(repeat)
	} else {
		r.needless(repeat)
	}

	old := r.read(r.empty())
	r.foreignWrite(fields{string(p): value(9)})
	r.catchUp()
	if len(r.cachedVersions) == 0 {
		r.read(r.empty()) // Without a cache, only a read can show the foreign write.
	}
	send("a write from an outdated copy", old, 1)
	twice("a repair of drift", 1)

	r.lagging(func() {
		send("a change that the cache does not see", r.readAtOnce(r.empty()), 2)
		send("a change back", r.readAtOnce(r.empty()), 1)
	})

	result, err := v(write{run: r, obj: r.read(r.empty()), part: p, value: value(3), dryRun: true})
	r.succeeded("a dry run", result, err)
	twice("the write that the dry run tried", 3)

	old = r.read(r.empty())
	r.must(r.env.Client.Delete(r.ctx, old))
	r.create(r.scenario.subject)
	pass("a write to a new object of the same name", 3)

	old = r.read(r.empty())
	r.must(r.client.Delete(r.ctx, old))
	send("a write to a deleted object", old, 3)
}

func repeatedFailure(r *run, v verb) {
	try := 0
	for _, cause := range []string{"AccessDenied", "QuotaExceeded", "AccessDenied"} {
		r.settles(func() {
			try++
			result, err := v(write{run: r, obj: r.read(r.empty()), part: status, value: failedStatus(cause, try)})
			r.succeeded(cause, result, err)
			var returned struct {
				Metadata struct{ ResourceVersion string }
			}
			r.must(json.Unmarshal([]byte(r.encode(result)), &returned))
			r.note("the caller holds the stored version", returned.Metadata.ResourceVersion == stored(r, r.empty()).GetResourceVersion())
		})
	}
}

// Each route costs seconds, so three take every verb: between them they are typed and
// unstructured, cached and uncached, and use both adapters. The rest take the common ones.
func TestEveryVerb(t *testing.T) {
	check(t, verbScenarios(widgets, verbs), typedCached, unstructuredUncached, dynamicInformer)
}

var commonVerbs = map[string]verb{"Update": update, "MergeFrom": mergeFrom, "Apply": applyUnstructured}

func TestCommonVerbs(t *testing.T) {
	check(t, verbScenarios(widgets, commonVerbs), typedUncached, unstructuredCached, configClient, clientForEachPass)
}

func TestTwoClientsOnOneObject(t *testing.T) {
	scenarios := verbScenarios(widgets, commonVerbs)
	// An apply is proven for one client at a time, and each client's noise voids the
	// other's proof. So these applies are all sent, which wastes requests and loses nothing.
	delete(scenarios, "Apply/noise")
	check(t, scenarios, mixed)
}
