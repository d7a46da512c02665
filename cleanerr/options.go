package cleanerr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking"
)

// An Option changes the rules of a [Cleaner]. The zero Option changes nothing.
type Option struct{ apply func(*masking.Cleaner) }

// WithPattern adds a rule that replaces each match of re with "<name>". If re has capturing groups, only the first
// group that took part in the match is replaced, so that the rest can serve as context.
//
// Added rules run before the default ones. Where two overlap, the match that starts first wins, and then the rule
// added first. Masks are never masked again.
//
// WithPattern panics if name is not made of letters, digits, '-' and '_', or if re is nil or matches the empty string.
func WithPattern(name string, re *regexp.Regexp) Option {
	checkName("WithPattern", name)
	checkPattern("WithPattern", re)
	return WithFunc(name, func(s string) [][2]int {
		var found [][2]int
		for _, m := range re.FindAllStringSubmatchIndex(s, -1) {
			// m holds the start and end of the whole match, and then of each group: -1 if it took no part.
			if re.NumSubexp() > 0 {
				m = m[2:]
			}
			if i := slices.IndexFunc(m, func(offset int) bool { return offset >= 0 }); i >= 0 {
				found = append(found, [2]int{m[i], m[i+1]})
			}
		}
		return found
	})
}

// WithFunc adds a rule that replaces with "<name>" each stretch s[start:end] whose {start, end} find returns. It ranks
// among other rules as [WithPattern] says.
//
// find must be safe for concurrent use and depend on s alone. It is called more than once for a message, also on text
// that is partly masked. A stretch that is empty, out of range or splits a character is ignored, and a call that
// panics masks nothing.
//
// WithFunc panics if name is not made of letters, digits, '-' and '_', or if find is nil.
func WithFunc(name string, find func(s string) [][2]int) Option {
	checkName("WithFunc", name)
	if find == nil {
		panic(fmt.Sprintf("cleanerr.WithFunc: rule %q has a nil function", name))
	}
	return Option{func(c *masking.Cleaner) { c.Add(name, find) }}
}

// Without switches off the rules with these names. Text that such a rule recognises stays as it is: no other default
// rule takes it over. [Explain] tells the name of the rule behind a mask.
//
// Without panics if it is given no name, or one that is not a default rule's.
func Without(names ...string) Option {
	if len(names) == 0 {
		panic("cleanerr.Without: no rule named")
	}
	known := masking.RuleNames()
	for _, name := range names {
		if !slices.Contains(known, name) {
			panic(fmt.Sprintf("cleanerr.Without: no rule is named %q; the rules are %s", name, strings.Join(known, ", ")))
		}
	}
	names = slices.Clone(names)
	return Option{func(c *masking.Cleaner) { c.Disable(names...) }}
}

// Protect keeps each match of re as it is. No rule, default or added, changes a stretch that overlaps one.
//
// Protect panics if re is nil or matches the empty string.
func Protect(re *regexp.Regexp) Option {
	checkPattern("Protect", re)
	return Option{func(c *masking.Cleaner) { c.Protect(re) }}
}

var ruleName = regexp.MustCompile(`^[\w-]+$`)

func checkName(option, name string) {
	if !ruleName.MatchString(name) {
		panic(fmt.Sprintf("cleanerr.%s: rule name %q must be made of letters, digits, '-' and '_'", option, name))
	}
}

func checkPattern(option string, re *regexp.Regexp) {
	if re == nil {
		panic(fmt.Sprintf("cleanerr.%s: the regular expression is nil", option))
	}
	if re.MatchString("") {
		panic(fmt.Sprintf("cleanerr.%s: the regular expression %q matches the empty string", option, re))
	}
}
