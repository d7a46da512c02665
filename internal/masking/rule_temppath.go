package masking

import "strings"

// findTempSuffix masks what follows a dot in the name of a temporary file, wherever the file is.
func findTempSuffix(sc *scanner) match {
	s, token := sc.s, sc.token
	number := skipBack(s, sc.end, digit)
	switch n := sc.end - number; {
	case sc.prev() != '.':
	case endsAt(s, sc.start, "/..") && fits(s, sc.start, "9999_99_99_99_99_99.9"): // the kubelet's atomic writer
		return mask(sc.start, skip(s, sc.end+1, digit))
	case len(token) == 8 && only(token, hexDigit) && holds(token, upper) && gapOf[sc.next()] == gapQuote, // the AWS CLI
		endsAt(s, sc.start, "tmp.") && len(token) >= 6 && only(token, alnum) && (len(token) == 10 || !readsAsWord(token)): // mktemp
		return sc.whole()
	case n >= 8 && n <= 10 && !isDate(s[number:sc.end]) && (endsAt(s, number, "/PostgreSQL.") ||
		only(s[sc.start:number], lower) && number-sc.start <= 4 && sc.next() != '.'): // os.CreateTemp: .index.yaml1234567890
		return mask(number, sc.end)
	}
	return match{}
}

// findPrefixedTempName masks the rest of a name whose prefix a library gives to temporary things, wherever they are.
func findPrefixedTempName(sc *scanner) match {
	s, token := sc.s, sc.token
	const mkstempLen = 6
	if i := sc.end - mkstempLen; is(s, i-1, joiner) && (endsAt(s, i, "incoming-") && !readsAsWord(s[i:sc.end]) ||
		skipOne(s, sc.start, "tmp_pack_", "tmp_idx_", "tmp_obj_", "tmp_rev_") == i) { // Git
		return mask(i, sc.end)
	}
	if strings.HasPrefix(token, "tmp") && sc.uuid < 0 &&
		(isPythonTempName(s, sc.start+len("tmp")) && (sc.prev() == '/' || sc.prev() == '.' || !readsAsWord(token)) ||
			len(token) == len("tmp")+mkstempLen && (sc.prev() == '.' || !readsAsWord(token[3:]) && token[3] != '-')) {
		return mask(sc.start+len("tmp"), skip(s, sc.start, inToken))
	}
	if i := skipOne(token, 0, "temp-", "tmp-"); i > 0 && sc.uuid < 0 && holds(token, upper) { // words, then base64
		for end := skip(token, i, lower); end-i >= 4 && at(token, end) == '-'; end = skip(token, i, lower) {
			i = end + 1
		}
		if isOpaque(token[i:]) {
			return mask(sc.start+i, skip(s, sc.end, joiner))
		}
	}
	if i := skipBack(s, sc.end, upper|digit); sc.end-i >= 3 && endsAt(s, i, "_tmp") && only(s[i:sc.end], digit) { // PostgreSQL
		return mask(i, decimalEnd(s, i))
	} else if at(s, i-1) == '_' && (strings.Contains(token, "TEMP_") || strings.Contains(token, "TMP_")) &&
		sc.end-i >= 10 && oddness(s[i:sc.end]) >= 6 { // a table
		return mask(i, sc.end)
	}
	return match{}
}

// findTempName masks the random part of a name in a temporary directory, or of one that says it is temporary, and
// leaves the rest of the path.
func findTempName(sc *scanner) match {
	s, token := sc.s, sc.token
	depth := -1
	if sc.start < sc.tempPathEnd && strings.IndexByte(`/\.-_`, sc.prev()) >= 0 {
		depth = tempDepth(s, sc.start)
	}
	tempExtension := startsAt(s, sc.end, ".tmp") || endsAt(s, sc.start, ".tmp.")
	selfNamed := tempExtension || saysTemporary(token) || sc.next() == '.' && startsAt(s, skip(s, sc.end+1, alnum), ".tmp")
	switch i := sc.uuid; {
	case depth < 0 && !selfNamed, i > 0 && depth > 0 && !selfNamed:
		return match{}
	case i >= 0:
		return mask(sc.start+i, sc.start+i+uuidLen)
	}
	if depth >= 0 {
		if m := sc.findLibraryTempName(); m.end > 0 {
			return m
		}
	}
	if depth == 0 || tempExtension || skipOne(token, 0, "tmp_", "tmp-", "temp-") > 0 {
		if start := randomSuffixStart(token); start >= 0 {
			return mask(sc.start+start, sc.end)
		}
	}
	if start, end := randomNumberIn(token); end > 0 {
		// What follows the number in the same name is as random: ansible-tmp-1699.12-123-456.
		end += sc.start
		for (is(s, end, joiner) || at(s, end) == '.') && is(s, end+1, digit) && !is(s, skip(s, end+1, digit), letter) {
			end = skipAll(s, end+1, digit)
		}
		return mask(sc.start+start, max(end, skip(s, end, alnum)))
	}
	return match{}
}

