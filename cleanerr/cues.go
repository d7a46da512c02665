package cleanerr

// Cues are cheap signs that a rule may apply to a token; any one is enough. They spare most tokens most rules, and
// decide nothing: the rule still checks for itself.
type cues struct {
	length int           // the token is this long at least
	first  string        // it starts with one of these bytes
	prev   string        // it follows one of these bytes
	next   string        // it precedes one of these bytes
	joins  string        // it precedes one of these bytes, and a digit comes next
	echo   bool          // it starts as a request id does that the message has shown before
	after  []*vocabulary // its label is in one of these
	before []*vocabulary // it is a number, and the word after it is in one of these
}

// A ruleSet has one bit for each entry of rules.
type ruleSet uint32

// A cueTable answers, for each property of a token, which rules it speaks for.
type cueTable struct {
	shape                    [shapeCount]ruleSet
	longEnough               [uuidLen + 1]ruleSet // the last entry stands for all longer tokens
	length                   [uuidLen + 1]ruleSet
	first, prev, next, joins [256]ruleSet
	echo                     ruleSet
	after, before            [maxWords]ruleSet
}

var cueIndex cueTable

func (t *cueTable) add(bit ruleSet, r rule) {
	for s := range t.shape {
		if r.shapes&shape(s) != 0 {
			t.shape[s] |= bit
		}
	}
	for n := range t.length {
		if n >= r.minLen {
			t.longEnough[n] |= bit
		}
		if r.cues.length > 0 && n >= r.cues.length {
			t.length[n] |= bit
		}
	}
	for table, marks := range map[*[256]ruleSet]string{&t.first: r.cues.first, &t.prev: r.cues.prev, &t.next: r.cues.next, &t.joins: r.cues.joins} {
		for _, b := range []byte(marks) {
			table[b] |= bit
		}
	}
	if r.cues.echo {
		t.echo |= bit
	}
	for id := range dictionary.size {
		for _, v := range r.cues.after {
			if v.words.has(id) || v.last.has(id) {
				t.after[id] |= bit
			}
		}
		for _, v := range r.cues.before {
			if v.words.has(id) || v.first.has(id) {
				t.before[id] |= bit
			}
		}
	}
}

// cuedRules returns the rules that are worth asking about the token.
func (sc *scanner) cuedRules() ruleSet {
	t, n, next := &cueIndex, min(len(sc.token), uuidLen), sc.next()
	cued := t.length[n] | t.first[sc.token[0]] | t.prev[sc.prev()] | t.next[next]
	if sc.mayHaveLabel() {
		if w := sc.word(sc.label()); w.id != numberWord || w.gap&gapAssign != 0 { // a number ends a label only in a key
			cued |= t.after[w.id]
		}
	}
	if is(sc.s, sc.end+1, digit) {
		cued |= t.joins[next]
	}
	if sc.echoInitials&(1<<(sc.token[0]%64)) != 0 {
		cued |= t.echo
	}
	if sc.shape&(integer|numeric) != 0 && (next == ' ' || next == '\'') {
		following, _ := sc.readForward(sc.end)
		cued |= t.before[following]
	}
	return cued & t.shape[sc.shape] & t.longEnough[n]
}

// mayHaveLabel reports whether the words before the token can make it noise. Something as short and wordlike as ec2 or
// sha256 is noise only right after "id", or as the start of a longer value.
func (sc *scanner) mayHaveLabel() bool {
	if sc.shape == suffixed || sc.shape == integer && sc.prev() == ':' && is(sc.s, sc.start-2, digit) { // a port
		return false
	}
	if sc.shape != mixed || len(sc.token) >= 8 || gapOf[sc.next()]&(gapSlash|gapJoin) != 0 || sc.next() == ':' && is(sc.s, sc.end+1, alnum) {
		return true
	}
	i := sc.start - 1
	for i > sc.start-maxGap && i > 0 && !is(sc.s, i, alnum) {
		i--
	}
	return at(sc.s, i)|0x20 == 'd'
}
