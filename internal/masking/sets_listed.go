package masking

// orderLists orders the lists of names that have no brackets.
func (sc *scanner) orderLists() {
	if sc.orderNamedLists(); len(sc.spans) == 0 {
		sc.orderIntroducedLists()
	}
}

// orderNamedLists orders a list of names that has no brackets: "missing keys: b, a".
func (sc *scanner) orderNamedLists() {
	s := sc.s
	for i := 0; ; {
		if i = indexFrom(s, i, ':') + 1; i >= len(s) {
			return
		}
		if at(s, i-2) != 's' || s[i] != ' ' { // the names of sets are plurals
			continue
		}
		i++
		parts := sc.parts[:0]
		for start := i; len(parts) < maxParts; {
			end := itemEnd(s, start)
			if end == start {
				parts = nil
				break
			}
			parts = append(parts, part{start, end})
			if !startsAt(s, end, ", ") {
				break
			}
			start = end + len(", ")
		}
		if len(parts) < 2 {
			continue
		}
		end := parts[len(parts)-1].end
		if sc.lookFrom(i); endsList(at(s, end)) && sc.labelled(setNames) {
			sc.order(parts, false)
		}
		i = end
	}
}

// listVerdicts end a clause that introduces a set: "these are not ready: b, a".
var listVerdicts = vocab(`cycle missing not-ready not-found not-allowed not-supported not-set unhealthy one-of
	waiting-for are-required`)

// orderIntroducedLists orders the names after a verdict, and those in quotes or parentheses after the name of a set. It
// starts from the commas, which are rarer than what may introduce a list.
func (sc *scanner) orderIntroducedLists() {
	s := sc.s
	for comma := indexFrom(s, 0, ','); comma < len(s); comma = indexFrom(s, comma+1, ',') {
		if at(s, comma+1) != ' ' || listSigns(s, comma)&listSign == 0 {
			continue
		}
		start := listStart(s, comma)
		colon := endsAt(s, start, ": ")
		if sc.lookFrom(start); colon && !sc.labelled(listVerdicts) || !colon && !sc.labelled(setNames) {
			continue
		}
		parts := append(sc.parts[:0], part{start, comma})
		for startsAt(s, comma, ", ") && len(parts) < maxParts && itemEnd(s, comma+len(", ")) > comma+len(", ") {
			start = comma + len(", ")
			comma = itemEnd(s, start)
			parts = append(parts, part{start, comma})
		}
		if len(parts) > 1 && endsList(at(s, comma)) {
			sc.order(parts, false)
		}
		if comma == len(s) {
			return
		}
	}
}

// listStart returns the start of the name before comma, if a colon or a plural comes before that, and else -1.
func listStart(s string, comma int) int {
	start := comma
	for start > max(0, comma-reach) && s[start-1] != ' ' && s[start-1] != '(' && s[start-1] != ',' {
		start--
	}
	introduced := endsAt(s, start, ": ") || endsAt(s, start, "s (") || endsAt(s, start, "s ") && gapOf[s[start]] == gapQuote
	if !introduced || start == comma || itemEnd(s, start) != comma {
		return -1
	}
	return start
}

// orderSubjects orders a named list whose members each start with a qualified name, and may go on: "APIs: a.io/v1:
// gone, b.io/v1: denied", "requirements a.io/zone In [x], a.io/arch In [y]".
func (sc *scanner) orderSubjects() {
	s := sc.s
	for comma := indexFrom(s, 0, ','); comma < len(s); comma = indexFrom(s, comma+1, ',') {
		if at(s, comma+1) != ' ' || !startsWithQualifiedName(s[comma+len(", "):]) {
			continue
		}
		for start := comma - 1; start > max(1, comma-reach) && s[start] != '\n' && s[start] != ','; start-- {
			if s[start-1] != ' ' || s[start-2] != ':' && s[start-2] != 's' || !startsWithQualifiedName(s[start:]) {
				continue
			}
			if sc.lookFrom(start); sc.labelled(setNames) || sc.labelled(listVerdicts) {
				end := lastPartEnd(s, start)
				comma = max(comma, end)
				if parts := sc.split(start, end, ", ", startsWithQualifiedName); len(parts) > 1 {
					sc.order(parts, true)
				}
				break
			}
		}
		if comma == len(s) {
			return
		}
	}
}

// startsWithQualifiedName reports whether s starts with a name such as example.com/v1 or aws_vpc.main.
func startsWithQualifiedName(s string) bool {
	end := skip(s, 0, lower|digit|joiner)
	return is(s, 0, lower) && (at(s, end) == '.' || at(s, end) == '/') && is(s, end+1, alnum) && is(s, end+2, alnum)
}

// joinsName marks what may stand between the parts of a name.
var joinsName = byteSet("./:")

// itemEnd returns the end of the name at i, which may be in quotes, or i if there is none.
func itemEnd(s string, i int) int {
	end, quote := i, at(s, i)
	quoted := quote == '"' || quote == '\''
	if quoted {
		end++
	}
	for end = skip(s, end, inToken); end-i < reach && joinsName[at(s, end)] && is(s, end+1, alnum); {
		end = skip(s, end+1, inToken)
	}
	if !quoted {
		return end
	}
	if at(s, end) != quote {
		return i
	}
	return end + 1
}
