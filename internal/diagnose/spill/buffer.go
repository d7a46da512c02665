// Package spill holds and sorts more data than fits in memory, by way of temporary files.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// bufferSize is how much a [Buffer] keeps in memory. Less than that never reaches the disk.
const bufferSize = 4 << 20

// A Buffer keeps all that is written to it. The zero value is empty. It must be closed.
type Buffer struct {
	// file holds the first flushed bytes, and recent the rest.
	file    *os.File
	flushed int64
	recent  []byte
}

// Len returns how many bytes have been written.
func (b *Buffer) Len() int64 { return b.flushed + int64(len(b.recent)) }

// Write appends p.
func (b *Buffer) Write(p []byte) (int, error) {
	if len(b.recent)+len(p) > bufferSize {
		if err := b.flush(); err != nil {
			return 0, fmt.Errorf("a large log is sorted in temporary files; set TMPDIR (TMP on Windows) to a directory with room: %w", err)
		}
	}
	b.recent = append(b.recent, p...)
	return len(p), nil
}

func (b *Buffer) flush() error {
	if b.file == nil {
		file, err := os.CreateTemp("", "kubectl-churn-")
		if err != nil {
			return err
		}
		// The data may hold Secrets, so the file should not outlive even a killed
		// process. Windows refuses this, and there Close removes it.
		_ = os.Remove(file.Name())
		b.file = file
	}
	if _, err := b.file.WriteAt(b.recent, b.flushed); err != nil {
		return err
	}
	b.flushed = b.Len()
	b.recent = b.recent[:0]
	return nil
}

// ReadAt implements [io.ReaderAt].
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	fromFile := 0
	if offset < b.flushed {
		var err error
		fromFile, err = b.file.ReadAt(p[:min(int64(len(p)), b.flushed-offset)], offset)
		if err != nil || fromFile == len(p) {
			return fromFile, err
		}
		offset = b.flushed
	}
	fromMemory, err := bytes.NewReader(b.recent).ReadAt(p[fromFile:], offset-b.flushed)
	return fromFile + fromMemory, err
}

var _ io.ReaderAt = (*Buffer)(nil)

// Close empties b, and removes its file.
func (b *Buffer) Close() error {
	file := b.file
	*b = Buffer{}
	if file == nil {
		return nil
	}
	closeErr := file.Close()
	if err := os.Remove(file.Name()); !errors.Is(err, os.ErrNotExist) {
		return errors.Join(closeErr, err)
	}
	return closeErr
}
