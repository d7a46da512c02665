package recording

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

type yamlDecoder struct {
	input     *meter
	documents *utilyaml.YAMLReader
	// lines counts those before the next document.
	lines int
}

func newYAMLDecoder(r io.Reader) *yamlDecoder {
	input := &meter{reader: r}
	return &yamlDecoder{input: input, documents: utilyaml.NewYAMLReader(bufio.NewReader(input))}
}

var (
	errNotYAML = errors.New("this is neither JSON nor valid YAML, or it is cut off; record with kubectl get KIND --watch -o json, and without 2>&1")
	errorLine  = regexp.MustCompile(`line (\d+):`)
)

func (d *yamlDecoder) next() (any, int, error) {
	for {
		line := d.lines + 1
		d.input.limit = d.input.read + MaxObjectSize
		text, err := d.documents.Read()
		switch {
		case d.input.err != nil:
			// The line reader drops an error that comes in the middle of a line.
			return nil, line, d.input.err
		case errors.Is(err, io.EOF):
			return nil, line, err
		case err != nil:
			return nil, line, errNotYAML
		case bytes.Contains(text, []byte("\r---")):
			// The parser would read the first document and drop the rest.
			return nil, line, errors.New("lines end in CR alone; save the file with LF or CRLF")
		}
		d.lines += countLines(text) + 1 // The separator is not part of the text.

		// Strictly, or objects with no separator between them would read as the last one.
		var document any
		switch err := utilyaml.UnmarshalStrict(text, &document); {
		case err != nil && strings.Contains(err.Error(), "already set in map"):
			return nil, line, errors.New("a key is repeated in this YAML document; put a line with --- between objects")
		case err != nil:
			if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
				offset, _ := strconv.Atoi(match[1])
				line += offset - 1
			}
			return nil, line, errNotYAML
		case document != nil: // Else there were only blanks and comments.
			return document, line, nil
		}
	}
}
