package main

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/gobwas/ws"
)

const (
	storedWidget = `{"apiVersion":"example.com/v1","kind":"Widget",` +
		`"metadata":{"namespace":"ns","name":"w","uid":"u","resourceVersion":"1"},"status":{"phase":"A"}}`
	added = `{"type":"ADDED","object":` + storedWidget + "}\n"
)

// A switchingServer answers a request for an upgrade with a connection that has its frames,
// and any other request with the Widget. It is reached through the library and an upstream.
type switchingServer struct {
	frames     io.Reader
	extensions string
	patches    int

	client http.RoundTripper
	url    string
}

// switchingServers gives each a host of its own, since the library's memory is one for the process.
var switchingServers atomic.Int64

func newSwitchingServer(frames io.Reader, extensions string) *switchingServer {
	s := &switchingServer{frames: frames, extensions: extensions}
	s.url = fmt.Sprintf("https://cluster-%d/apis/example.com/v1/namespaces/ns/widgets", switchingServers.Add(1))
	s.client = withLibrary(&upstream{preferred: s, http1: s}, &options{}, slog.New(slog.DiscardHandler))
	return s
}

func (s *switchingServer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !isUpgrade(req) {
		s.patches++
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(storedWidget))}, nil
	}
	conn := struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(s.frames), io.Discard}
	header := http.Header{"Upgrade": {"websocket"}, "Sec-Websocket-Extensions": {s.extensions}}
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Header: header, Body: conn}, nil
}

func (s *switchingServer) do(t *testing.T, method, path, body string, header http.Header) io.ReadCloser {
	req, _ := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	req.Header = header
	resp, err := s.client.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	return resp.Body
}

func (s *switchingServer) watch(t *testing.T, path string) io.ReadCloser {
	return s.do(t, http.MethodGet, path+"?watch=true", "", http.Header{"Upgrade": {"websocket"}, "Sec-Websocket-Key": {"differs each time"}})
}

// patch sends one that changes nothing, and reports whether it was skipped.
func (s *switchingServer) patch(t *testing.T) (skipped bool) {
	before := s.patches
	s.do(t, http.MethodPatch, "/w/status", `{"status":{"phase":"A"}}`, http.Header{"Content-Type": {"application/merge-patch+json"}})
	return s.patches == before
}

func frame(op ws.OpCode, isFinal bool, payload string) []byte {
	return ws.MustCompileFrame(ws.NewFrame(op, isFinal, []byte(payload)))
}

func TestWhichWebSocketWatchCounts(t *testing.T) {
	whole := frame(ws.OpText, true, added)
	cases := map[string]struct {
		reason     string
		frames     [][]byte
		path       string
		extensions string
		isClosed   bool
		want       bool
	}{
		"Text": {reason: "It has delivered the object.", frames: [][]byte{whole}, want: true},
		"Fragments": {reason: "A ping or an empty frame may come between the parts of a message.", want: true, frames: [][]byte{
			frame(ws.OpText, false, added[:20]), frame(ws.OpPing, true, "}"), frame(ws.OpContinuation, false, ""), frame(ws.OpContinuation, true, added[20:]),
		}},
		"NoNewline":  {reason: "The message's end is the event's.", frames: [][]byte{frame(ws.OpText, true, added[:len(added)-1])}, want: true},
		"CloseFrame": {reason: "The server has ended it.", frames: [][]byte{whole, frame(ws.OpClose, true, "\x03\xe8")}},
		"Closed":     {reason: "The client has ended it.", frames: [][]byte{whole}, isClosed: true},
		"Binary":     {reason: "An event in it would be missed.", frames: [][]byte{whole, frame(ws.OpBinary, true, "k8s\x00"), whole}},
		"NotAnEvent": {reason: "It cannot be followed.", frames: [][]byte{whole, frame(ws.OpText, true, "hello")}},
		"BadLength":  {reason: "It cannot be followed.", frames: [][]byte{whole, bytes.Repeat([]byte{0x81, 0x7f, 0xff}, 9)}},
		"OneObject":  {reason: "The library follows only watches of a collection.", frames: [][]byte{whole}, path: "/w"},
		"Compressed": {reason: "A frame may not be what it seems.", frames: [][]byte{whole}, extensions: "permessage-deflate"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			stream := bytes.Join(tc.frames, nil)
			s := newSwitchingServer(iotest.HalfReader(bytes.NewReader(stream)), tc.extensions)
			conn := s.watch(t, tc.path)

			got := make([]byte, len(stream))
			if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, stream) {
				t.Fatalf("The client read %q, %v; want %q", got, err, stream)
			}
			if _, isWritable := conn.(io.Writer); !isWritable {
				t.Error("The client cannot write to the connection")
			}
			if tc.isClosed {
				_ = conn.Close()
			}
			s.patch(t)
			if skipped := s.patch(t); skipped != tc.want {
				t.Errorf("The patch is skipped: %t, want %t\n%s", skipped, tc.want, tc.reason)
			}
		})
	}
}

// FuzzWebSocket checks that the client gets the server's bytes, whatever they are.
func FuzzWebSocket(f *testing.F) {
	f.Add(frame(ws.OpText, true, added))
	f.Add(append(frame(ws.OpText, false, "{"), frame(ws.OpPing, true, "")...))
	f.Add([]byte{0x81, 0x7f, 0xff})
	f.Fuzz(func(t *testing.T, stream []byte) {
		conn := newSwitchingServer(iotest.HalfReader(bytes.NewReader(stream)), "").watch(t, "")
		if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, stream) {
			t.Errorf("The client read %q, %v", got, err)
		}
	})
}
