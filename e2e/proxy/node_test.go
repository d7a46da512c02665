//go:build cluster

package proxy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterNodeOperator(t *testing.T) {
	node := program(t, "NODE_ASSETS", "bin/node")
	run := func(t *testing.T, env *harness.Env, kubeconfig string) *process {
		variables := []string{"KUBECONFIG=" + kubeconfig, "NODE_PATH=" + filepath.Join(os.Getenv("NODE_ASSETS"), "node_modules")}
		return start(t, command(t, variables, node, "testdata/widget_operator.cjs", env.Namespace))
	}

	t.Run("LoopsDirectly", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("a")
		run(t, env, env.Kubeconfig()).await(`(?:reconciled: AccessDenied\n){50}`)
	})

	t.Run("SettlesThroughTheProxy", func(t *testing.T) {
		env := server.New(t)
		widget := env.CreateWidget("a")
		p := startProxy(t, env.Kubeconfig(), "--verbose")
		operator := run(t, env, p.kubeconfig)
		awaitQuiet(t, operator, "reconciled: AccessDenied")
		must(t, env.Client.Patch(t.Context(), widget, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"size":11}}`))))
		awaitQuiet(t, operator, "reconciled: QuotaExceeded")
		if stored := env.GetWidget("a").Status.LastError; !strings.HasPrefix(stored, "QuotaExceeded") {
			t.Errorf("the stored error is %q, want QuotaExceeded", stored)
		}
	})
}
