package transport

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
)

func TestIncompleteObjectsShareABudget(t *testing.T) {
	megabyte := make([]byte, 1_000_000)
	var taps []*tap
	open := func() bool {
		incomplete := &tap{consume: func([]byte) (int, bool) { return 0, true }}
		taps = append(taps, incomplete)
		t.Cleanup(incomplete.release)
		return incomplete.write(megabyte)
	}
	followed := 0
	for range 100 {
		if open() {
			followed++
		}
	}
	if followed < 16 || followed > 32 {
		t.Errorf("%d streams are followed, want those that fit in 32 MB", followed)
	}
	small := &tap{consume: func([]byte) (int, bool) { return 0, true }}
	if !small.write(megabyte[:1000]) {
		t.Error("A small object is not followed while large ones fill the budget")
	}
	taps[0].release()
	if !open() {
		t.Error("The memory of a stream that has ended does not come back")
	}
}

func TestACancelledWatchLeavesTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := largeBuffers.Load()
		s := newScript(t)
		ctx, cancel := context.WithCancel(s.ctx)
		s.ctx = ctx
		large := event("ADDED", paddedWidget(500_000))
		body, _ := s.do(http.MethodGet, widgets+"?watch=true", "", http.StatusOK, strings.NewReader(large))
		if _, err := io.CopyN(io.Discard, body, int64(len(large)/2)); err != nil {
			t.Fatal(err)
		}
		cancel()
		synctest.Wait()
		if kept := largeBuffers.Load() - before; kept != 0 {
			t.Errorf("%d bytes still count, though nobody may ever read or close the watch", kept)
		}
	})
}
