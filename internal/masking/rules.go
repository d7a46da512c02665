package masking

import "slices"

// A noise is a kind of volatile text: the name by which users know its rules, and the mask that takes its place.
type noise struct{ name, mask string }

// A rule recognises one form of a noise. It is asked about the tokens that show one of its cues.
type rule struct {
	noise
	find func(*scanner) match
	cues []cue
}

// A match is a rule's claim on a stretch of text that overlaps the token. The zero match claims nothing.
type match struct {
	start, end int
	keep       bool // the stretch is meaning, and no later rule may mask it
}

func mask(start, end int) match { return match{start: start, end: end} }
func keep(end int) match        { return match{end: end, keep: true} }

const (
	timeMask   = "<time>"
	randomMask = "<random>"
	idMask     = "<id>"
)

// defaultRules returns the rules in the order in which they are asked: the first to claim a token has it. So those
// that go by a label come before those that go by shape.
func defaultRules() []rule {
	var (
		compressed    = noise{"compressed", "<gzip>"}
		connectionID  = noise{"connection-id", idMask}
		containerID   = noise{"container-id", "<container-id>"}
		runtimeName   = noise{"container-id", randomMask}
		counter       = noise{"counter", "<n>"}
		duration      = noise{"duration", "<duration>"}
		gauge         = noise{"gauge", "<n>"}
		generatedName = noise{"generated-name", randomMask}
		pointer       = noise{"pointer", "<pointer>"}
		port          = noise{"port", "<port>"}
		processID     = noise{"process-id", idMask}
		requestID     = noise{"request-id", "<request-id>"}
		version       = noise{"resource-version", "<version>"}
		sessionName   = noise{"session-name", "<session>"}
		signedURL     = noise{"signed-url", "<signed>"}
		tempPath      = noise{"temp-path", randomMask}
		timestamp     = noise{"timestamp", timeMask}
		token         = noise{"token", "<token>"}
		uuid          = noise{"uuid", "<uuid>"}
	)
	const (
		opaque    = anyDigit | lettersID
		anyShape  = opaque | suffixed
		hexShapes = numeric | mixed
		lettered  = anyShape &^ integer
		numbers   = integer | numeric
	)
	type words = []*vocabulary
	weakLabels := words{traceLabels, collectionWords, versionedCollections, caseNumbers, supportLabels, secondIDs}
	form := func(n noise, find func(*scanner) match, cues ...cue) rule {
		return rule{noise: n, find: find, cues: cues}
	}
	return []rule{
		form(compressed, findGzip, cue{shapes: mixed, starts: gzipMagic}),
		form(signedURL, findSignedParameter, cue{shapes: opaque, prev: "=-_+/BF", after: words{signingParameters}}),
		form(requestID, findLabelledRequestID,
			cue{shapes: opaque, after: words{idWords}},
			cue{shapes: opaque, min: 5, after: weakLabels},
			cue{shapes: opaque, next: `.:|~!$*+/\%&@=-_`, after: weakLabels}),
		form(requestID, findEcho, cue{shapes: opaque, traits: mayEcho}),
		form(requestID, findPrefixedRequestID, cue{shapes: hexShapes, min: 13, starts: "00- 1- bqjob job operation req tx"}),
		form(requestID, findIDAfterErrorCode, cue{shapes: anyDigit, min: 16, max: 32, prevPrev: ",", prev: " ", next: ")"}),
		form(requestID, findQuotedRequestID, cue{shapes: anyDigit, min: 11, prevPrev: " '", prev: `'"-`}),
		form(requestID, findRequestIDInName, cue{shapes: anyDigit, min: 15, prev: "#."}, cue{shapes: integer, min: 15, next: "."}),
		form(requestID, findScopedID, cue{shapes: hexShapes, min: 25, max: 25}, cue{shapes: hexShapes, prevPrev: ":", prev: ":"}),
		form(requestID, findEdgeNode,
			cue{shapes: mixed, starts: "cache", next: " ", nextNext: "1"},
			cue{shapes: mixed, min: 11, max: 16, prevPrev: ":", prev: " "}),
		form(sessionName, findSessionName, cue{shapes: anyDigit, traits: inRoleARN, min: 8, prev: "/"}),
		form(timestamp, findTimestamp,
			cue{shapes: numeric, min: 10, starts: "0# 1# 2#"},
			cue{shapes: integer, min: 4, max: 4, next: "/.", nextNext: anyNumeral},
			cue{shapes: integer, max: 2, next: ":", nextNext: anyNumeral},
			cue{shapes: integer, next: ",", after: words{dateConstructors}}),
		form(timestamp, findLogHeaderTime,
			cue{shapes: mixed, min: 5, max: 5, starts: "I# W# E# F#"},
			cue{shapes: integer, min: 4, max: 4, prev: "["}),
		form(tempPath, findTempSuffix, cue{shapes: anyShape, min: 5, prev: "."}),
		form(tempPath, findPrefixedTempName,
			cue{shapes: lettered, min: 6, starts: "tmp temp TMP TEMP"},
			cue{shapes: lettered, traits: holdsJoiner, min: 9, starts: "incoming pgsql"},
			cue{shapes: lettered, traits: holdsJoiner | holdsCapital, min: 13}),
		form(tempPath, findTempName,
			cue{shapes: anyShape, traits: inTempPath, min: 5},
			cue{shapes: lettered, min: 5, starts: "tmp temp go-build"},
			cue{shapes: anyShape, min: 5, next: ".", nextNext: "t" + anyNumeral},
			cue{shapes: anyShape, min: 5, prevPrev: "p", prev: "."},
			cue{shapes: anyShape, traits: holdsJoiner, min: 9, prev: `/\.-_`}),
		form(uuid, findUUID, cue{shapes: hexShapes, traits: holdsUUID}),
		form(uuid, findCompactUUID, cue{shapes: hexShapes, min: compactUUIDLen, max: compactUUIDLen}),
		form(pointer, findJavaIdentity,
			cue{shapes: opaque, prev: "@$#"},
			cue{shapes: opaque, min: 6, max: 10, prevPrev: "@e=", prev: "=-"}),
		form(pointer, findBareAddress, cue{shapes: numbers, min: 12, max: 16, starts: "0000 8246"}),
		form(pointer, findAddress, cue{shapes: hexShapes, starts: "0x C- S-"}),
		form(containerID, findContainerID,
			cue{shapes: opaque, min: 64},
			cue{shapes: opaque, min: 10, max: 13, after: words{containerLabels, idWords, buildSteps}}),
		form(runtimeName, findRuntimeName, cue{shapes: mixed, min: 8, starts: "CNI extract lxc run session veth"}),
		form(token, findOpaqueToken,
			cue{shapes: opaque, after: words{tokenLabels, signedBytes}},
			cue{shapes: opaque &^ integer, traits: holdsCapital, min: 40},
			cue{shapes: opaque, min: 64, prev: "\nn"},
			cue{shapes: opaque, min: 40, next: "<\n"},
			cue{shapes: opaque &^ integer, min: 20, starts: "ASIA BECOME SUDO eyJ"},
			cue{shapes: opaque, min: 20, prev: "="},
			cue{shapes: opaque &^ integer, traits: holdsCapital, min: 20, next: ".:-_"},
			cue{shapes: opaque, next: `+\%`},
			cue{shapes: opaque &^ integer, traits: holdsCapital, next: "/"},
			cue{shapes: opaque, max: 12, next: "/"}),
		form(port, findEphemeralPort,
			cue{shapes: integer, min: 5, max: 5, starts: "3# 4# 5# 6#"},
			cue{shapes: integer, min: 4, max: 5, prev: ":", next: "-"}),
		form(port, findPortWithSerial, cue{shapes: numeric, traits: holdsJoiner, min: 7, prev: ":"}),
		form(version, findResourceVersion,
			cue{shapes: integer, after: words{versionLabels, positionLabels, secondVersions, tupleWord, versionWord}},
			cue{shapes: integer, prev: "(", after: words{anyMask}}),
		form(timestamp, findEpoch,
			cue{shapes: integer, min: 10, starts: "1# 2#"},
			cue{shapes: integer, min: 19, max: 19},
			cue{shapes: integer, prev: "+"},
			cue{shapes: integer, starts: "1.", nextNext: anyNumeral},
			cue{shapes: numbers, after: words{goTimeFields, incrementWord}}),
		form(duration, findDuration,
			cue{shapes: numeric, max: 20},
			cue{shapes: integer, next: ".,", nextNext: anyNumeral},
			cue{shapes: integer, next: " '", before: words{timeUnits}},
			cue{shapes: integer, after: words{bareDurations, bareVague, timeUnits, resetLabels, phases}}),
		form(duration, findISODuration, cue{shapes: mixed, starts: "PT"}),
		form(processID, findMarkedProcessID,
			cue{shapes: integer, prev: "<#=", next: ".]= "},
			cue{shapes: integer, next: "#)"},
			cue{shapes: integer, min: 12, next: ":", nextNext: "e"}),
		form(processID, findLabelledProcessID,
			cue{shapes: integer, after: words{processLabels, idWords, serialNumber}},
			cue{shapes: integer, next: " ", before: words{killedWords, endedWords}}),
		form(processID, findProcessIDInLogPrefix,
			cue{shapes: integer, prev: "[", next: "]"},
			cue{shapes: integer, after: words{anyMask, logLevels}},
			cue{shapes: integer, prevPrev: ",", prev: ","},
			cue{shapes: integer, next: " |:", nextNext: "<MCSX"}),
		form(processID, findThreadName,
			cue{shapes: hexShapes, min: 3, starts: "0x 7e 7f ffff hs_err pid spid Task Thread thread pool"},
			cue{shapes: mixed, traits: holdsJoiner, next: ")]"},
			cue{shapes: mixed, traits: holdsJoiner, next: ":,", nextNext: anyNumeral},
			cue{shapes: numeric, traits: holdsJoiner, max: 12, next: ")]"},
			cue{shapes: hexShapes, traits: holdsJoiner, after: words{threadOwners}},
			cue{shapes: hexShapes, min: 16, max: 16, next: ":"}),
		form(connectionID, findConnectionID,
			cue{shapes: anyDigit, after: words{connectionLabels, connectionValues, hexSerials, idWords}},
			cue{shapes: anyDigit, min: 8, max: 8, next: "."},
			cue{shapes: mixed, starts: "conn"},
			cue{shapes: integer, prev: "-*#"}),
		form(counter, findCounter,
			cue{shapes: integer, after: words{attemptLabels, numberedPaths, partNumber, failureWord}},
			cue{shapes: numbers, next: " ", before: words{attemptSuffixes, runningSuffixes, ordinalSuffixes, ofWord}},
			cue{shapes: integer, next: "/", nextNext: anyNumeral},
			cue{shapes: hexShapes, traits: holdsUUID, min: uuidLen + 3},
			cue{shapes: mixed, starts: "x#"}),
		form(gauge, findGauge,
			cue{shapes: numbers, after: words{gaugeLabels, countedNouns, crowds, remainingCalls}},
			cue{shapes: numbers, next: " '", before: words{ofWord, gaugeSuffixes, progressSuffixes, sizeUnits}},
			cue{shapes: integer, next: "./", nextNext: anyNumeral},
			cue{shapes: integer, next: "%"}),
		form(generatedName, findGeneratedName,
			cue{shapes: hexShapes | suffixed, traits: holdsJoiner, min: 5},
			cue{shapes: hexShapes | suffixed, min: 5, prev: "-"},
			cue{shapes: hexShapes, min: 16, max: 16, prev: "."}),
	}
}

