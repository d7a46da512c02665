package rules

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

const tempDirs = `tmp temp t tmpmounts tmpdir shm scratch`

var (
	inTempDir  = under(tempDirs, 0, 0)
	inTempTree = under(tempDirs, 0, 16)
	// saysTemporary holds for a name that says so itself, wherever it is.
	saysTemporary = either(right(".tmp"), leftOfToken(".tmp."), starts("temp-", "temp_", "go-build"), check(func(t *token.Text) bool {
		name := t.Prefix()
		return strings.Contains(name, "tmp") || strings.Contains(name, "TEMP_") || strings.Contains(name, "TMP_")
	}))

	last6, last8, last10 = token.Last(6), token.Last(8), token.Last(10)
)

// tempRules mask the random part of a temporary name, and leave the rest of the path.
var tempRules = []rule{
	{noise: tempPath, certain: true, token: token.UUID, when: all{either(inTempDir, saysTemporary)}},
	{noise: tempPath, token: token.UUID, when: all{inTempTree}, unless: all{inName}},

	// The usual libraries add a fixed number of characters, which may happen to spell a word.
	{noise: tempPath, certain: true, token: last6, when: all{left(".tmp", "tmp_pack_", "tmp_idx_", "tmp_obj_", "tmp_rev_")}},
	{noise: tempPath, certain: true, token: last6, when: all{left("/tmp", "tmp.", "/incoming-"), is(token.IsRandomPart)}},
	{noise: tempPath, certain: true, token: last10, when: all{left("tmp.")}},
	{noise: tempPath, certain: true, token: last8, when: all{left("/tmp", `\tmp`, ".tmp")}},
	{noise: tempPath, certain: true, token: last8, when: all{left("tmp"), starts("tmp"), is(token.IsRandomPart)}},
	// /tmp/payload_a7_k2xq9
	{noise: tempPath, certain: true, token: last8, when: all{left("_", "-"), inTempDir, is(isPythonSuffix)}},

	{noise: tempPath, certain: true, token: token.LastOf("pip-", 8), when: all{left("-")}},

	// /tmp/render-417024090
	{noise: tempPath, certain: true, token: token.LongNumber, when: all{either(inTempDir, saysTemporary)}, unless: all{endsInRandomSuffix}},
	{noise: tempPath, token: token.LongNumber, when: all{inTempTree}, unless: all{inTempDir, tokenHoldsUUID}},
	// .index.yaml1234567890, as os.CreateTemp names a file beside its target
	{noise: tempPath, certain: true, token: token.LongNumber, when: all{leftOfToken("."), length(8, 10), only(token.Digit), followsExtension}},

	// /tmp/build-Zq4hL8
	{noise: tempPath, certain: true, token: token.LastPart,
		when: all{either(follows(tempDirs), left(".")), inTempDir, is(token.IsRandomSuffix)}, unless: all{tokenHoldsUUID}},
	{noise: tempPath, token: token.LastPart, when: all{either(left("-", "_", "."), right(".tmp")), atLeast(6), saysTemporary,
		either(both(has(token.Lower), is(token.IsRandomSuffix)), both(atLeast(10), is(token.IsRandomPart)))},
		unless: all{tokenHoldsUUID}},
	{noise: tempPath, certain: true, token: token.LastPart,
		when: all{left("9-", ">-"), inTempDir, is(token.IsRandomPart)}, unless: all{tokenHoldsUUID}},
}

var tokenHoldsUUID = check(func(t *token.Text) bool { return token.HoldsUUID(t.Name()) })

// endsInRandomSuffix holds if the value is digits that a random suffix happens to hold.
var endsInRandomSuffix = check(func(t *token.Text) bool {
	start := token.SkipBack(t.S, t.Token.End, token.Alnum)
	return start <= t.Value.Start && t.Value.End <= t.Token.End && token.IsRandomSuffix(t.S[start:t.Token.End])
})

func isPythonSuffix(s string) bool {
	return !token.Holds(s, token.Upper) && !strings.Contains(s, "-") && token.IsRandomPart(s)
}

var followsExtension = check(func(t *token.Text) bool {
	extension := t.Prefix()
	return len(extension) <= 4 && token.Only(extension, token.Lower) && token.At(t.S, t.Value.End) != '.'
})
