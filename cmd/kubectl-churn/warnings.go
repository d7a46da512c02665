package main

import (
	"sync"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// warnings collects sentences for a report, from any goroutine.
type warnings struct {
	mu        sync.Mutex
	sentences []string
}

func (w *warnings) add(sentence string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sentences = append(w.sentences, diagnose.Escape(sentence))
}

func (w *warnings) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]string{}, w.sentences...)
}
