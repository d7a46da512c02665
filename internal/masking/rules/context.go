package rules

import (
	"math"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// A context is something that holds, or not, for the value that a rule has found.
//
// Lists of words are as [token.NewSet] takes them, and layouts as [token.Fits] does.
type context struct {
	holds func(*token.Text) bool
	signs []token.Sign // if not nil, it can hold only for a value that has one of these
}

// check makes a context of any function.
func check(holds func(*token.Text) bool) context { return context{holds: holds} }

type all []context

func (contexts all) hold(t *token.Text) bool {
	return !slices.ContainsFunc(contexts, func(c context) bool { return !c.holds(t) })
}

func (contexts all) anyHolds(t *token.Text) bool {
	return slices.ContainsFunc(contexts, func(c context) bool { return c.holds(t) })
}

// both holds if each of contexts does. It is quickest if the rarest comes first.
func both(contexts ...context) context {
	for _, c := range contexts {
		if c.signs != nil {
			return context{all(contexts).hold, c.signs}
		}
	}
	return check(all(contexts).hold)
}

// either holds if one of contexts does.
func either(contexts ...context) context {
	var signs []token.Sign
	for _, c := range contexts {
		if c.signs == nil {
			return check(all(contexts).anyHolds)
		}
		signs = append(signs, c.signs...)
	}
	return context{all(contexts).anyHolds, signs}
}

func not(c context) context { return check(func(t *token.Text) bool { return !c.holds(t) }) }

// after holds if one of words introduces the value, with nothing but words such as "is" and "of" in between.
func after(words string) context {
	set := token.NewSet(words)
	return context{func(t *token.Text) bool { return t.After(set) }, token.SignsAfter(set)}
}

// follows holds if one of words is the very last before the value, whatever parts them.
func follows(words string) context {
	set := token.NewSet(words)
	return context{func(t *token.Text) bool { return t.WordIs(0, set) }, token.SignsAfter(set)}
}

// before holds if one of words comes next after the value, in the same clause.
func before(words string) context {
	set := token.NewSet(words)
	return context{func(t *token.Text) bool { return t.Before(set) }, token.SignsBefore(set)}
}

// near holds if one of words is among the n before the value.
func near(n int, words string) context { return nearUpTo(0, n, words) }

// inClause is like near, but does not look past a comma or the start of a sentence.
func inClause(n int, words string) context { return nearUpTo(token.Break, n, words) }

func nearUpTo(stop token.Gap, n int, words string) context {
	set := token.NewSet(words)
	return check(func(t *token.Text) bool { return t.Near(n, set, stop) })
}

// inPhrase is the punctuation that may part the words of one key or label.
const inPhrase = token.Space | token.Join | token.Dot

// inKey holds if one of words is in the key that introduces the value, such as "maxPoolSize" or "connections in use".
// In prose, where nothing shows where the key starts, only the two nearest words count.
func inKey(words string) context {
	set := token.NewSet(words)
	return check(func(t *token.Text) bool {
		label, length := t.Label(), 2
		if assigned.holds(t) {
			length = 6
		}
		for n := label; label >= 0 && n < label+length; n++ {
			if n > label && !t.Gap(n).Only(inPhrase) {
				break
			}
			if t.WordIs(n, set) {
				return true
			}
		}
		return false
	})
}

// mentions holds if one of words is anywhere in the message. It costs the most, so it goes last in a rule.
func mentions(words string) context {
	set := token.NewSet(words)
	return check(func(t *token.Text) bool { return t.Mentions(set) })
}

// under holds if the token is in a path, with from minDepth to maxDepth directories between it and one of dirs.
func under(dirs string, minDepth, maxDepth int) context {
	set := token.NewSet(dirs)
	return check(func(t *token.Text) bool {
		depth := t.Depth(set)
		return minDepth <= depth && depth <= maxDepth
	})
}

// afterPart holds if the value follows one of words within its token: run-12, or pid12.
func afterPart(words string) context {
	set := token.NewSet(words)
	return check(func(t *token.Text) bool {
		prefix := strings.TrimSuffix(t.Prefix(), "-")
		return set.Has(prefix[token.SkipBack(prefix, len(prefix), token.Letter):])
	})
}

// left holds if one of layouts comes right before the value.
func left(layouts ...string) context {
	return context{func(t *token.Text) bool { return token.EndsWith(t.S, t.Value.Start, layouts...) }, token.SignsLeft(layouts)}
}

// right holds if one of layouts comes right after the value.
func right(layouts ...string) context {
	return context{func(t *token.Text) bool { return token.StartsWith(t.S, t.Value.End, layouts...) }, token.SignsRight(layouts)}
}

// leftOfToken is like left for the token, of which the value may be a later part.
func leftOfToken(layouts ...string) context {
	return check(func(t *token.Text) bool { return token.EndsWith(t.S, t.Token.Start, layouts...) })
}

// leftOfKey is like left for the name that one mark parts from the value: the "?" in "?key=value".
func leftOfKey(layouts ...string) context {
	return check(func(t *token.Text) bool {
		return token.EndsWith(t.S, token.SkipBack(t.S, t.Value.Start-1, token.InName), layouts...)
	})
}

// starts holds if the token starts with one of layouts.
func starts(layouts ...string) context {
	return context{func(t *token.Text) bool { return token.StartsWith(t.S, t.Token.Start, layouts...) }, token.SignsStart(layouts)}
}

// ends holds if the value ends with one of layouts.
func ends(layouts ...string) context {
	return check(func(t *token.Text) bool { return token.EndsWith(t.S, t.Value.End, layouts...) })
}

// length holds if the value has from least to most bytes.
func length(least, most int) context {
	holds := func(t *token.Text) bool { return least <= t.Value.Len() && t.Value.Len() <= most }
	return context{holds, token.SignsLength(least, most)}
}

func atLeast(n int) context { return length(n, math.MaxInt) }

// is holds if the value passes test.
func is(test func(value string) bool) context {
	return check(func(t *token.Text) bool { return test(t.Sample()) })
}

// only holds if all the value's bytes are of class k, and has if one is.
func only(k token.Class) context { return is(func(v string) bool { return token.Only(v, k) }) }
func has(k token.Class) context  { return is(func(v string) bool { return token.Holds(v, k) }) }

// between holds if the value's digits make a number from least to most.
func between(least, most int64) context {
	return is(func(v string) bool { return least <= token.Int(v) && token.Int(v) <= most })
}

func multipleOf(n int64) context { return is(func(v string) bool { return token.Int(v)%n == 0 }) }
func decimals(n int) context     { return is(func(v string) bool { return token.Decimals(v) >= n }) }

var (
	// assigned holds for the value of a key: "key: value", "key=value" or <key>value</key>.
	assigned   = check(func(t *token.Text) bool { return t.Gap(0).Has(token.Assign) })
	unlabelled = check(func(t *token.Text) bool { return t.Label() < 0 })
	// inPath holds for an element of a path.
	inPath = check(func(t *token.Text) bool { return t.Gap(0).Has(token.Slash) && !t.Gap(0).Has(token.Space) })
	// inName holds for a later part of a longer name.
	inName = check(func(t *token.Text) bool {
		return t.Value.Start > t.Token.Start || t.Gap(0).Only(token.Join|token.Dot)
	})
)

// phrases returns the list of each of firsts followed by each of seconds.
func phrases(firsts, seconds string) string {
	var list strings.Builder
	for first := range strings.FieldsSeq(firsts) {
		for second := range strings.FieldsSeq(seconds) {
			list.WriteString(" " + first + "-" + second)
		}
	}
	return list.String() + " "
}

// idOf returns the labels for the id of each of things: request-id, request-uuid, requestid and so on.
func idOf(things string) string {
	return phrases(things, idWords) + strings.Join(strings.Fields(things), "id ") + "id "
}

// Words that several rules share.
const (
	idWords = ` id ids identifier uuid guid ulid `

	// rejectedInput introduces a value that the user wrote and the server quotes back.
	rejectedInput = ` invalid-value unsupported-value duplicate-value parsing parsing-time parse parse-time
		invalid-duration invalid-date invalid-time invalid-timestamp invalid-uuid invalid-guid invalid-id `

	// checksums introduce a digest, which is as random as any id but names content.
	checksums = ` sha-# md-# h-# zh crc-# digest checksum hash fingerprint thumbprint integrity etag commit
		revision rev ref layer layers blob blobs image manifest serial serial-number expected got want wanted actual `

	// resourceStates follow the name of a thing.
	resourceStates = ` not-found was-not-found is-not-found does-not-exist doesn-t-exist already-exists is-in-use
		could-not-be-found cannot-be-found is-not-a-valid is-already is-still is-disabled is-not-authorized `

	// limits introduce a number that was configured.
	limits = ` max maximum limit allowed exceeded exhausted reached min minimum most least only giving gave all total-of configured `
)
