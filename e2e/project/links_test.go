package project_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// GitHub leaves these characters out of a heading's anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// readManual returns the text of each page by its absolute path.
func readManual(t *testing.T) map[string]string {
	t.Helper()
	top, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	manual := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(top, pattern))
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			manual[page] = string(text)
		}
	}
	return manual
}

// matchesInProse returns the first group of each match that is outside code blocks.
func matchesInProse(re *regexp.Regexp, text string) (groups []string) {
	for _, match := range re.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func hasAnchor(text, anchor string) bool {
	return slices.ContainsFunc(matchesInProse(heading, text), func(title string) bool {
		words := punctuation.ReplaceAllString(strings.ToLower(title), "")
		return strings.ReplaceAll(words, " ", "-") == anchor
	})
}

func TestLinksResolve(t *testing.T) {
	manual := readManual(t)
	checked := 0
	for page, text := range manual {
		for _, destination := range matchesInProse(link, text) {
			if strings.Contains(destination, "://") {
				continue
			}
			checked++
			file, anchor, _ := strings.Cut(destination, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, destination, err)
			} else if anchor != "" && !hasAnchor(manual[target], anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, destination)
			}
		}
	}
	if checked == 0 {
		t.Error("Found no link to check")
	}
}
