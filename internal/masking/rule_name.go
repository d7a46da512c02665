package masking

import "strings"

// inSuffixAlphabet marks the characters of Kubernetes' generateName, which has no vowels so as to spell no words.
var inSuffixAlphabet = byteSet("bcdfghjklmnpqrstvwxz2456789")

var (
	// lastingThings keep their name, however it was made.
	lastingThings = vocab(`node nodes namespace bucket cluster host image user database secret volume pvc claim machine`)
	newMachine    = vocab(`create-machine creating-machine created-machine`)
	// idPrefixes and a suffix make up the whole id of something lasting, at Rancher and at Confluent.
	idPrefixes     = vocab(`c p u m env lkc pkc lsrc psrc lksqlc lcc lfcp sa op`)
	failedCreation = vocab(`creation-failed`)
	revisionWord   = vocab(`revision revision-name`)
	eventWords     = vocab(`warning normal event events`)
	imageWord      = vocab(`image`)
	clientIDLabel  = vocab(`client-id`)
	jobWords       = vocab(`job jobs batch pod pods`)
	// numberedThings get a new number on each try.
	numberedThings = vocab(`placeholder build run attempt try retry query rabbitmqcli`)
)

// findGeneratedName masks the part of a name that a program made up for this try.
func findGeneratedName(sc *scanner) match {
	token := sc.token
	if sc.followsSuffix() { // an object that a generated one made in turn
		return mask(sc.start, sc.start+generatedSuffixLen)
	}
	if len(token) == 16 && sc.prev() == '.' && token > "15" && token < "1d" && only(token, digit|lowerHex) && sc.mentions(eventWords) {
		return sc.whole() // an Event is named for its object, and the time in hex
	}
	hyphen := strings.IndexByte(token, '-')
	if hyphen < 0 {
		return match{}
	}
	if sc.prev() == '.' && endsAt(sc.s, sc.start, "amq.") { // a queue or a consumer that RabbitMQ named
		return mask(sc.start+hyphen+1, skip(sc.s, sc.end, joiner))
	}
	if len(token) == hyphen+1+generatedSuffixLen && idPrefixes.words.has(dictionary.lookup(token[:hyphen])) && !sc.labelled(jobWords) {
		return match{}
	}
	if m := sc.findNamedTry(); m.end > 0 {
		return m
	}
	if i := indexGeneratedSuffix(token); i >= 0 && !sc.isLastingName() {
		return mask(sc.start+i, sc.start+i+generatedSuffixLen)
	}
	if i := sc.end - generatedSuffixLen; at(sc.s, i-1) == '-' && inAlphabet(sc.s[i:sc.end]) && sc.followsTemplateHash(i) {
		return mask(i, sc.end)
	}
	if len(token) > minRandomPart && sc.labelled(jobWords) {
		i := sc.start + strings.LastIndexByte(token, '-') + 1
		if part := sc.s[i:skip(sc.s, i, alnum)]; len(part) >= minRandomPart && holds(part, lowerRest) &&
			oddness(part) >= 4 && !spellsWords(part) {
			return mask(i, i+len(part))
		}
	}
	if strings.HasPrefix(token, "v-") && strings.Count(token, "-") >= 3 { // a user that Vault made: v-auth-role-random-time
		for i := len("v-"); i < len(token); i = skip(token, i, alnum) + 1 {
			if part := token[i:skip(token, i, alnum)]; len(part) >= 8 && flips(part) >= 2 {
				return mask(sc.start+i, sc.end)
			}
		}
	}
	if sc.uuid >= 0 {
		return match{}
	}
	for i := hyphen + 1; i < len(token); i++ {
		if token[i-1] != '-' || !isDigit(token[i]) {
			continue
		}
		if end := skipAll(token, i, digit); !is(token, end, letter) && sc.isFreshNumber(sc.start+i, token[i:end]) &&
			!sc.isImageTag() && !sc.continuesNumber() && !sc.isHostName() {
			return mask(sc.start+i, sc.start+end)
		}
	}
	return match{}
}

func (sc *scanner) isLastingName() bool {
	return sc.labelled(lastingThings) && sc.word(0).gap&(gapAssign|gapSlash) == 0 && !sc.labelled(newMachine) ||
		sc.isImageTag() || sc.isHostName()
}

func (sc *scanner) isHostName() bool { return sc.prev() == '/' && endsAt(sc.s, sc.start, "://") }

// findNamedTry masks the end of a name that a platform gives to each try: an instance of a group that cannot be
// created, a revision of Cloud Run, the pod of a GitLab job.
func (sc *scanner) findNamedTry() match {
	s := sc.s
	if len(sc.token) < len("a-00001-abc") || s[sc.end-4] != '-' && s[sc.end-5] != '-' && s[sc.end-9] != '-' {
		return match{}
	}
	last := skipBack(s, sc.end, lower|digit)
	switch n := sc.end - last; {
	case n == 4 && fits(s, last-len("-12345678-"), "-xxxxxxxx-") && sc.followedBy(sc.end, failedCreation):
		return mask(last-len("12345678-"), sc.end)
	case n == 3 && fits(s, last-len("-00001-"), "-09999-") && sc.labelled(revisionWord):
		return mask(last-len("00001-"), sc.end)
	case n == 8 && at(s, last-1) == '-' && endsAt(s, skipBack(s, last-1, digit), "-concurrent-"):
		return mask(last, sc.end)
	}
	return match{}
}

