package cleanerr

// Cues are cheap signs that a rule may apply to a token; any one is enough. They spare most tokens most rules, and
// decide nothing: the rule still checks for itself.
type cues struct {
	length int           // the token is this long at least
	first  string        // it starts with one of these bytes
	prev   string        // it follows one of these bytes
	next   string        // it precedes one of these bytes
	after  []*vocabulary // its label is in one of these
	before []*vocabulary // it is a number, and the word after it is in one of these
}

// A ruleSet has one bit for each entry of rules.
type ruleSet uint32

// A cueTable answers, for each property of a token, which rules it speaks for.
type cueTable struct {
	shape             [shapeCount]ruleSet
	longEnough        [uuidLen + 1]ruleSet // the last entry stands for all longer tokens
	length            [uuidLen + 1]ruleSet
	first, prev, next [256]ruleSet
	after, before     [maxWords]ruleSet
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
	for table, marks := range map[*[256]ruleSet]string{&t.first: r.cues.first, &t.prev: r.cues.prev, &t.next: r.cues.next} {
		for _, b := range []byte(marks) {
			table[b] |= bit
		}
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
	cued := t.length[n] | t.first[sc.token[0]] | t.prev[sc.prev()] | t.next[next] | t.after[sc.word(sc.label()).id]
	if sc.shape&(integer|numeric) != 0 && (next == ' ' || next == '\'') {
		following, _ := sc.readForward(sc.end)
		cued |= t.before[following]
	}
	return cued & t.shape[sc.shape] & t.longEnough[n]
}
