package main

import (
	"context"
	"io"
	"net/http"
	"regexp"

	"k8s.io/apimachinery/pkg/runtime"
)

// isStream is true for a watch and for a log that is followed. Neither ends by itself.
func isStream(req *http.Request) bool {
	isFollowedLog := req.Method == http.MethodGet && isSet(req, "follow")
	return isFollowedLog || isWatch(req)
}

func isWatch(req *http.Request) bool {
	return req.Method == http.MethodGet && (isSet(req, "watch") || watchPath.MatchString(req.URL.Path))
}

// watchPath is the older way to ask for a watch. The server's address may have a path of its own.
var watchPath = regexp.MustCompile(`/(api|apis/[^/]+)/v[0-9][^/]*/watch/`)

func isSet(req *http.Request, name string) (set bool) {
	values := req.URL.Query()[name]
	_ = runtime.Convert_Slice_string_To_bool(&values, &set, nil) // It is the server's reading, and cannot fail.
	return set
}

// serveStream passes on a stream until either side ends it, or the proxy stops.
func (p *proxy) serveStream(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(p.serving, cancel)()

	forwarder := p.forwarder
	forwarder.ModifyResponse = func(resp *http.Response) error {
		resp.Body = &streamBody{ReadCloser: resp.Body, serving: p.serving, isWatch: isWatch(req), isHTTP1: req.ProtoMajor == 1}
		return nil
	}
	forwarder.ServeHTTP(w, req.WithContext(ctx))
}

// A streamBody decides how a stream that breaks off looks to the caller: as one that has timed
// out, which every client resumes, or as a dropped connection.
type streamBody struct {
	io.ReadCloser
	serving context.Context
	isWatch bool
	// isHTTP1 is the caller's protocol.
	isHTTP1 bool
	// isMidLine is set if what has been read so far does not end in a newline.
	isMidLine bool
}

func (b *streamBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.isMidLine = p[n-1] != '\n'
	}
	if err != nil && b.mayEndCleanly() {
		err = io.EOF
	}
	return n, err
}

func (b *streamBody) mayEndCleanly() bool {
	// Some clients would parse half an event, and crash. Over HTTP/2 there is no connection
	// to drop, and client-go lists again after a stream that is reset.
	if b.isMidLine && b.isHTTP1 {
		return false
	}
	// A log that the server has cut short must not look complete.
	return b.isWatch || b.serving.Err() != nil
}
