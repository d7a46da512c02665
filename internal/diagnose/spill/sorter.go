package spill

import (
	"encoding/gob"
	"errors"
	"io"
	"slices"
)

// runSize is how many bytes of values a [Sorter] sorts in memory at a time.
const runSize = 12 << 20

// A Sorter sorts any number of values, which package gob must be able to encode.
// It must be closed.
type Sorter[T any] struct {
	compare func(a, b *T) int

	// unsorted holds the latest values, which take size bytes.
	unsorted []*T
	size     int
	// runs are the stretches of stored that hold the earlier values, each in order.
	runs   []*io.SectionReader
	stored Buffer
}

// NewSorter returns an empty Sorter.
func NewSorter[T any](compare func(a, b *T) int) *Sorter[T] {
	return &Sorter[T]{compare: compare}
}

// Add takes a value that needs about size bytes of memory.
func (s *Sorter[T]) Add(value *T, size int) error {
	s.unsorted = append(s.unsorted, value)
	s.size += size
	if s.size < runSize {
		return nil
	}
	return s.storeRun()
}

func (s *Sorter[T]) storeRun() error {
	slices.SortFunc(s.unsorted, s.compare)
	start := s.stored.Len()
	encoder := gob.NewEncoder(&s.stored)
	for _, value := range s.unsorted {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	s.runs = append(s.runs, io.NewSectionReader(&s.stored, start, s.stored.Len()-start))
	s.unsorted = nil
	s.size = 0
	return nil
}

// A cursor is the next value of one run.
type cursor[T any] struct {
	value *T
	rest  *gob.Decoder
}

// Drain passes all values to visit, in order, and stops at its first error. It can be called once.
func (s *Sorter[T]) Drain(visit func(*T) error) error {
	if err := s.storeRun(); err != nil {
		return err
	}
	// cursors are sorted with the least value last, where it is cheapest to take.
	var cursors []cursor[T]
	advance := func(run *gob.Decoder) error {
		next := cursor[T]{value: new(T), rest: run}
		if err := run.Decode(next.value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		i, _ := slices.BinarySearchFunc(cursors, next, func(a, b cursor[T]) int { return s.compare(b.value, a.value) })
		cursors = slices.Insert(cursors, i, next)
		return nil
	}
	for _, run := range s.runs {
		if err := advance(gob.NewDecoder(run)); err != nil {
			return err
		}
	}
	for len(cursors) > 0 {
		least := cursors[len(cursors)-1]
		cursors = cursors[:len(cursors)-1]
		if err := visit(least.value); err != nil {
			return err
		}
		if err := advance(least.rest); err != nil {
			return err
		}
	}
	return nil
}

// Close frees all that s holds.
func (s *Sorter[T]) Close() error {
	s.unsorted = nil
	s.runs = nil
	return s.stored.Close()
}
