package masking

import "strings"

// findSessionName masks the session in the ARN of an assumed role, if an SDK made it up.
func findSessionName(sc *scanner) match {
	s := sc.s
	role := skipBack(s, sc.start-1, inToken)
	for sc.start-role < reach && strings.IndexByte(".+=,@", at(s, role-1)) >= 0 {
		role = skipBack(s, role-1, inToken)
	}
	if sc.prev() != '/' || !endsAt(s, role, ":assumed-role/") {
		return match{}
	}
	start, end := sc.start, sc.end
	for at(s, end) == '.' && is(s, end+1, alnum) {
		end = skipAll(s, end+1, inToken)
	}
	// An instance's id or a person's address says who was refused.
	if startsAt(s, start, "i-0") || at(s, end) == '@' || !looksGenerated(s[start:end]) && randomSuffixStart(s[start:end]) < 0 {
		return keep(end)
	}
	return mask(start, end)
}