// These are filled by init because the rules refer to them: a compressed blob is cleaned by the same rules.
var (
	rules        []rule
	defaultMasks []string
)

func init() {
	rules = defaultRules()
	for s := integer; s < shapeCount; s <<= 1 {
		cueTables[s] = newCueTable(s, rules)
	}
	for _, r := range rules {
		if !slices.Contains(defaultMasks, r.mask) {
			defaultMasks = append(defaultMasks, r.mask)
		}
	}
}

// RuleNames returns the names of the default rules, sorted.
func RuleNames() []string {
	names := []string{unorderedRule}
	for _, r := range rules {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Vocabularies that several rules share.
var (
	idWords = vocab(`id ids identifier uuid guid ulid`)
	anyMask = vocab(`*`)

	// rejectedInput introduces a value that the user wrote and the server quotes back.
	rejectedInput = vocab(`invalid-value unsupported-value duplicate-value parsing parsing-time parse parse-time
		invalid-duration invalid-date invalid-time invalid-timestamp invalid-uuid invalid-guid invalid-id`)

	// checksumWords introduce a digest, which is as random as any id but names content.
	checksumWords = vocab(`sha-# md-# h-# zh crc-# digest checksum hash fingerprint thumbprint integrity etag commit
		revision rev ref layer blob image manifest serial serial-number expected got want wanted actual`)
)
