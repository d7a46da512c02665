package transport

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"testing/iotest"

	"github.com/gobwas/ws"

	"github.com/statusquo/statusquo/internal/engine"
)

// A switchingServer answers a request for an upgrade with a connection that has these bytes.
type switchingServer struct {
	*script
	responseHeader http.Header
	frames         io.Reader
}

func (s switchingServer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !isUpgrade(req) {
		return s.script.RoundTrip(req)
	}
	conn := struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(s.frames), io.Discard}
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Header: s.responseHeader, Body: conn}, nil
}

func TestWhichWebSocketWatchCounts(t *testing.T) {
	frame := func(op ws.OpCode, isFinal bool, payload string) []byte {
		return ws.MustCompileFrame(ws.NewFrame(op, isFinal, []byte(payload)))
	}
	added := event("ADDED", widget("w", "1"))
	whole := frame(ws.OpText, true, added)
	cases := map[string]struct {
		reason     string
		frames     [][]byte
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
		"Compressed": {reason: "A frame may not be what it seems.", frames: [][]byte{whole}, extensions: "permessage-deflate"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			stream := bytes.Join(tc.frames, nil)
			header := http.Header{"Upgrade": {"websocket"}, "Sec-Websocket-Extensions": {tc.extensions}}
			s := newScript(t)
			s.client = s.config.wrap(switchingServer{s, header, iotest.HalfReader(bytes.NewReader(stream))}, s.store)
			s.header = http.Header{"Upgrade": {"websocket"}, "Sec-Websocket-Key": {"differs each time"}}
			conn, _ := s.do(http.MethodGet, widgets+"?watch=true", "", 0, nil)
			s.header = http.Header{}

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
			s.patch(phaseA)
			if reason := s.patch(phaseA); (reason == engine.Unchanged) != tc.want {
				t.Errorf("The reason is %s; want a skip: %t\n%s", reason, tc.want, tc.reason)
			}
		})
	}
}
