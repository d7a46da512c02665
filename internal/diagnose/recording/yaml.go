package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
)

type yamlDecoder struct {
	input *bufio.Reader
	lines int
	// endings are how each object's last version ended.
	endings map[diagnose.ObjectKey]ending
}

func newYAMLDecoder(r *bufio.Reader) *yamlDecoder {
	return &yamlDecoder{input: r, endings: map[diagnose.ObjectKey]ending{}}
}

var (
	separator = regexp.MustCompile(`^---(\s|$)`)
	errorLine = regexp.MustCompile(`line (\d+):`)
)

func (d *yamlDecoder) next() (jsontree.Object, int, error) {
	for {
		line := d.lines + 1
		text, last, err := d.split()
		if err != nil {
			return nil, line, err
		}
		if bytes.Contains(text, []byte("\r---")) {
			// The parser would read the first document and drop the rest.
			return nil, line, errors.New("lines end in CR alone; save the file with LF or CRLF")
		}
		// Strictly, or objects with no separator between them would read as the last one.
		data, err := yaml.YAMLToJSONStrict(text)
		if err == nil && string(data) == "null" { // Nothing but blanks and comments.
			if last {
				return nil, line, io.EOF
			}
			continue
		}
		var document jsontree.Object
		if err == nil {
			document, _ = jsontree.Parse(data)
		}
		switch {
		case last && len(d.endings) > 0 && d.isCutOff(document, bytes.HasSuffix(text, []byte{'\n'})):
			return nil, line, errCutOff
		case err != nil && strings.Contains(err.Error(), "already set in map"):
			return nil, line, errors.New("a key is repeated in this YAML document; put a line with --- between objects")
		case err != nil:
			if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
				offset, _ := strconv.Atoi(match[1])
				line += offset - 1
			}
			return nil, line, errors.New("this is neither JSON nor valid YAML; record with kubectl get KIND --watch -o json, and without 2>&1")
		case document == nil:
			return nil, line, errNoObject
		}
		versions, _ := versionsOf(document)
		for _, v := range versions {
			d.endings[v.Key()] = endingOf(document)
		}
		return document, line, nil
	}
}

// split returns the text up to the next separator, and whether the input ends there.
func (d *yamlDecoder) split() (text []byte, last bool, err error) {
	for lineStart := 0; ; {
		part, err := d.input.ReadSlice('\n')
		if text = append(text, part...); len(text) > MaxObjectSize+len("---\r\n") {
			return nil, false, errTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return nil, false, err
		}
		d.lines++
		line := text[lineStart:]
		// The input may end in the middle of a separator.
		if separator.Match(line) || err != nil && len(line) > 0 && bytes.HasPrefix([]byte("---"), line) {
			return text[:lineStart], false, nil
		}
		if err != nil {
			return text, true, nil
		}
		lineStart = len(text)
	}
}

// isCutOff judges the last document. The start of a YAML document is valid
// YAML too, so one is also taken as cut off if it stops short of where the
// version before it did, or in the middle of a line with a new value.
func (d *yamlDecoder) isCutOff(document jsontree.Object, endsLine bool) bool {
	if document["type"] == "ERROR" {
		return false
	}
	versions, err := versionsOf(document)
	if err != nil {
		return true
	}
	if len(versions) == 0 || document["kind"] == nil { // An event's type comes last.
		return false
	}
	before, known := d.endings[versions[0].Key()]
	if !known {
		return !endsLine
	}
	now := endingOf(document)
	return slices.CompareFunc(now.path, before.path, compareSteps) < 0 || !endsLine && now.value != before.value
}

// An ending is the last value in a document whose keys are sorted, as kubectl's are.
type ending struct {
	path  []step
	value jsontree.Digest
}

// A step is into an object's last field, or into the last element of a list of some length.
type step struct {
	field  string
	length int
}

func compareSteps(a, b step) int {
	return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.length, b.length))
}

func endingOf(v any) ending {
	var e ending
	for {
		if o, _ := v.(jsontree.Object); len(o) > 0 {
			field := slices.Max(slices.Collect(maps.Keys(o)))
			e.path, v = append(e.path, step{field: field}), o[field]
		} else if list, _ := v.([]any); len(list) > 0 {
			e.path, v = append(e.path, step{length: len(list)}), list[len(list)-1]
		} else {
			e.value = jsontree.Hash(v)
			return e
		}
	}
}
