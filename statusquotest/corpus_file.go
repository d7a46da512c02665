package statusquotest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	corpusFormat  = "1"
	byteOrderMark = "\ufeff"
	quotedSuffix  = "-quoted"
)

// A corpusFile is a golden file. It keeps the lines as they were read, so that an update disturbs no others.
type corpusFile struct {
	lines []string // with their endings
	cases []*corpusCase
}

type corpusCase struct {
	name            string
	line            int
	same, different []*corpusMessage
	cleaned         *corpusMessage
	lastLine        int
}

// A corpusMessage stands on the lines from line to lastLine, counted from 1.
type corpusMessage struct {
	text           string
	line, lastLine int
}

// errorAtLine returns an error that reads well after "path:".
func errorAtLine(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", line, fmt.Sprintf(format, args...))
}

func parseCorpus(data string) (*corpusFile, error) {
	p := corpusParser{file: &corpusFile{lines: slices.Collect(strings.Lines(data))}}
	for i, line := range p.file.lines {
		if i == 0 {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		if err := p.readLine(i+1, strings.TrimRight(line, "\r\n")); err != nil {
			return nil, errorAtLine(i+1, "%v", err)
		}
	}
	if len(p.file.cases) == 0 {
		return nil, errorAtLine(max(1, len(p.file.lines)), "the file has no cases")
	}
	for _, cs := range p.file.cases {
		if len(cs.same) == 0 {
			return nil, errorAtLine(cs.line, "case %q has no \"same\" message", cs.name)
		}
	}
	return p.file, nil
}

type corpusParser struct {
	file      *corpusFile
	sawFormat bool
	current   *corpusCase
	open      *corpusMessage // the one that a "|" line would go on with
}

func (p *corpusParser) readLine(number int, line string) error {
	if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return errors.New("the line is not UTF-8; save the file in that encoding")
	}
	line = strings.TrimLeft(line, " \t")
	if rest, ok := strings.CutPrefix(line, "|"); ok {
		if p.open == nil {
			return errors.New("a \"|\" line must come right after a message that is not quoted")
		}
		p.open.text += "\n" + strings.TrimPrefix(rest, " ")
		p.open.lastLine, p.current.lastLine = number, number
		return nil
	}
	p.open = nil
	if line == "" || line[0] == '#' {
		return nil
	}

	key, value, ok := strings.Cut(line, ":")
	switch {
	case !p.sawFormat && key != "format":
		return fmt.Errorf("the file must start with \"format: %s\"", corpusFormat)
	case !p.sawFormat:
		if p.sawFormat = true; strings.TrimSpace(value) != corpusFormat {
			return fmt.Errorf("format %q is not known; this release reads format %s", strings.TrimSpace(value), corpusFormat)
		}
		return nil
	case !ok:
		return errors.New("want \"key: value\"; start the later lines of a message with \"| \"")
	case key == "case":
		return p.startCase(number, strings.TrimSpace(value))
	}
	return p.addMessage(number, key, strings.TrimPrefix(value, " "))
}

func (p *corpusParser) startCase(number int, name string) error {
	if name == "" {
		return errors.New("the case has no name")
	}
	if i := slices.IndexFunc(p.file.cases, func(cs *corpusCase) bool { return cs.name == name }); i >= 0 {
		return fmt.Errorf("case %q is on line %d already", name, p.file.cases[i].line)
	}
	p.current = &corpusCase{name: name, line: number, lastLine: number}
	p.file.cases = append(p.file.cases, p.current)
	return nil
}

func (p *corpusParser) addMessage(number int, key, value string) error {
	role, quoted := strings.CutSuffix(key, quotedSuffix)
	if role != "same" && role != "different" && role != "cleaned" {
		return fmt.Errorf("key %q is not case, same, different or cleaned; start the later lines of a message with \"| \"", key)
	}
	if p.current == nil {
		return fmt.Errorf("%q comes before the first \"case\"", key)
	}
	m := &corpusMessage{text: value, line: number, lastLine: number}
	if quoted {
		var err error
		if m.text, err = strconv.Unquote(strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("the value of %q is not a Go string literal", key)
		}
	} else {
		p.open = m
	}

	cs := p.current
	cs.lastLine = number
	switch {
	case role == "same":
		cs.same = append(cs.same, m)
	case role == "different":
		cs.different = append(cs.different, m)
	case cs.cleaned != nil:
		return fmt.Errorf("case %q has a \"cleaned\" text on line %d already", cs.name, cs.cleaned.line)
	default:
		cs.cleaned = m
	}
	return nil
}

// withCleaned returns the file's text with each case's "cleaned" entry brought up to date.
func (f *corpusFile) withCleaned(clean func(string) string) string {
	ending := "\n"
	if strings.HasSuffix(f.lines[0], "\r\n") {
		ending = "\r\n"
	}
	lines := slices.Clone(f.lines)
	for _, cs := range slices.Backward(f.cases) { // so that line numbers stay true
		text := clean(cs.same[0].text)
		entry := strings.ReplaceAll(formatMessage("cleaned", text), "\n", ending)
		if cs.cleaned == nil {
			if !strings.HasSuffix(lines[cs.lastLine-1], "\n") {
				entry = ending + entry
			}
			lines = slices.Insert(lines, cs.lastLine, entry)
		} else if cs.cleaned.text != text {
			lines = slices.Replace(lines, cs.cleaned.line-1, cs.cleaned.lastLine, entry)
		}
	}
	return strings.Join(lines, "")
}

// formatMessage writes text plainly, unless an editor or Git might then damage it.
func formatMessage(key, text string) string {
	var b strings.Builder
	prefix := key + ":"
	for line := range strings.SplitSeq(text, "\n") {
		if !utf8.ValidString(line) || strings.TrimRight(line, " \t") != line ||
			strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }) {
			return key + quotedSuffix + ": " + strconv.Quote(text) + "\n"
		}
		b.WriteString(strings.TrimSuffix(prefix+" "+line, " ") + "\n")
		prefix = "|"
	}
	return b.String()
}
