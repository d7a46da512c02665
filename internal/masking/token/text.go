// Package token reads a message as words and tokens, and knows the shapes that noise takes.
//
// A token is a run of letters, digits, '-' and '_' that may be noise. A [Shape] finds a value at a token, such as a
// time or a UUID, and a [Text] answers questions about the words around that value. Which values are noise is for
// package rules to say.
package token

import (
	"slices"
	"sort"
)

// A Kind says what a token is made of.
type Kind uint8

// The kinds of token.
const (
	Digits      Kind = 1 << iota // digits alone
	DigitFirst                   // a digit, and then other things
	LetterFirst                  // a letter, and a digit later on
	Letters                      // no digit, and does not read as words
	Words                        // plain words, which may yet be the start or the end of something random

	withDigit = Digits | DigitFirst | LetterFirst
	notWords  = withDigit | Letters
	anyKind   = notWords | Words
)

// A Range is the stretch s[Start:End] of a message.
type Range struct{ Start, End int }

// A Text is a message that is being read, token by token. Its memory is used again after [Text.Reset].
type Text struct {
	// S is the message.
	S string
	// Token is the current token, and Kind its kind.
	Token Range
	Kind  Kind
	// Value is the stretch that the questions about context refer to.
	Value Range

	// words[:past] precede the token, with a mask in the place of what has been masked. words[next:after] are the
	// token's own, and the rest follow it.
	words             []Word
	past, next, after int
	floor             int // no value may start before it

	before   []Word // the words before the value
	label    []Word // the same, up to its label
	opaque   Range  // the last opaque value that was read
	mentions []mention

	wordRoom    [512]Word
	mentionRoom [16]mention
}

type mention struct {
	set   *Set
	found bool
}

// Reset starts on the message s, which may hold masks as [MaskEnd] takes them.
func (t *Text) Reset(s string, masks []string) {
	// The room for a huge message is not kept for the small ones after it.
	if t.words == nil || cap(t.words) > max(1<<15, 2*len(s)) {
		t.words = t.wordRoom[:]
	}
	const bytesPerWord = 3
	t.S = s
	t.words = appendWords(slices.Grow(t.words[:0], len(s)/bytesPerWord), s, masks)
	t.past, t.next, t.after = 1, 1, 1 // The first word is a blank.
	t.floor = 0
	t.opaque = Range{}
	t.mentions = t.mentionRoom[:0]
	t.before = nil
}

// maxTokenWords cuts a very long token into several, so that no part of it is read often.
const maxTokenWords = 32

// Next moves to the next token, and reports whether there is one.
func (t *Text) Next() bool {
	for t.pass(t.after); t.next < len(t.words); t.pass(t.after) {
		first := &t.words[t.next]
		last, classes := first, first.classes
		for t.after = t.next + 1; t.after < min(len(t.words), t.next+maxTokenWords); t.after++ {
			w := &t.words[t.after]
			if last.Gap&^Join != 0 || classes == 0 || w.classes == 0 {
				break
			}
			last, classes = w, classes|w.classes
		}
		t.Token = Range{first.Start, last.End}
		switch {
		case classes == 0:
			continue
		case classes&Digit == 0:
			if t.Kind = t.kindOfLetters(); t.Kind == 0 {
				continue
			}
		case !Is(t.S, first.Start, Digit):
			t.Kind = LetterFirst
		case first == last && classes == Digit:
			t.Kind = Digits
		default:
			t.Kind = DigitFirst
		}
		return true
	}
	return false
}

// kindOfLetters returns the kind of a token without a digit, or 0 if it cannot be noise or the start of noise.
func (t *Text) kindOfLetters() Kind {
	start, end := t.Token.Start, t.Token.End
	gap := t.words[t.past-1].Gap
	// A short word is random only as a part of something longer.
	short := end-start < minRandomLetters && t.after == t.next+1 && gap&(Slash|Join|Dot|Mark) == 0 || end-start <= suffixLen && gap != Join
	opens := opensValue[At(t.S, end)] && !Is(t.S, end+1, Blank) && !Fits(t.S, end, "://")
	switch {
	case (!short || opens && end-start > suffixLen) && !t.readsAsWords():
		return Letters
	case opens && !t.continuesPath(), end-start > minRandomLetters && t.after > t.next+2:
		return Words
	}
	return 0
}

// opensValue marks the bytes that may follow the first part of an opaque value.
var opensValue = byteTable(false, map[bool]string{true: `/+.-_:\%`})

// continuesPath reports whether the token is a later part of a path or a host name.
func (t *Text) continuesPath() bool {
	b := At(t.S, t.Token.Start-1)
	return (b == '/' || b == '.') && Is(t.S, t.Token.Start-2, Alnum)
}

var idKey = keyOf("id")

// readsAsWords reports whether the token's letters follow each other as they do in English. It errs towards "no".
func (t *Text) readsAsWords() bool {
	odd, classes := 0, Class(0)
	for _, w := range t.words[t.next:t.after] {
		classes |= w.classes
		// Random letters fall into very short humps, and a generated suffix has no vowel.
		if n := w.End - w.Start; n <= 2 && w.classes&Upper != 0 && w.key != idKey || n == suffixLen && InSuffixAlphabet(t.S[w.Start:w.End]) {
			return false
		}
		odd += OddPairs(t.S[w.Start:w.End])
	}
	return odd == 0 && classes&^HexDigit != 0
}

