package realerrors

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/statusquo/statusquo/cleanerr"
)

const tries = 4

// checkNoisy checks that the errors of fail differ as they come and agree once cleaned, and that those of others do
// not agree with them. It returns one of fail's, cleaned.
func checkNoisy(t *testing.T, fail func() error, others ...func() error) error {
	t.Helper()
	raw, cleaned := check(t, fail, others)
	if len(raw) == 1 {
		t.Errorf("the errors hold no noise, so the test proves nothing: %v", raw)
	}
	return cleaned
}

// checkStable is checkNoisy for errors that hold no noise, and so must stay as they are.
func checkStable(t *testing.T, fail func() error, others ...func() error) {
	t.Helper()
	if raw, cleaned := check(t, fail, others); len(raw) != 1 || !raw[cleaned.Error()] {
		t.Errorf("cleaned to %q, want it as it came: %v", cleaned, raw)
	}
}

func check(t *testing.T, fail func() error, others []func() error) (raw map[string]bool, cleaned error) {
	t.Helper()
	mustFail := func(f func() error) error {
		t.Helper()
		err := f()
		if err == nil {
			t.Fatal("the call did not fail")
		}
		return err
	}
	raw = map[string]bool{}
	for range tries {
		err := mustFail(fail)
		raw[err.Error()] = true
		next := cleanerr.Clean(err)
		if !errors.Is(next, err) {
			t.Errorf("the cleaned error does not wrap %q", err)
		}
		if cleaned != nil && next.Error() != cleaned.Error() {
			t.Errorf("noise is left:\n%s\n%s", cleaned, next)
		}
		cleaned = next
	}
	for _, other := range others {
		if err := mustFail(other); cleanerr.Equal(err.Error(), cleaned.Error()) {
			t.Errorf("a cause is lost:\n%s\n%s", cleaned, err)
		}
	}
	t.Logf("cleaned: %s", cleaned)
	return raw, cleaned
}

// serve starts a server on loopback for the length of the test.
func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // It never fails.
	return b
}
