package masking

// escapeLen returns the length of the escape sequence at i, such as \n, \u0026, %3A, &quot;, &#46; or a terminal's
// colour code, and the byte that it stands for. The length is 0 if there is none.
func escapeLen(s string, i int) (n int, meaning byte) {
	switch s[i] {
	case '\\':
		switch next := at(s, i+1); {
		case next == 'n' || next == 'r':
			return 2, '\n'
		case next == 't':
			return 2, '\t'
		case fits(s, i, `\u00xx`):
			return 6, hexByte(s[i+4:])
		}
	case '%':
		if fits(s, i, "%xx") && s[i+1] <= '7' && classOf[hexByte(s[i+1:])]&alnum == 0 {
			return 3, hexByte(s[i+1:])
		}
	case '&':
		if fits(s, i, "&#99;") {
			return 5, byte(number(s[i+2 : i+4]))
		}
		for _, entity := range [...]string{`"&quot;`, "&&amp;", "<&lt;", ">&gt;", "'&apos;"} {
			if startsAt(s, i, entity[1:]) {
				return len(entity) - 1, entity[0]
			}
		}
	case '\x1b':
		if end := skip(s, i+2, digit); at(s, i+1) == '[' && at(s, end) == 'm' {
			return end + 1 - i, ' '
		}
	}
	return 0, 0
}

func hexByte(s string) byte {
	value := func(b byte) byte { return b&0xf + 9*(b>>6) }
	return value(s[0])<<4 | value(s[1])
}

// escapeEndingAt returns the start and the meaning of the escape sequence that ends at end, or end if there is none.
func escapeEndingAt(s string, end int) (start int, meaning byte) {
	for start = end - 2; start >= max(0, end-6); start-- {
		if classOf[s[start]] == escapeMark {
			if n, meaning := escapeLen(s, start); start+n == end {
				return start, meaning
			}
			break
		}
	}
	return end, 0
}

// escapeBefore returns the end of the escape sequence that the letters before end run into, as in \nrequest and
// %3Arequest, or 0.
func escapeBefore(s string, end int) int {
	mark := skipBack(s, end, alnum) - 1
	if at(s, mark) == '[' { // a colour code
		mark--
	}
	if is(s, mark, escapeMark) {
		if n, _ := escapeLen(s, mark); mark+n < end {
			return mark + n
		}
	}
	return 0
}
