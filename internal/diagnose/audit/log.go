package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxLineSize is several times what the largest write takes, with both its
// bodies. Only the response to a list, or to a deletecollection, is longer.
const maxLineSize = 16 << 20

// A Log is one audit log: an Event in JSON on each line.
type Log struct {
	name  string
	input *bufio.Reader
	warn  func(string)

	line   []byte
	number int
	// skipped counts the lines that were too long.
	skipped int
	// cutOff is set once a compressed stream has ended early.
	cutOff bool
}

// NewLog returns a Log that reads r. Its errors and warnings start with name.
func NewLog(name string, r io.Reader, warn func(string)) *Log {
	return &Log{name: name, input: bufio.NewReaderSize(r, 64<<10), warn: warn}
}

// Merge passes the events of all logs to observe, in the order of their times. So
// rotated files may be given in any order, as may those of several API servers.
// A last line that is cut off is a warning; any other bad line is an error.
func Merge(logs []*Log, observe func(*Event)) error {
	heads := make([]*Event, len(logs))
	for i, log := range logs {
		var err error
		if heads[i], err = log.next(); err != nil {
			return err
		}
	}
	begun := make([]bool, len(logs))
	open := 0 // The logs that have begun, and not yet ended.
	for {
		earliest := -1
		for i, e := range heads {
			if e != nil && (earliest < 0 || e.time().Before(heads[earliest].time())) {
				earliest = i
			}
		}
		if earliest < 0 {
			return nil
		}
		if !begun[earliest] {
			begun[earliest], heads[earliest].followsGap = true, open == 0
			open++
		}
		observe(heads[earliest])
		var err error
		if heads[earliest], err = logs[earliest].next(); err != nil {
			return err
		}
		if heads[earliest] == nil {
			open--
		}
	}
}

// next returns the next event, or nil at the end.
func (l *Log) next() (*Event, error) {
	if err := l.readLine(); errors.Is(err, io.EOF) {
		l.warnAtEnd()
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: line %d: %w", l.name, l.number, err)
	}

	number := l.number
	var event Event
	// The decoder's own error is not passed on: it quotes the line.
	if err := decoder.Unmarshal(l.line, &event); err == nil && event.isAuditEvent() && event.AuditID != "" {
		return &event, nil
	}
	problem := "this is not an Event of audit.k8s.io/v1 with an auditID"
	if err := json.NewDecoder(bytes.NewReader(l.line)).Decode(new(json.RawMessage)); errors.Is(err, io.ErrUnexpectedEOF) {
		if errors.Is(l.readLine(), io.EOF) {
			l.warn(fmt.Sprintf("%s: the last line, %d, is cut off and was left out.", l.name, number))
			l.cutOff = false // One warning says it.
			l.warnAtEnd()
			return nil, nil
		}
		problem = "the JSON is incomplete; each Event must be on one line, as jq -c prints it"
	} else if !json.Valid(l.line) {
		problem = "this is not valid JSON"
	}
	return nil, fmt.Errorf("%s: line %d: %s", l.name, number, problem)
}

func (l *Log) warnAtEnd() {
	if l.cutOff {
		l.warn(fmt.Sprintf("%s: the compressed data is cut off at line %d.", l.name, l.number))
	}
	if l.skipped > 0 {
		l.warn(fmt.Sprintf("%s: lines of over %d MiB, such as responses to large lists, were left out: %d.", l.name, maxLineSize>>20, l.skipped))
	}
}

// readLine reads the next line that is neither blank nor too long into l.line.
func (l *Log) readLine() error {
	for {
		l.number++
		l.line = l.line[:0]
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			if part, err = l.input.ReadSlice('\n'); len(l.line) <= maxLineSize {
				l.line = append(l.line, part...)
			}
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			l.cutOff, err = true, io.EOF
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(l.line) > maxLineSize:
			l.skipped++
		case len(bytes.TrimSpace(l.line)) > 0:
			l.line = bytes.TrimRight(l.line, "\r\n")
			return nil
		}
		if err != nil {
			return err
		}
	}
}
