package auditlog

import (
	"bytes"
)

// A quote follows one quoted string, as JSON or CSV writes it. Neither an audit
// log nor its exports break a line within a string.
type quote struct {
	state quoteState
	// start and end are the string's positions, with its quotation marks. end is 0 until it is known.
	start, end int64
	// isCSV is set once a quotation mark was doubled. A backslash then means nothing.
	isCSV bool
}

type quoteState int

const (
	outside quoteState = iota
	inside
	// escaping is the state after a backslash.
	escaping
	// closing is the state after a quotation mark, which ends the string unless it is doubled.
	closing
)

func (q *quote) isOpen() bool { return q.state != outside }

// takes advances an open quote by c, and returns false if c is no longer part of it.
func (q *quote) takes(c byte) bool {
	switch {
	case q.state == closing:
		if c != '"' {
			return false
		}
		q.isCSV = true
		q.state = inside
	case c == '\n':
		return false
	case q.state == escaping:
		q.state = inside
	case c == '"':
		q.state = closing
	case c == '\\' && !q.isCSV:
		q.state = escaping
	}
	return true
}

// unquote returns what the string stands for, given its text.
func (q *quote) unquote(quoted []byte) ([]byte, error) {
	if q.isCSV {
		return bytes.ReplaceAll(quoted[1:len(quoted)-1], []byte(`""`), []byte(`"`)), nil
	}
	var text string
	err := Unmarshal(quoted, &text)
	return []byte(text), err
}
