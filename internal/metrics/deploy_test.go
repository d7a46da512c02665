package metrics

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/yaml"
)

func TestAlertsAndDashboardUseRealMetrics(t *testing.T) {
	descriptions := make(chan *prometheus.Desc, 100)
	Collector().Describe(descriptions)
	close(descriptions)
	var known string
	for description := range descriptions {
		known += description.String()
	}

	for _, path := range []string{"../../deploy/alerts.yaml", "../../deploy/dashboard.json"} {
		text, err := os.ReadFile(path)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &map[string]any{})
		}
		names := regexp.MustCompile(`statusquo_\w+`).FindAllString(string(text), -1)
		if err != nil || len(names) == 0 {
			t.Errorf("%s names %d metrics: %v", path, len(names), err)
		}
		for _, name := range names {
			// The proxy's own metrics are checked by its tests.
			if !strings.HasPrefix(name, "statusquo_proxy_") && !strings.Contains(known, `"`+name+`"`) {
				t.Errorf("%s uses %s, which is no metric", path, name)
			}
		}
	}
}