// pass moves the words before words[to] into the past.
func (t *Text) pass(to int) {
	for ; t.next < to; t.next, t.past = t.next+1, t.past+1 {
		if t.past != t.next {
			t.words[t.past] = t.words[t.next]
		}
	}
}

// Find looks for a value of the shape at the token, and makes it the [Text.Value].
func (t *Text) Find(shape *Shape) bool {
	value := shape.find(t)
	if value.End <= t.Token.Start {
		return false
	}
	value.Start = max(value.Start, t.floor)
	n := t.past
	for t.words[n-1].Start >= value.Start {
		n--
	}
	t.focus(value, n)
	return value.Start < value.End
}

// Seek makes the place i the [Text.Value]. Any tokens that are left are passed over.
func (t *Text) Seek(i int) {
	t.after = len(t.words)
	t.pass(t.after)
	t.focus(Range{i, i}, sort.Search(t.past, func(n int) bool { return t.words[n].Start >= i }))
}

// fillers may stand between a label and its value: "timeout of 30s", "ID is: <code>…", "RTT: Some(…)".
var fillers = NewSet(`is was of the a an about approximately around another some code b u strong span td string`)

// focus makes value, which follows n words, the one that questions refer to.
func (t *Text) focus(value Range, n int) {
	const maxFillers = 3
	if t.Value = value; len(t.before) == n {
		return
	}
	t.before, t.label = t.words[:n], nil
	for i := n; i >= n-maxFillers && t.words[i-1].Gap&Break == 0; i-- {
		if !fillers.ends(t.words[:i]) {
			t.label = t.words[:i]
			break
		}
	}
}

// Keep goes on after the value, so that no part of it becomes a token.
func (t *Text) Keep() { t.floor, t.after = t.Value.End, t.following() }

// Mask is like [Text.Keep], and from now on the value reads as mask.
func (t *Text) Mask(mask string) {
	t.Keep()
	w := Word{key: keyOf(mask), Gap: t.words[t.after-1].Gap, Range: t.Value}
	for t.past = len(t.before); t.next < t.after-1 && t.words[t.next].End <= t.Value.Start; {
		t.pass(t.next + 1)
	}
	t.next = t.after - 1
	t.words[t.next], t.before = w, nil
}

// following returns the index of the first word after the value.
func (t *Text) following() int {
	if t.Value.End == t.Token.End {
		return t.after
	}
	return t.next + sort.Search(len(t.words)-t.next, func(n int) bool { return t.words[t.next+n].Start >= t.Value.End })
}

// Name returns the text of the token.
func (t *Text) Name() string { return t.S[t.Token.Start:t.Token.End] }

// Prefix returns the part of the token that comes before the value.
func (t *Text) Prefix() string { return t.S[t.Token.Start:max(t.Token.Start, t.Value.Start)] }

// Sample returns the value, or as much of it as is within [Reach].
func (t *Text) Sample() string { return t.S[t.Value.Start:min(t.Value.End, t.Value.Start+Reach)] }

// Gap returns the punctuation after the nth word before the value, counting from 0.
func (t *Text) Gap(n int) Gap { return t.before[max(0, len(t.before)-1-n)].Gap }

// WordIs reports whether an entry of set ends with the nth word before the value.
func (t *Text) WordIs(n int, set *Set) bool {
	return n < len(t.before) && set.ends(t.before[:len(t.before)-n])
}

// Label returns which word before the value introduces it, or -1 if its clause has none.
func (t *Text) Label() int {
	if t.label == nil {
		return -1
	}
	return len(t.before) - len(t.label)
}

// After reports whether an entry of set introduces the value.
func (t *Text) After(set *Set) bool {
	return len(t.label) > 0 && set.lasts.mayHold(t.label[len(t.label)-1].key) && set.endsExactly(t.label)
}

// Near reports whether an entry of set is among the n words before the value, with no punctuation of stop in between.
func (t *Text) Near(n int, set *Set, stop Gap) bool {
	for i := len(t.before); i > max(0, len(t.before)-n) && t.before[i-1].Gap&stop == 0; i-- {
		if set.lasts.mayHold(t.before[i-1].key) && set.endsExactly(t.before[:i]) {
			return true
		}
	}
	return false
}

// Before reports whether an entry of set comes next after the value, in the same clause.
func (t *Text) Before(set *Set) bool {
	i := t.following()
	return i < len(t.words) && t.words[i-1].Gap&Break == 0 && set.starts(t.words[i:])
}

// InToken reports whether an entry of set is a part of the token.
func (t *Text) InToken(set *Set) bool { return set.isIn(t.words[t.next:t.after]) }

// Mentions reports whether an entry of set is anywhere in the message.
func (t *Text) Mentions(set *Set) bool {
	if i := slices.IndexFunc(t.mentions, func(m mention) bool { return m.set == set }); i >= 0 {
		return t.mentions[i].found
	}
	found := set.isIn(t.words[:t.past]) || set.isIn(t.words[t.next:])
	t.mentions = append(t.mentions, mention{set, found})
	return found
}

// Depth returns how many directories lie between one of dirs and the token, or -1 if its path has none of them.
func (t *Text) Depth(dirs *Set) int {
	depth := 0
	for n := 0; n < maxTokenWords && t.Gap(n)&^(Slash|Join|Dot) == 0; n++ {
		if t.Gap(n)&Slash != 0 {
			if t.WordIs(n, dirs) {
				return depth
			}
			depth++
		}
	}
	return -1
}
