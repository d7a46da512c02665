// Package auditlog finds the audit Events in a file, however a tool has wrapped them.
//
// One rule covers every export. An Event is a JSON object with the key auditID, and
// it may stand anywhere: among other text, inside other JSON, or quoted as a string
// of JSON or CSV. All else is passed over. GKE and Log Analytics rename an Event's
// fields, so their records are known by another key, and are mapped back.
//
// No error and no warning quotes the input, which may hold Secrets.
package auditlog

import (
	"errors"
	"fmt"
	"io"
)

// maxRecordSize is several times what the largest write takes, with both its
// bodies. Only the response to a list, or to a deletecollection, is longer.
const maxRecordSize = 16 << 20

// A Result says how much of a file could be read.
type Result struct {
	// Events counts those that were found.
	Events int
	// Damaged counts the records that are cut off or malformed. The first ends
	// on the line FirstDamaged.
	Damaged      int
	FirstDamaged int
	// TooLarge counts the records that are over the limit of size.
	TooLarge int
	// EndsEarly is set if the reader returned [io.ErrUnexpectedEOF], as gzip does
	// for a file that is cut off.
	EndsEarly bool
}

// Warnings returns a sentence for each sort of loss.
func (r Result) Warnings() []string {
	var warnings []string
	if r.Damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("Records that are cut off or malformed were left out: %d, the first at line %d.", r.Damaged, r.FirstDamaged))
	}
	if r.TooLarge > 0 {
		warnings = append(warnings, fmt.Sprintf("Records of over %d MiB, such as responses to large lists, were left out: %d.", maxRecordSize>>20, r.TooLarge))
	}
	if r.EndsEarly {
		warnings = append(warnings, "The compressed data is cut off.")
	}
	return warnings
}

// Read passes each Event in r, which is UTF-8, to observe. It holds one record in
// memory at a time, however long a line is. A damaged record costs only itself.
// The error is that of r, or the first of observe.
func Read(r io.Reader, observe func(*Event) error) (Result, error) {
	f := &file{observe: observe, line: 1}
	s := newScanner(f, 0)
	_, err := io.Copy(s, r)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		f.EndsEarly = true
	} else if err != nil {
		return f.Result, err
	}
	s.finish()
	return f.Result, f.err
}

// A file is what the scanners of one input share.
type file struct {
	Result
	observe func(*Event) error
	// err is the first error of observe.
	err error
	// line is the one that is being read.
	line int
}

func (f *file) addEvent(e *Event) {
	f.Events++
	if f.err == nil {
		f.err = f.observe(e)
	}
}

func (f *file) addDamaged() {
	if f.Damaged == 0 {
		f.FirstDamaged = f.line
	}
	f.Damaged++
}
