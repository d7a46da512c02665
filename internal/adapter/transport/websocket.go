package transport

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/gobwas/ws"
)

// followWebSocket makes a watch that has switched protocols, as fabric8's do, count as open.
func (x *exchange) followWebSocket(resp *http.Response) {
	conn, isConn := resp.Body.(io.ReadWriteCloser)
	isWebSocket := strings.EqualFold(resp.Header.Get("Upgrade"), "websocket")
	// An extension, such as compression, changes what a frame holds.
	if isConn && isWebSocket && resp.Header.Get("Sec-WebSocket-Extensions") == "" {
		resp.Body = &webSocket{ReadWriteCloser: conn, follower: x.newFollower(jsonFormat{})}
	}
}

// A webSocket passes on every byte of a connection as it came. On the way it gives the
// payload of text frames to a follower, since together those are a watch's events in JSON.
type webSocket struct {
	io.ReadWriteCloser
	follower *follower

	// header holds the bytes of a frame's header that the client has yet to read.
	header bytes.Buffer
	frame  ws.Header
	// remaining is how much of that frame's payload is still to come.
	remaining int64
	// isLost is set once the frames are no longer followed.
	isLost bool
}

func (s *webSocket) Read(p []byte) (int, error) {
	isBetweenFrames := s.header.Len() == 0 && s.remaining == 0
	if isBetweenFrames && !s.isLost {
		if err := s.readHeader(); err != nil && s.header.Len() == 0 {
			return 0, err
		}
	}
	switch {
	case s.header.Len() > 0:
		return s.header.Read(p)
	case s.isLost:
		return s.ReadWriteCloser.Read(p)
	default:
		return s.readPayload(p)
	}
}

func (s *webSocket) readHeader() (err error) {
	s.follower.waiting()
	s.frame, err = ws.ReadHeader(io.TeeReader(s.ReadWriteCloser, &s.header))
	s.remaining = s.frame.Length
	// Any other frame closes the connection, or holds an event in protobuf.
	isKnown := s.isText() || s.frame.OpCode == ws.OpPing || s.frame.OpCode == ws.OpPong
	if err != nil || !isKnown || s.frame.Masked || s.frame.Rsv != 0 {
		s.lose()
		return err
	}
	s.received(nil)
	return nil
}

func (s *webSocket) readPayload(p []byte) (int, error) {
	s.follower.waiting()
	n, err := io.LimitReader(s.ReadWriteCloser, s.remaining).Read(p)
	s.remaining -= int64(n)
	s.received(p[:n])
	if err != nil {
		s.lose()
	}
	return n, err
}

// received takes the next bytes of the current frame's payload.
func (s *webSocket) received(payload []byte) {
	if !s.isText() {
		s.follower.received(nil)
		return
	}
	s.follower.received(payload)
	// A message is one event, but the follower waits for the end of its line.
	endsMessage := s.frame.Fin && s.remaining == 0
	if endsMessage && len(s.follower.tap.pending) > 0 {
		s.follower.received([]byte("\n"))
	}
}

func (s *webSocket) isText() bool {
	return s.frame.OpCode == ws.OpText || s.frame.OpCode == ws.OpContinuation
}

func (s *webSocket) lose() {
	s.isLost = true
	s.follower.end()
}

func (s *webSocket) Close() error {
	s.follower.end()
	return s.ReadWriteCloser.Close()
}
