package hour

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A bridge carries requests from a synctest bubble to a real server. Its channels are made
// outside the bubble, so the virtual clock stands still while a request is under way.
type bridge struct {
	mu       sync.Mutex
	requests chan *http.Request
	answers  chan answer
}

type answer struct {
	code int
	body []byte
	err  error
}

// startBridge must be called outside the bubble. The bridge ends with ctx.
func startBridge(ctx context.Context, server http.RoundTripper) *bridge {
	b := &bridge{requests: make(chan *http.Request), answers: make(chan answer)}
	context.AfterFunc(ctx, func() { close(b.requests) })
	go func() {
		for req := range b.requests {
			b.answers <- ask(server, req)
		}
	}()
	return b
}

func ask(server http.RoundTripper, req *http.Request) answer {
	resp, err := server.RoundTrip(req)
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close() //nolint:errcheck // It is only read.
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, body, err}
}

func (b *bridge) carry(req *http.Request, body []byte) answer {
	// The request's own context belongs to the bubble.
	outside, err := http.NewRequest(req.Method, req.URL.String(), bytes.NewReader(body))
	if err != nil {
		return answer{err: err}
	}
	outside.Header = req.Header.Clone()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests <- outside
	return <-b.answers
}

// A connection is the transport of one manager, which watches one object. A real watch would
// keep the clock from moving, so the connection makes the events from the responses to writes.
// It also takes Events, which the embedded server does not serve.
type connection struct {
	bridge *bridge
	events chan []byte

	mu      sync.Mutex
	version string
	costs   costs
}

type costs struct{ statusWrites, events int }

func (c *connection) spent() costs {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.costs
}

func (c *connection) RoundTrip(req *http.Request) (*http.Response, error) {
	respond := func(code int, contentType string, body io.ReadCloser) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {contentType}}, Body: body, Request: req}, nil
	}
	const asJSON = "application/json"
	switch query := req.URL.Query(); {
	case query.Has("sendInitialEvents"):
		// The informer falls back on a list.
		return respond(http.StatusBadRequest, asJSON, http.NoBody)
	case query.Has("watch"):
		return respond(http.StatusOK, asJSON, c.watch(req.Context()))
	}

	var body []byte
	if req.Body != nil {
		var err error
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if strings.Contains(req.URL.Path, "/events") {
		if req.Method != http.MethodPost {
			return respond(http.StatusOK, asJSON, io.NopCloser(strings.NewReader(`{}`)))
		}
		c.costs.events++
		return respond(http.StatusCreated, req.Header.Get("Content-Type"), io.NopCloser(bytes.NewReader(body)))
	}
	if strings.HasSuffix(req.URL.Path, "/status") {
		c.costs.statusWrites++
	}
	a := c.bridge.carry(req, body)
	if a.err == nil && a.code == http.StatusOK && req.Method != http.MethodGet {
		a.err = c.announce(a.body)
	}
	if a.err != nil {
		return nil, a.err
	}
	return respond(a.code, asJSON, io.NopCloser(bytes.NewReader(a.body)))
}

// announce queues a watch event, if the write has changed the object.
func (c *connection) announce(object []byte) error {
	var written metav1.PartialObjectMetadata
	if err := json.Unmarshal(object, &written); err != nil {
		return err
	}
	if written.ResourceVersion != c.version {
		c.version = written.ResourceVersion
		c.events <- fmt.Appendf(nil, `{"type":"MODIFIED","object":%s}`+"\n", bytes.TrimSpace(object))
	}
	return nil
}

func (c *connection) watch(ctx context.Context) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		for {
			select {
			case event := <-c.events:
				_, _ = writer.Write(event) // This fails only once the watch is closed.
			case <-ctx.Done():
				writer.CloseWithError(ctx.Err())
				return
			}
		}
	}()
	return reader
}
