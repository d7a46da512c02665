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

// Len returns the number of bytes in r.
func (r Range) Len() int { return r.End - r.Start }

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
	words             []word
	past, next, after int
	floor             int // no value may start before it

	before    []word    // the words before the value
	label     []word    // the same, up to its label
	opaqueEnd int       // of the last opaque value that was read
	mentions  []mention // the answers that [Text.Mentions] has given

	// These back words and mentions, so that a message of the usual size needs no allocation.
	wordRoom    [512]word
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
	t.past = 1 // The first word is a blank.
	t.next = 1
	t.after = 1
	t.floor = 0
	t.opaqueEnd = 0
	t.mentions = t.mentionRoom[:0]
	t.before = nil
}

// maxTokenWords cuts a very long token into several, so that no part of it is read often.
const maxTokenWords = 32

// Next moves to the next token, and reports whether there is one.
func (t *Text) Next() bool {
	for t.pass(t.after); t.next < len(t.words); t.pass(t.after) {
		first := &t.words[t.next]
		t.after = t.next + 1
		if first.isMask() {
			continue
		}
		last, classes := first, first.classes
		limit := min(len(t.words), t.next+maxTokenWords)
		for t.after < limit && last.Gap.Only(Join) && !t.words[t.after].isMask() {
			last = &t.words[t.after]
			classes |= last.classes
			t.after++
		}
		t.Token = Range{first.Start, last.End}
		switch {
		case classes&Digit == 0:
			t.Kind = t.kindOfLetters()
		case !Is(t.S, first.Start, Digit):
			t.Kind = LetterFirst
		case first == last && classes == Digit:
			t.Kind = Digits
		default:
			t.Kind = DigitFirst
		}
		if t.Kind != 0 {
			return true
		}
	}
	return false
}

// kindOfLetters returns the kind of a token without a digit, or 0 if it cannot be noise or the start of noise.
func (t *Text) kindOfLetters() Kind {
	end, length, words := t.Token.End, t.Token.Len(), t.after-t.next
	gap := t.words[t.past-1].Gap
	opens := opensValue[At(t.S, end)] && !Is(t.S, end+1, Blank) && !Fits(t.S, end, "://")

	// A short word is random only as a part of something longer, and a very short one only as a suffix.
	mayBeRandom := gap == Join
	if length > suffixLen {
		mayBeRandom = length >= minRandomLetters || words > 1 || gap.Has(Slash|Join|Dot|Mark) || opens
	}
	switch {
	case mayBeRandom && !t.readsAsWords():
		return Letters
	case opens && !t.continuesPath(): // Something random may follow.
		return Words
	case length > minRandomLetters && words > 2: // Its last part may spell a word by chance.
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
	var classes Class
	for _, w := range t.words[t.next:t.after] {
		text := t.S[w.Start:w.End]
		// Random letters fall into very short humps, and a generated suffix has no vowel.
		isShortHump := len(text) <= 2 && w.classes&Upper != 0 && w.key != idKey
		isSuffix := len(text) == suffixLen && InSuffixAlphabet(text)
		if isShortHump || isSuffix || OddPairs(text) > 0 {
			return false
		}
		classes |= w.classes
	}
	return classes&nonHexLetter != 0
}

// pass moves the words before words[to] into the past.
func (t *Text) pass(to int) {
	for ; t.next < to; t.next++ {
		if t.past != t.next { // A mask has taken the place of several words.
			t.words[t.past] = t.words[t.next]
		}
		t.past++
	}
}

// Find looks for a value of the shape at the token, and makes it the [Text.Value].
func (t *Text) Find(shape *Shape) bool {
	value := shape.find(t)
	if value.End <= t.Token.Start {
		return false
	}
	value.Start = max(value.Start, t.floor)
	t.Value = value
	n := t.past
	for t.words[n-1].Start >= value.Start {
		n--
	}
	if n != len(t.before) { // Most values at one token follow the same words.
		t.focus(n)
	}
	return value.Len() > 0
}

// Seek makes the place i the [Text.Value]. Any tokens that are left are passed over.
func (t *Text) Seek(i int) {
	t.after = len(t.words)
	t.pass(t.after)
	t.Value = Range{i, i}
	t.focus(sort.Search(t.past, func(n int) bool { return t.words[n].Start >= i }))
}

// fillers may stand between a label and its value: "timeout of 30s", "ID is: <code>…", "RTT: Some(…)".
var fillers = NewSet(`is was of the a an about approximately around another some code b u strong span td string`)

// focus notes that n words precede the value, and finds its label among them.
func (t *Text) focus(n int) {
	const maxFillers = 3
	t.before = t.words[:n]
	t.label = nil
	for i := n; i >= n-maxFillers && !t.words[i-1].Gap.Has(Break); i-- {
		if !fillers.ends(t.words[:i]) {
			t.label = t.words[:i]
			break
		}
	}
}

// Keep goes on after the value, so that no part of it becomes a token.
func (t *Text) Keep() {
	t.floor = t.Value.End
	t.after = t.following()
}

// Mask is like [Text.Keep], and from now on the value reads as mask.
func (t *Text) Mask(mask string) {
	t.Keep()
	last := t.after - 1
	masked := word{key: keyOf(mask), Gap: t.words[last].Gap, Range: t.Value}
	// Of the words that the value covers, which may start in the past, only the last remains, as the mask.
	t.past = len(t.before)
	for t.next < last && t.words[t.next].End <= t.Value.Start {
		t.pass(t.next + 1)
	}
	t.next = last
	t.words[last] = masked
	t.before = nil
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
func (t *Text) After(set *Set) bool { return len(t.label) > 0 && set.ends(t.label) }

// Near reports whether an entry of set is among the n words before the value, with no punctuation of stop in between.
func (t *Text) Near(n int, set *Set, stop Gap) bool {
	for i := len(t.before); i > max(0, len(t.before)-n) && !t.before[i-1].Gap.Has(stop); i-- {
		if set.lasts.mayHold(t.before[i-1].key) && set.endsExactly(t.before[:i]) {
			return true
		}
	}
	return false
}

// Before reports whether an entry of set comes next after the value, in the same clause.
func (t *Text) Before(set *Set) bool {
	i := t.following()
	return i < len(t.words) && !t.words[i-1].Gap.Has(Break) && set.starts(t.words[i:])
}

// InToken reports whether an entry of set is a part of the token.
func (t *Text) InToken(set *Set) bool { return set.isIn(t.words[t.next:t.after]) }

// Mentions reports whether an entry of set is anywhere in the message.
func (t *Text) Mentions(set *Set) bool {
	for _, known := range t.mentions {
		if known.set == set {
			return known.found
		}
	}
	found := set.isIn(t.words[:t.past]) || set.isIn(t.words[t.next:])
	t.mentions = append(t.mentions, mention{set, found})
	return found
}

// Depth returns how many directories lie between one of dirs and the token, or -1 if its path has none of them.
func (t *Text) Depth(dirs *Set) int {
	depth := 0
	for n := 0; n < maxTokenWords && t.Gap(n).Only(Slash|Join|Dot); n++ {
		if t.Gap(n).Has(Slash) {
			if t.WordIs(n, dirs) {
				return depth
			}
			depth++
		}
	}
	return -1
}
