package proxy_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/statusquo/statusquo/internal/adapter/transport"
)

const event = `{"type":"ADDED","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","uid":"1","resourceVersion":"7"}}}` + "\n"

// streamOf plays a watch that sends each text from the channel.
func streamOf(texts <-chan string, w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	for {
		w.(http.Flusher).Flush()
		select {
		case text := <-texts:
			fmt.Fprint(w, text)
		case <-req.Context().Done():
			return
		}
	}
}

// The server sends nothing more until the client has read what it sent last.
func TestStreamsAreNotDelayed(t *testing.T) {
	texts := make(chan string)
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) { streamOf(texts, w, req) })
	p := startProxy(t, upstream)
	body := bufio.NewReader(p.send(p.request(http.MethodGet, configMaps+"?watch=true", nil)).body)
	for range 3 {
		texts <- event
		if line, err := body.ReadString('\n'); line != event {
			t.Fatalf("read %q, %v", line, err)
		}
	}
}

// The client keeps the end of its body back until the server has the start.
func TestLargeBodiesAreNotBuffered(t *testing.T) {
	const size = 2 * transport.MaxBodyBytes
	started := make(chan struct{})
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		first, _ := io.CopyN(io.Discard, req.Body, 1)
		started <- struct{}{}
		rest, _ := io.Copy(io.Discard, req.Body)
		fmt.Fprint(w, first+rest)
	})
	p := startProxy(t, upstream)
	for length, early := range map[int64]int{size: 1 << 16, -1: transport.MaxBodyBytes + 1<<16} {
		body, writer := io.Pipe()
		go func() {
			_, _ = writer.Write(bytes.Repeat([]byte(" "), early))
			<-started
			_, err := writer.Write(bytes.Repeat([]byte(" "), size-early))
			writer.CloseWithError(err)
		}()
		req := p.request(http.MethodPut, configMaps+"/a", body)
		req.ContentLength = length
		if got := p.send(req).text(t); got != fmt.Sprint(size) {
			t.Errorf("with Content-Length %d, the server read %s bytes, want %d", length, got, size)
		}
	}
}

// The API server compresses large responses for clients that accept it, as most do.
func TestSkipsBehindCompression(t *testing.T) {
	const object = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","namespace":"shop","uid":"1","resourceVersion":"7"},"status":{"phase":"Running"}}`
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodGet || req.Header.Get("Accept-Encoding") != "gzip" {
			t.Errorf("the server got %s with %v", req.Method, req.Header)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, object)
		_ = compressed.Close()
	})
	p := startProxy(t, upstream)
	for _, req := range []*http.Request{
		p.request(http.MethodGet, "/api/v1/namespaces/shop/pods/a", nil),
		p.request(http.MethodPut, "/api/v1/namespaces/shop/pods/a/status", strings.NewReader(object)),
	} {
		req.Header.Set("Accept-Encoding", "gzip, deflate")
		if got := p.send(req).text(t); got != object {
			t.Errorf("%s returned %q", req.Method, got)
		}
	}
}

func TestDrainsOnSIGTERM(t *testing.T) {
	writing, finish := make(chan struct{}), make(chan struct{})
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			streamOf(nil, w, req)
			return
		}
		close(writing)
		<-finish
		w.WriteHeader(http.StatusCreated)
	})
	p := startProxy(t, upstream)
	var streams []response
	for _, path := range []string{configMaps + "?watch=True", "/api/v1/watch/pods", "/api/v1/namespaces/shop/pods/a/log?follow=true"} {
		streams = append(streams, p.send(p.request(http.MethodGet, path, nil)))
	}
	written := make(chan string)
	go func() {
		resp, err := p.trySend(p.request(http.MethodPost, configMaps, strings.NewReader("{}")))
		written <- fmt.Sprint(resp.code, err)
	}()
	<-writing

	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	for _, stream := range streams {
		stream.text(t) // It ends without an error, while the write is still in flight.
	}
	close(finish)
	wantText(t, <-written, "201 <nil>")
	wantText(t, p.succeed(), "configmaps create 1 0")
}
