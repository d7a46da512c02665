package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/statusquo/statusquo/internal/diagnose"
)

const (
	// columns leaves the last of 80 free, where some terminals would wrap.
	columns = 79
	indent  = "   "
)

// A page lays out lines.
type page struct{ strings.Builder }

func label(name string) string { return fmt.Sprintf("%s  %-8s", indent, name) }

func (p *page) line(text string) { p.WriteString(strings.TrimRight(text, " ") + "\n") }

func (p *page) blank() { p.line("") }

// paragraph wraps text between words, and lines it up after its prefix. A word
// that is too long stays whole, so that it can be copied.
func (p *page) paragraph(prefix, text string) {
	line, empty := prefix, true
	for word := range strings.SplitSeq(text, " ") {
		if !empty && diagnose.Columns(line)+1+diagnose.Columns(word) > columns {
			p.line(line)
			line, empty = strings.Repeat(" ", len(prefix)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	p.line(line)
}

// code wraps a line of Go after opening parentheses and commas, where it still compiles.
func (p *page) code(prefix, code string) {
	line, empty := prefix, true
	for _, piece := range codePiece.FindAllString(code, -1) {
		if !empty && diagnose.Columns(line+piece) > columns {
			p.line(line)
			line = strings.Repeat(" ", len(prefix)+2)
		}
		line, empty = line+piece, false
	}
	p.line(line)
}

// codePiece runs up to the next ( or comma outside a string.
var codePiece = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60|[^(,"\x60])+(?:\(|, )?`)
