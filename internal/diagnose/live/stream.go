package live

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// The pause before a watch is resumed doubles while it brings nothing.
const (
	minPause = 50 * time.Millisecond
	maxPause = 2 * time.Second
)

// Depth says how much of a target a [Stream] reads.
type Depth int

const (
	// WhatMoves lists nothing. It watches metadata until an object of the kind
	// is modified, and from that event on in full. Objects at rest cost nothing,
	// but there is no version to compare an object's first change with.
	WhatMoves Depth = iota
	// Everything lists all objects first, and watches them in full.
	Everything
)

// A Stream is a watch that resumes. Unlike client-go's reflector it need not list
// every object first, and unlike its RetryWatcher it tells when the watch is down.
type Stream struct {
	// Populated is set if the target was seen to have an object.
	Populated bool
	// Gaps counts the times that the server had forgotten where the stream was,
	// so that changes may have been missed.
	Gaps int

	cluster *Cluster
	target  Target
	depth   Depth
	observe func(diagnose.Version)

	inFull bool
	// position is the resourceVersion to resume from, or "" if there is none.
	position string
	watcher  watch.Interface
}

// Open starts to watch a target, until ctx ends. The caller must call [Stream.Run].
func (c *Cluster) Open(ctx context.Context, target Target, depth Depth, observe func(diagnose.Version)) (*Stream, error) {
	s := &Stream{cluster: c, target: target, depth: depth, observe: observe, inFull: depth == Everything}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Run passes on versions until ctx ends. It returns an error if the watch was
// down by then, or was refused. The stream's fields may be read once it returns.
func (s *Stream) Run(ctx context.Context) error {
	var down error
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		if s.watcher != nil {
			position := s.position
			down = s.drain(ctx)
			if s.position != position {
				pause = minPause
			}
		}
		switch {
		case apierrors.IsResourceExpired(down) || apierrors.IsGone(down):
			s.position, down = "", nil
			s.Gaps++
		case apierrors.IsForbidden(down) || apierrors.IsNotFound(down):
			return down
		}
		select {
		case <-ctx.Done():
			return down
		case <-time.After(pause):
		}
		err := s.connect(ctx)
		if err != nil && ctx.Err() != nil {
			return down
		}
		down = err
	}
}

func (s *Stream) connect(ctx context.Context) error {
	if s.position == "" {
		if err := s.locate(ctx); err != nil {
			return err
		}
	}
	watcher, err := s.cluster.watch(ctx, s.target, s.position, s.inFull)
	if err == nil {
		s.watcher = watcher
	}
	return err
}

// locate finds the present position.
func (s *Stream) locate(ctx context.Context) (err error) {
	if s.depth == Everything {
		s.position, err = s.cluster.List(ctx, s.target, s.deliver)
		return err
	}
	var populated bool
	s.position, populated, err = s.cluster.peek(ctx, s.target)
	s.Populated = s.Populated || populated
	return err
}

// errCutShort is a watch that ended before it could have been meant to.
var errCutShort = errors.New("the server keeps closing the watch")

// drain reads the current watch to its end.
func (s *Stream) drain(ctx context.Context) error {
	defer func() {
		s.watcher.Stop()
		s.watcher = nil
	}()
	opened, position := time.Now(), s.position
	for event := range s.watcher.ResultChan() {
		if ctx.Err() != nil {
			return nil
		}
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		v, err := versionOf(s.target, event)
		if err != nil {
			return err
		}
		if v.Modified && !s.inFull {
			// The position stays, so the next watch starts with this very event.
			s.inFull = true
			return nil
		}
		s.position = v.ResourceVersion()
		if event.Type != watch.Bookmark {
			s.deliver(v)
		}
	}
	if ctx.Err() == nil && s.position == position && time.Since(opened) < minPause {
		return errCutShort
	}
	return nil
}

func (s *Stream) deliver(v diagnose.Version) {
	s.Populated = true
	s.observe(v)
}
