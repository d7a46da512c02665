package main

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/gobwas/ws"

	"github.com/statusquo/statusquo/internal/adapter/transport"
)

// readFrames lets the library's transport follow a watch that has switched to WebSocket, as fabric8's do.
func readFrames(resp *http.Response) {
	conn, isConn := resp.Body.(io.ReadWriteCloser)
	isWebSocket := strings.EqualFold(resp.Header.Get("Upgrade"), "websocket")
	// An extension, such as compression, changes what a frame holds.
	hasExtension := resp.Header.Get("Sec-WebSocket-Extensions") != ""
	if isConn && isWebSocket && !hasExtension {
		resp.Body = &webSocket{ReadWriteCloser: conn}
	}
}

// A webSocket passes on every byte of a connection as it came. On the way it gives the
// payload of text frames to a follower, since together those are a watch's events in JSON.
type webSocket struct {
	io.ReadWriteCloser
	// follower is nil if the library has no use for the watch.
	follower *transport.Follower

	// header holds the bytes of a frame's header that the client has yet to read.
	header bytes.Buffer
	frame  ws.Header
	// remaining is how much of that frame's payload is still to come.
	remaining int64
	// isFollowed is set from ShowEventsTo until the first frame that is not understood.
	isFollowed bool
}

var _ transport.FramedWatch = (*webSocket)(nil)

// ShowEventsTo implements [transport.FramedWatch].
func (s *webSocket) ShowEventsTo(follower *transport.Follower) {
	s.follower = follower
	s.isFollowed = true
}

func (s *webSocket) Read(p []byte) (int, error) {
	isBetweenFrames := s.header.Len() == 0 && s.remaining == 0
	if isBetweenFrames && s.isFollowed {
		if err := s.readHeader(); err != nil && s.header.Len() == 0 {
			return 0, err
		}
	}
	switch {
	case s.header.Len() > 0:
		return s.header.Read(p)
	case !s.isFollowed:
		return s.ReadWriteCloser.Read(p)
	default:
		return s.readPayload(p)
	}
}

func (s *webSocket) readHeader() (err error) {
	s.follower.Waiting()
	s.frame, err = ws.ReadHeader(io.TeeReader(s.ReadWriteCloser, &s.header))
	s.remaining = s.frame.Length
	// Any other frame closes the connection, or holds an event in protobuf.
	isKnown := s.isText() || s.frame.OpCode == ws.OpPing || s.frame.OpCode == ws.OpPong
	isPlain := !s.frame.Masked && s.frame.Rsv == 0
	if err != nil || !isKnown || !isPlain {
		s.lose()
		return err
	}
	s.received(nil)
	return nil
}

func (s *webSocket) readPayload(p []byte) (int, error) {
	s.follower.Waiting()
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
		s.follower.Received(nil)
		return
	}
	s.follower.Received(payload)
	// A message is one event, but the follower waits for the end of its line.
	endsMessage := s.frame.Fin && s.remaining == 0
	if endsMessage {
		s.follower.Received([]byte("\n"))
	}
}

func (s *webSocket) isText() bool {
	return s.frame.OpCode == ws.OpText || s.frame.OpCode == ws.OpContinuation
}

func (s *webSocket) lose() {
	s.isFollowed = false
	s.follower.End()
}

func (s *webSocket) Close() error {
	if s.follower != nil {
		s.follower.End()
	}
	return s.ReadWriteCloser.Close()
}
