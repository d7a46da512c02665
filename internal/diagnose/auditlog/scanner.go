package auditlog

import (
	"bytes"
	"encoding/json"
	"errors"
)

// maxNesting bounds how often text is searched again, as a string within a string is.
const maxNesting = 6

// A scanner finds the records in the text that is written to it. It follows only
// quotes, braces and line ends, so it needs no valid JSON around a record. Whether
// a record itself is valid is for its decoder to say.
//
// All positions count from the start of the input.
type scanner struct {
	file    *file
	nesting int

	// held is the input from the position heldFrom on.
	held     []byte
	heldFrom int64

	// depth counts the open objects. open has the positions of the innermost ones:
	// those that may yet turn out to be a record.
	depth int
	open  []int64

	line   line
	quote  quote
	record *record
	table  *table
}

// A line is the one that is being scanned.
type line struct {
	start int64
	// depth is the scanner's at the start.
	depth int
	// lacksStart is set if the line closes an object that nothing opened.
	lacksStart bool
}

// A record is an open object that has shown the key of one of the [decoders].
type record struct {
	start  int64
	depth  int
	decode decoder
	// onOneLine is set if the record is not indented, so that the end of the line cuts it off.
	onOneLine bool
	// isGarbled is set if such a record has seemed to close, but is no JSON. Its quotes may be
	// out of step, so it is taken to run to the end of the line.
	isGarbled bool
}

// A table is an open object whose rows are records, though they are arrays.
type table struct {
	depth  int
	decode decoder
}

func newScanner(f *file, nesting int) *scanner {
	return &scanner{file: f, nesting: nesting}
}

// Write scans the next part of the input.
func (s *scanner) Write(part []byte) (int, error) {
	start := s.end()
	s.held = append(s.held, part...)
	for i, c := range part {
		at := start + int64(i)
		if s.quote.isOpen() {
			if s.quote.takes(c) {
				continue
			}
			s.endString(at)
		}
		s.step(c, at)
	}
	s.makeRoom()
	return len(part), s.file.err
}

// step takes a byte that is not part of a string.
func (s *scanner) step(c byte, at int64) {
	switch c {
	case '"':
		s.quote = quote{state: inside, start: at}
	case ':':
		s.endKey(at)
	case '{':
		s.openValue(at)
	case '}':
		s.closeValue(at)
	case '[':
		// Elsewhere brackets need not match: a prefix may hold a terminal's color codes.
		if s.table != nil {
			s.openRow(at)
		}
	case ']':
		if s.table != nil {
			s.closeValue(at)
		}
	case '\n':
		s.endLine(at)
	}
}

// endString searches a string for records, unless it is itself part of one.
func (s *scanner) endString(end int64) {
	if s.quote.state != closing {
		return // The line has ended within it.
	}
	s.quote.state = outside
	s.quote.end = end
	if s.record != nil || s.quote.start < s.heldFrom {
		return
	}
	quoted := s.text(s.quote.start, end)
	if !MayHoldRecord(quoted) {
		return
	}
	text, err := s.quote.unquote(quoted)
	if err != nil {
		s.file.addDamaged()
	} else if s.search(text) {
		s.open = nil
	}
}

// endKey takes the last string for a key of the innermost object.
func (s *scanner) endKey(colon int64) {
	if s.record != nil || len(s.open) == 0 {
		return
	}
	start := s.open[len(s.open)-1]
	if s.quote.start < start || s.quote.end == 0 {
		return
	}
	key := s.text(s.quote.start+1, s.quote.end-1)
	if decode := decoders[string(key)]; decode != nil {
		s.record = &record{start: start, depth: s.depth, decode: decode, onOneLine: start >= s.line.start}
	} else if string(key) == "rows" {
		if decode := rowDecoder(s.text(start, colon+1)); decode != nil {
			s.table = &table{depth: s.depth, decode: decode}
		}
	}
	s.quote = quote{}
}

func (s *scanner) openValue(at int64) {
	s.depth++
	if s.record == nil {
		s.open = append(s.open, at)
	}
}

func (s *scanner) openRow(at int64) {
	s.openValue(at)
	// The array of all rows lies between the table and a row.
	if s.record == nil && s.depth == s.table.depth+2 {
		s.record = &record{start: at, depth: s.depth, decode: s.table.decode}
	}
}

func (s *scanner) closeValue(at int64) {
	if s.record != nil && s.record.isGarbled {
		return
	}
	if s.depth == 0 {
		s.line.lacksStart = true
		return
	}
	switch {
	case s.record == nil && len(s.open) > 0:
		s.open = s.open[:len(s.open)-1]
	case s.record != nil && s.record.depth == s.depth:
		s.decode(s.text(s.record.start, at+1))
		if s.record.isGarbled {
			return
		}
		s.letGo()
	}
	s.depth--
	if s.table != nil && s.depth <= s.table.depth {
		s.table = nil
	}
}

