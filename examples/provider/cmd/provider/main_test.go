package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// useDummyAWS keeps the SDK away from the machine's own AWS settings and from instance metadata.
func useDummyAWS(t *testing.T, region string) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_REGION":                  region,
		"AWS_DEFAULT_REGION":          "",
		"AWS_PROFILE":                 "",
		"AWS_ACCESS_KEY_ID":           "dummy",
		"AWS_SECRET_ACCESS_KEY":       "dummy",
		"AWS_CONFIG_FILE":             absent,
		"AWS_SHARED_CREDENTIALS_FILE": absent,
		"AWS_EC2_METADATA_DISABLED":   "true",
	} {
		t.Setenv(name, value)
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	useDummyAWS(t, "")
	cases := map[string]struct {
		reason string
		in     settings
		want   string
	}{
		"Poll":     {"Without polling, drift goes unseen.", settings{maxReconcileRate: 1}, "-poll"},
		"Rate":     {"A rate of 0 would reconcile nothing.", settings{pollInterval: time.Second}, "-max-reconcile-rate"},
		"Endpoint": {"The SDK would fail only at its first call.", settings{pollInterval: time.Second, maxReconcileRate: 1, endpoint: "localhost:9000"}, "-s3-endpoint"},
		"Region":   {"The SDK would fail only at its first call.", settings{pollInterval: time.Second, maxReconcileRate: 1}, "AWS_REGION"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if err := run(t.Context(), tc.in); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("run() = %v, want an error that names %s\n%s", err, tc.want, tc.reason)
			}
		})
	}
}
