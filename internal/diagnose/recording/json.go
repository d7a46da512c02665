package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

type jsonDecoder struct {
	input   *meter
	decoder *json.Decoder
}

func newJSONDecoder(r io.Reader) *jsonDecoder {
	input := &meter{reader: r, limit: MaxObjectSize}
	return &jsonDecoder{input: input, decoder: json.NewDecoder(input)}
}

func (d *jsonDecoder) next() (any, int, error) {
	// Two bytes more, for the end of the line before.
	d.input.limit = d.decoder.InputOffset() + MaxObjectSize + 2
	var raw json.RawMessage
	err := d.decoder.Decode(&raw)
	unread, _ := io.ReadAll(d.decoder.Buffered())
	if err != nil {
		// What is unread then starts with the document at fault.
		unread = bytes.TrimLeft(unread, " \t\r\n")
	}
	line := 1 + d.input.lines - countLines(raw) - countLines(unread)

	var syntax *json.SyntaxError
	switch {
	case err == nil:
		var document any
		if err := utiljson.Unmarshal(raw, &document); err != nil {
			return nil, line, errNoObject
		}
		return document, line, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, line, errCutOff
	case errors.As(err, &syntax):
		fromFault := unread[faultIn(unread):]
		faultLine := 1 + d.input.lines - countLines(fromFault)
		if d.isLastLine(fromFault) {
			// Something was added after the cut, such as a line end, a ^C or kubectl's error.
			return nil, line, errCutOff
		}
		return nil, faultLine, errors.New("this is not valid JSON; if kubectl's warnings are mixed in, record without 2>&1")
	default:
		return nil, line, err
	}
}

// isLastLine reports whether the input ends on the line where unread starts. It reads on to find out.
func (d *jsonDecoder) isLastLine(unread []byte) bool {
	const longest = 4096
	more, _ := io.ReadAll(io.LimitReader(d.input, longest))
	rest := bytes.TrimRight(append(unread, more...), "\r\n")
	return d.input.hasEnded && countLines(rest) == 0
}

// faultIn returns the offset of the first byte that makes text invalid. A
// Decoder's own offsets leave out the blanks between documents.
func faultIn(text []byte) int {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return max(0, int(syntax.Offset)-1)
	}
	return 0
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// A meter counts the lines that are read through it, and fails at a limit of bytes.
type meter struct {
	reader      io.Reader
	read, limit int64
	lines       int
	// last is the last byte that was read.
	last     byte
	hasEnded bool
	// err is the failure that ended the input early, if any.
	err error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read >= m.limit {
		m.err = errTooLarge
		return 0, m.err
	}
	// Small reads keep what the decoder holds beyond one document small.
	n, err := m.reader.Read(p[:min(int64(len(p)), m.limit-m.read, 4096)])
	m.read += int64(n)
	m.lines += countLines(p[:n])
	if n > 0 {
		m.last = p[n-1]
	}
	if errors.Is(err, io.EOF) {
		m.hasEnded = true
	} else if err != nil {
		m.err = err
	}
	return n, err
}