func (sc *scanner) isImageTag() bool {
	return sc.prev() == ':' && (at(sc.s, skipBack(sc.s, sc.start-1, inToken)-1) == '/' || sc.near(3, imageWord))
}

// isFreshNumber reports whether digits, a part of the token that starts at start, differ on each try.
func (sc *scanner) isFreshNumber(start int, digits string) bool {
	switch n := len(digits); {
	case n == 26 && strings.HasPrefix(digits, "20"): // Terraform's unique id: a time and a counter
		return sc.next() != '/'
	case n == 19 && digits > "15" && digits < "21": // the time in nanoseconds
		return true
	case n == 13 && digits > "15" && digits < "21": // in milliseconds
		return sc.near(3, jobWords)
	case start+n == sc.end && skipOne(sc.token, 0, "consumer-", "producer-", "adminclient-") > 0: // a Kafka client
		return sc.labelled(clientIDLabel) || sc.prev() == '#'
	case n >= 4 && endsAt(sc.s, start, "task-") && start == sc.start+len("task-"), n >= 6 && endsAt(sc.s, start, "/new-"):
		return true
	case n == 10 && digits > "15" && digits < "21": // the time in seconds, from an older CronJob or a hook
		return number(digits)%60 == 0 && sc.near(3, jobWords) || endsAt(sc.s, start, "sync-")
	case n == 8 && digits > "25" && digits < "36": // a CronJob's time, in minutes
		return sc.near(3, jobWords)
	}
	before := dictionary.lookup(sc.s[skipBack(sc.s, start-1, letter) : start-1])
	return numberedThings.words.has(before) && !isDate(digits) && !sc.isChosenBuild(start, digits)
}

// isChosenBuild reports whether digits, which start at start, number a machine or a pod that is named "build", and no build that failed.
func (sc *scanner) isChosenBuild(start int, digits string) bool {
	return endsAt(sc.s, start, "build-") && !endsAt(sc.s, start, "connect-build-") &&
		(len(digits) == 1 || digits[0] == '0' || !sc.followedBy(sc.end, failureWords))
}

const (
	generatedSuffixLen = 5
	minRandomPart      = 16 // of a name that is not from generateName
)

// mayStartSuffix is a quick look at whether a generated suffix starts at i.
func mayStartSuffix(s string, i int) bool {
	return i+generatedSuffixLen <= len(s) && inSuffixAlphabet[s[i]] && inSuffixAlphabet[s[i+1]] && inSuffixAlphabet[s[i+2]]
}

// indexGeneratedSuffix returns the offset in name of five characters that generateName may have added, or -1.
func indexGeneratedSuffix(name string) int {
	for i := 2; i <= len(name)-generatedSuffixLen; i++ {
		if name[i-1] == '-' && !is(name, i+generatedSuffixLen, alnum) {
			if suffix := name[i : i+generatedSuffixLen]; inAlphabet(suffix) && !isChosenSuffix(suffix) {
				return i
			}
		}
	}
	return -1
}

// isChosenSuffix reports whether a suffix from the alphabet is more likely a number, a size or an abbreviation.
func isChosenSuffix(suffix string) bool {
	if only(suffix, digit) || only(suffix[:3], digit) && skipOne(suffix, 3, "gb", "mb", "tb", "kb", "ms") > 3 ||
		suffix[0] == 'v' && only(suffix[1:], digit) {
		return true
	}
	return skipOne(suffix, 0, "http", "smtp", "sftp", "pgsql", "mssql", "psql", "nfsv", "pkcs", "html", "grpc", "dhcp", "mqtt", "xxxxx") > 0
}

// followsTemplateHash reports whether a ReplicaSet's hash and a hyphen end at i, so that even a number there is random.
func (sc *scanner) followsTemplateHash(i int) bool {
	hash := skipBack(sc.s, i-1, alnum)
	return hash > sc.start && i-1-hash >= 8 && i-1-hash <= 10 && inAlphabet(sc.s[hash:i-1]) && !sc.isLastingName()
}

func inAlphabet(s string) bool {
	for i := range len(s) {
		if !inSuffixAlphabet[s[i]] {
			return false
		}
	}
	return true
}

// followsSuffix reports whether the token starts with a generated suffix, and comes right after another.
func (sc *scanner) followsSuffix() bool {
	end := sc.start + generatedSuffixLen
	if sc.prev() != '-' || end > sc.end || is(sc.s, end, alnum) || !inAlphabet(sc.s[sc.start:end]) ||
		isChosenSuffix(sc.s[sc.start:end]) {
		return false
	}
	n := len(sc.spans)
	return n > 0 && sc.spans[n-1].End == sc.start-1 && sc.spans[n-1].Mask == randomMask || endsAt(sc.s, sc.start-1, randomMask)
}
