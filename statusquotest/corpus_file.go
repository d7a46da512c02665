package statusquotest

import (
	"errors"
	"fmt"
	"regexp"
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

var holdsMessage = regexp.MustCompile(`^(\||(same|different|cleaned|written|skipped):)`)

// A corpusFile is a golden file. It keeps the lines as they were read, so that an update disturbs no others.
type corpusFile struct {
	lines []string // with their endings
	cases []*corpusCase
}

// A corpusCase is a case or, if isSequence is set, a sequence. Only that has tries.
type corpusCase struct {
	isSequence      bool
	tries           []corpusTry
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
		if cs.isSequence && len(cs.tries) == 0 {
			return nil, errorAtLine(cs.line, "sequence %q has no \"written\" message", cs.name)
		}
		if !cs.isSequence && len(cs.same) == 0 {
			return nil, errorAtLine(cs.line, "case %q has no \"same\" message", cs.name)
		}
	}
	return p.file, nil
}

type corpusParser struct {
	file      *corpusFile
	sawFormat bool
	current   *corpusCase
	condition corpusCondition // of the tries that follow
	open      *corpusMessage  // the one that a "|" line would go on with
}

func (p *corpusParser) readLine(number int, line string) error {
	if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return errors.New("the line is not UTF-8; save the file in that encoding")
	}
	line = strings.TrimLeft(line, " \t")
	// Only a message may hold a carriage return.
	if strings.Contains(line, "\r") && (p.current == nil || !holdsMessage.MatchString(line)) {
		return errors.New("the line ends with CR alone; save the file with LF or CRLF line ends")
	}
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
	case key == "case" || key == "sequence":
		return p.startCase(number, key, strings.TrimSpace(value))
	case key == "condition":
		return p.setCondition(strings.Fields(value))
	}
	return p.addMessage(number, key, strings.TrimPrefix(value, " "))
}

func (p *corpusParser) startCase(number int, key, name string) error {
	if name == "" {
		return fmt.Errorf("the %s has no name", key)
	}
	if i := slices.IndexFunc(p.file.cases, func(cs *corpusCase) bool { return cs.name == name }); i >= 0 {
		return fmt.Errorf("%s %q is on line %d already", key, name, p.file.cases[i].line)
	}
	p.condition = failingCondition
	p.current = &corpusCase{isSequence: key == "sequence", name: name, line: number, lastLine: number}
	p.file.cases = append(p.file.cases, p.current)
	return nil
}

func (p *corpusParser) setCondition(fields []string) error {
	if p.current == nil || !p.current.isSequence {
		return errors.New("\"condition\" belongs in a sequence")
	}
	if len(fields) != 3 || !slices.Contains([]string{"True", "False", "Unknown"}, fields[1]) {
		return errors.New("want a type, a status and a reason, as in \"condition: Ready False Progressing\"")
	}
	p.condition = corpusCondition{fields[0], fields[1], fields[2]}
	return nil
}

func (p *corpusParser) addMessage(number int, key, value string) error {
	role, quoted := strings.CutSuffix(key, quotedSuffix)
	isTry := role == "written" || role == "skipped"
	switch {
	case !isTry && role != "same" && role != "different" && role != "cleaned":
		return fmt.Errorf("key %q is not case, same, different, cleaned, sequence, condition, written or skipped; "+
			"start the later lines of a message with \"| \"", key)
	case isTry && (p.current == nil || !p.current.isSequence):
		return fmt.Errorf("%q belongs in a sequence", key)
	case p.current == nil:
		return fmt.Errorf("%q comes before the first \"case\"", key)
	case !isTry && p.current.isSequence:
		return fmt.Errorf("%q belongs in a case; a sequence has \"written\" and \"skipped\" messages", key)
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
	case isTry:
		cs.tries = append(cs.tries, corpusTry{m, p.condition, role == "written"})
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
		if cs.isSequence {
			continue
		}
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
