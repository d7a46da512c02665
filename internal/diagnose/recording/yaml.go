package recording

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

type yamlDecoder struct {
	input     *meter
	buffered  *bufio.Reader
	documents *utilyaml.YAMLReader
	// lines counts those before the next document.
	lines int
	// endings holds how each object's latest documents ended, the newest last.
	endings map[ledger.Key][]ending
}

// An ending is the shape of a document's end.
type ending struct {
	lines int
	// key stands for the last line up to its colon, and width is that line's length.
	key   jsontree.Digest
	width int
}

func newYAMLDecoder(r io.Reader) *yamlDecoder {
	input := &meter{reader: r}
	buffered := bufio.NewReader(input)
	return &yamlDecoder{input: input, buffered: buffered, documents: utilyaml.NewYAMLReader(buffered), endings: map[ledger.Key][]ending{}}
}

var (
	errNotYAML     = errors.New("this is neither JSON nor valid YAML, or it is cut off; record with kubectl get KIND --watch -o json, and without 2>&1")
	separatorStump = regexp.MustCompile(`\n--?\n$`)
	errorLine      = regexp.MustCompile(`line (\d+):`)
)

func (d *yamlDecoder) next() (any, int, error) {
	for {
		line := d.lines + 1
		d.input.limit = d.input.read + MaxObjectSize
		text, err := d.documents.Read()
		switch {
		case errors.Is(d.input.err, io.ErrUnexpectedEOF):
			return nil, line, errCutOff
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

		if d.endsWithinLine() {
			text = separatorStump.ReplaceAll(text, []byte("\n"))
		}

		// Strictly, or objects with no separator between them would read as the last one.
		var document any
		switch err := utilyaml.UnmarshalStrict(text, &document); {
		case err != nil && strings.Contains(err.Error(), "already set in map"):
			return nil, line, errors.New("a key is repeated in this YAML document; put a line with --- between objects")
		case err == nil && document == nil:
			// There were only blanks and comments.
		case d.isCutOff(text, document):
			return nil, line, errCutOff
		case err != nil:
			if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
				offset, _ := strconv.Atoi(match[1])
				line += offset - 1
			}
			return nil, line, errNotYAML
		default:
			key, _ := keyOf(document)
			d.remember(key, endingOf(text))
			return document, line, nil
		}
	}
}

// isAtEnd reports whether the document just read was the last.
func (d *yamlDecoder) isAtEnd() bool { return d.input.hasEnded && d.buffered.Buffered() == 0 }

func (d *yamlDecoder) endsWithinLine() bool { return d.isAtEnd() && d.input.last != '\n' }

// isCutOff reports whether a document is the last of several, and incomplete. document is nil
// if text is invalid. The start of a YAML document is mostly valid too, so it is held against
// the object's earlier versions.
func (d *yamlDecoder) isCutOff(text []byte, document any) bool {
	if len(d.endings) == 0 || !d.isAtEnd() {
		return false
	}
	key, err := keyOf(document)
	if err != nil {
		event, _ := document.(jsontree.Object)
		return event["type"] != "ERROR"
	}
	now := endingOf(text)
	earlier := d.endings[key]
	if d.endsWithinLine() {
		// kubectl ends each line, but an editor may drop the last line end.
		return !slices.ContainsFunc(earlier, func(e ending) bool { return e.key == now.key && e.width == now.width })
	}
	endsAlikeOrSooner := func(e ending) bool { return e.key == now.key || e.lines <= now.lines }
	return len(earlier) > 0 && !slices.ContainsFunc(earlier, endsAlikeOrSooner)
}

func (d *yamlDecoder) remember(key ledger.Key, latest ending) {
	const kept = 4
	endings := append(d.endings[key], latest)
	d.endings[key] = endings[max(0, len(endings)-kept):]
}

// keyOf returns that of the object in a document, or the zero key if it holds several.
func keyOf(document any) (ledger.Key, error) {
	versions, err := versionsOf(document)
	if len(versions) != 1 {
		return ledger.Key{}, err
	}
	return versions[0].Key(), nil
}

func endingOf(text []byte) ending {
	text = bytes.TrimRight(text, "\r\n")
	last := text[bytes.LastIndexByte(text, '\n')+1:]
	key, _, _ := bytes.Cut(last, []byte(":"))
	return ending{lines: countLines(text), key: jsontree.HashBytes(key), width: len(last)}
}