// decode passes on the Event in the text of s.record.
func (s *scanner) decode(text []byte) {
	e, err := s.record.decode(text)
	switch {
	case errors.Is(err, errOtherService):
	case err == nil && e.AuditID != "" && e.Verb != "":
		e.dropPlaceholders()
		s.file.addEvent(e)
	case err != nil && s.record.onOneLine && !json.Valid(text):
		s.record.isGarbled = true
	case err != nil:
		s.file.addDamaged()
		s.salvage(text)
	case !s.search(text[1 : len(text)-1]):
		// It was not a wrapper that repeats the id of its Event, either.
		s.file.addDamaged()
	}
}

func (s *scanner) endLine(at int64) {
	isCutOff := s.quote.isOpen() || s.line.lacksStart
	if s.record != nil {
		// An indented record goes on, and its decoder will notice any damage.
		isCutOff = s.record.onOneLine
	}
	if isCutOff {
		s.abandon(at)
		s.depth = min(s.depth, s.line.depth)
		s.table = nil
	}
	s.quote = quote{}
	s.line = line{start: at + 1, depth: s.depth}
	if s.nesting == 0 {
		s.file.line++
	}
}

// finish is called at the end of the input.
func (s *scanner) finish() {
	if s.quote.isOpen() {
		s.endString(s.end())
	}
	if s.depth > 0 || s.quote.isOpen() || s.line.lacksStart {
		s.abandon(s.end())
	}
}

// abandon gives up on what is open at a position.
func (s *scanner) abandon(at int64) {
	s.file.addDamaged()
	s.salvage(s.text(min(s.neededFrom(), at), at))
	s.letGo()
}

// salvage searches damaged text from the first record that starts within it.
// A server that was killed in the middle of a line goes on in that line.
func (s *scanner) salvage(text []byte) {
	if start := nextRecord(text); start > 0 {
		s.search(text[start:])
	}
}

// search scans text by itself, and reports whether it held an Event.
func (s *scanner) search(text []byte) bool {
	if s.nesting == maxNesting {
		return false
	}
	before := s.file.Events
	inner := newScanner(s.file, s.nesting+1)
	_, _ = inner.Write(text) // The file keeps the error.
	inner.finish()
	return s.file.Events > before
}

// letGo forgets the record, and that the objects around it might be records.
func (s *scanner) letGo() {
	s.record = nil
	s.open = nil
}

// makeRoom drops the input that is no longer needed, or is too much to hold.
func (s *scanner) makeRoom() {
	isTooMuch := func() bool { return s.end()-s.neededFrom() > maxRecordSize }
	if s.record == nil && isTooMuch() {
		s.open = nil
	}
	from := s.neededFrom()
	if isTooMuch() {
		s.file.TooLarge++
		s.salvage(s.text(from, s.end()))
		s.letGo()
		from = s.end()
	}
	if from > s.heldFrom {
		s.held = append(s.held[:0], s.text(from, s.end())...)
		s.heldFrom = from
	}
}

// neededFrom returns the first position that may yet be part of a record.
func (s *scanner) neededFrom() int64 {
	switch {
	case s.record != nil:
		return s.record.start
	case len(s.open) > 0:
		return s.open[0]
	case s.quote.isOpen() && s.quote.start >= s.heldFrom:
		return s.quote.start
	default:
		return s.end()
	}
}

func (s *scanner) end() int64 { return s.heldFrom + int64(len(s.held)) }

func (s *scanner) text(from, to int64) []byte { return s.held[from-s.heldFrom : to-s.heldFrom] }

// MayHoldRecord reports whether text has a brace, and the key of some sort of record.
func MayHoldRecord(text []byte) bool {
	if !bytes.ContainsRune(text, '{') {
		return false
	}
	for key := range decoders {
		if bytes.Contains(text, []byte(key)) {
			return true
		}
	}
	return false
}

// nextRecord returns where in text a record starts, other than at 0, or else -1. It
// goes by braces alone, since after a cut there is no telling what is quoted.
func nextRecord(text []byte) int {
	var open []int
	for i, c := range text {
		switch {
		case c == '{':
			open = append(open, i)
		case len(open) == 0:
		case c == '}':
			open = open[:len(open)-1]
		case c == '"' && open[len(open)-1] > 0 && startsWithKey(text[i+1:]):
			return open[len(open)-1]
		}
	}
	return -1
}

func startsWithKey(text []byte) bool {
	name, _, isClosed := bytes.Cut(text, []byte{'"'})
	return isClosed && decoders[string(name)] != nil
}