// findLibraryTempName masks the random parts of the names that pip, Ansible, Ruby and .NET make up.
func (sc *scanner) findLibraryTempName() match {
	s, token := sc.s, sc.token
	end, date, extensionEnd := skip(s, sc.end, inToken), skip(token, 0, letter|joiner), skip(s, sc.end+1, lower|digit)
	switch {
	case strings.HasPrefix(token, "pip-") && end-9 > sc.start+len("pip") && at(s, end-9) == '-' && isPythonTempName(s, end-8):
		return mask(end-8, end)
	case strings.HasPrefix(token, "ansible-local-"): // a pid, and Python's eight characters
		return mask(sc.start+len("ansible-local-"), end)
	case fits(token, date, "20999999-9") && strings.Count(token[date:], "-") == 2: // date-pid-random
		return mask(sc.start+date, sc.end)
	case sc.prev() == '\\' && len(token) == 8 && sc.next() == '.' && extensionEnd-sc.end == 4 && only(token, lower|digit) &&
		flips(s[sc.start:extensionEnd]) >= 2:
		return mask(sc.start, extensionEnd)
	}
	return match{}
}

func saysTemporary(name string) bool {
	return strings.Contains(name, "tmp") || startsAt(name, 0, "temp") && is(name, len("temp"), joiner) || startsAt(name, 0, "go-build")
}

// tempDepth returns how many directories lie between a temporary one and the name that i is in, or -1 if the path has
// no temporary directory.
func tempDepth(s string, i int) int {
	depth := -1
	for limit := i - reach/2; i > 0 && i > limit; {
		start := i
		for start > max(0, limit) && (classOf[s[start-1]]&inToken != 0 || s[start-1] == '.') {
			start--
		}
		if depth >= 0 && isTempDir(s[start:i]) {
			return depth
		}
		if i = start; at(s, i-1) != '/' && at(s, i-1) != '\\' {
			break
		}
		for i > max(0, limit) && (s[i-1] == '/' || s[i-1] == '\\') {
			i--
		}
		depth++
	}
	return -1
}

func isTempDir(name string) bool {
	switch name {
	case "tmp", ".tmp", "_tmp", "temp", "Temp", "TEMP", "TMP", "_temp", "T", "tmpmounts", "tmpdir", "shm", "scratch":
		return true
	}
	return false
}

// isPythonTempName reports whether the eight characters that Python's tempfile picks start at i.
func isPythonTempName(s string, i int) bool {
	end := skip(s, i, inToken)
	return end-i == 8 && !holds(s[i:end], upper) && !strings.Contains(s[i:end], "-")
}

// randomNumberIn returns the first run of digits in name that is long enough to be random and is not a date.
func randomNumberIn(name string) (start, end int) {
	const accountIDLen = 12
	for start < len(name) {
		end = skip(name, start, digit)
		if run := name[start:end]; len(run) >= 6 && len(run) != accountIDLen && !isDate(run) &&
			skip(name, end, hexDigit)-skipBack(name, start, hexDigit) < 32 { // not a stretch of a digest
			return start, end
		}
		start = end + 1
	}
	return 0, 0
}

func isDate(digits string) bool {
	return len(digits) == 8 && strings.HasPrefix(digits, "20") && digits[4:6] <= "12" && digits[6:] <= "31"
}

// randomSuffixStart returns where name ends in what mkdtemp, Python's tempfile or a short hex id put there, or -1.
func randomSuffixStart(name string) int {
	start := skipBack(name, len(name), alnum)
	suffix := name[start:]
	k := classes(suffix)
	switch n := len(suffix); {
	case n == 40 || n == 64:
		return -1 // a commit or a digest
	case n >= 8 && only(suffix, hexDigit) && k&digit != 0 && flips(suffix) >= 2,
		n >= 6 && k&upper != 0 && k&lower != 0 && (flips(suffix)*3 >= n || n == 6 && start > 0 && holds(suffix[1:], upper)),
		(n >= 8 || n >= 6 && start > 0) && flips(suffix) >= 3:
		return start
	}
	if i := len(name) - 8; is(name, i-1, joiner) && isPythonTempName(name, i) &&
		(strings.HasPrefix(name, "pip-") || isRandomPart(name[i:])) {
		return i
	}
	return -1
}

// isRandomPart reports whether s, from a name that is expected to hold a random part, is neither a word nor a number.
func isRandomPart(s string) bool {
	if k := classes(s); k&letter == 0 || k&lower == 0 && k&digit == 0 || readsAsWord(s) {
		return false
	}
	return flips(s) >= 2 || oddness(s) >= 5 || is(s, 0, digit) && len(s)-skip(s, 0, digit) > 3
}
