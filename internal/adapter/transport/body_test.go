package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestARequestBodyThatStallsEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t)
		client := s.config.wrap(roundTripFunc(func(req *http.Request) (*http.Response, error) {
			<-req.Context().Done()
			_ = req.Body.Close()
			return nil, req.Context().Err()
		}), s.store)
		ctx, cancel := context.WithTimeout(t.Context(), patience/10)
		defer cancel()
		body, _ := io.Pipe()
		req, _ := http.NewRequestWithContext(ctx, http.MethodPut, widgets+"/w", body)
		start := time.Now()
		_, err := client.RoundTrip(req) //nolint:bodyclose // There is no response.
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != patience/10 {
			t.Errorf("After %s the error is %v", time.Since(start), err)
		}
	})
}

func TestAResponseThatDoesNotEndIsPassedOnAsItComes(t *testing.T) {
	cases := map[string]struct {
		method, path string
		wantWait     time.Duration
	}{
		"Get":   {http.MethodGet, "/w", 0},
		"List":  {http.MethodGet, "", 0},
		"Write": {http.MethodPatch, "/w/status", patience},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				parts := []string{`{"progress":`, `1}`, `{"progress":2}`}
				response, server := io.Pipe()
				start := time.Now()
				go func() {
					for _, part := range parts {
						_, _ = io.WriteString(server, part)
						time.Sleep(time.Hour)
					}
					_ = server.Close()
				}()
				body, _ := newScript(t).do(tc.method, widgets+tc.path, phaseA, http.StatusOK, response)
				first := make([]byte, 100)
				n, _ := body.Read(first)
				if waited := time.Since(start); waited != tc.wantWait {
					t.Errorf("The first part came after %s, want %s", waited, tc.wantWait)
				}
				rest, err := io.ReadAll(body)
				if got := string(first[:n]) + string(rest); got != strings.Join(parts, "") || err != nil {
					t.Errorf("The client read %q, %v", got, err)
				}
			})
		})
	}
}

func TestARequestCanBeSentAgain(t *testing.T) {
	bodies := map[string]io.Reader{"InMemory": strings.NewReader(phaseA), "Streamed": io.MultiReader(strings.NewReader(phaseA))}
	for name, body := range bodies {
		s := newScript(t)
		s.code = http.StatusOK
		s.response = strings.NewReader(widget("w", "1"))
		var again []byte
		s.beneath = func(req *http.Request) {
			if req.GetBody != nil {
				replay, _ := req.GetBody()
				again, _ = io.ReadAll(replay)
			}
		}
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPatch, widgets+"/w/status", body)
		resp, err := s.client.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		_ = resp.Body.Close()
		if s.received != phaseA || string(again) != phaseA {
			t.Errorf("%s: the server got %q, and would get %q after a GOAWAY", name, s.received, again)
		}
	}
}
