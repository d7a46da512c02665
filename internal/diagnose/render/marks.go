package render

import (
	"regexp"
	"strings"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// token is a word, or one other character.
var token = regexp.MustCompile(`[\pL\pN]+|.`)

// samples prints two values, with carets under what differs. Carets, unlike
// colour, survive a CI log and a paste into a bug report.
func (p *page) samples(before, after string) {
	marks := mark(after, before)
	p.line(label("before") + before)
	if removed := mark(before, after); marks == "" && removed != "" {
		p.line(label("") + removed)
	}
	p.line(label("after") + after)
	if marks != "" {
		p.line(label("") + marks)
	}
}

// mark returns a line with carets under the tokens of text that other lacks.
func mark(text, other string) string {
	a, b := token.FindAllString(text, -1), token.FindAllString(other, -1)
	// common[i][j] is the length of the longest common subsequence of a[i:] and b[j:].
	common := make([][]int, len(a)+1)
	common[len(a)] = make([]int, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		common[i] = make([]int, len(b)+1)
		for j := len(b) - 1; j >= 0; j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var marks strings.Builder
	for i, j := 0, 0; i < len(a); {
		switch {
		case j < len(b) && a[i] == b[j]:
			marks.WriteString(strings.Repeat(" ", diagnose.Columns(a[i])))
			i, j = i+1, j+1
		case j < len(b) && common[i][j+1] > common[i+1][j]:
			j++
		default:
			marks.WriteString(strings.Repeat("^", diagnose.Columns(a[i])))
			i++
		}
	}
	return strings.TrimRight(marks.String(), " ")
}
