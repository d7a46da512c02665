package harness_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestRequestsAreRecorded(t *testing.T) {
	env := harness.New(t)
	w := env.CreateWidget("a")
	c := env.NewClient()

	w.Status.Phase = "Running"
	if err := c.Status().Update(t.Context(), w); err != nil {
		t.Fatal(err)
	}
	w.Spec.Size = 1
	if err := c.Update(t.Context(), w); err != nil {
		t.Fatal(err)
	}
	var v2 harness.WidgetV2
	if err := c.Get(t.Context(), env.Key("a"), &v2); err != nil {
		t.Fatal(err)
	}

	if v2.Status.Phase != "Running" || v2.Spec.Size != 1 {
		t.Errorf("Version v2 shows %+v and %+v, want what v1 wrote", v2.Spec, v2.Status)
	}
	count := func(f harness.Filter) int { return env.Requests.Count(f, harness.Resource("widgets")) }
	if count(harness.Write) != 2 || count(harness.StatusWrite) != 1 || count(harness.Read) != 1 {
		t.Errorf("Recorded %v, want a status write, a write and a read", env.Requests.List())
	}
}

func TestManagerSeesOnlyItsNamespace(t *testing.T) {
	env := harness.New(t)
	harness.New(t).CreateWidget("foreign")
	env.CreateWidget("own")
	mgr := env.NewManager()
	env.Start(mgr)

	var list harness.WidgetList
	harness.Eventually(t, "the cache to fill", func() bool {
		return mgr.GetClient().List(t.Context(), &list) == nil && len(list.Items) > 0
	})
	if len(list.Items) != 1 || list.Items[0].Name != "own" {
		t.Errorf("The cache holds %v, want only the Widget named own", list.Items)
	}
}

func TestInstalledCRDIsMapped(t *testing.T) {
	env := harness.New(t)
	env.InstallCRDs(harness.WidgetCRDNamed("Gadget"))

	gadget := &unstructured.Unstructured{}
	gadget.SetGroupVersionKind(harness.WidgetGVK.GroupVersion().WithKind("Gadget"))
	gadget.SetNamespace(env.Namespace)
	gadget.SetName("a")
	if err := env.Client.Create(t.Context(), gadget); err != nil {
		t.Fatal(err)
	}
}
