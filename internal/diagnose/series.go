package diagnose

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A series is the successive changes of one path, oldest first.
type series []fieldpath.Change

func (s series) last() fieldpath.Change { return s[len(s)-1] }

// mostly reports whether more than half of the changes fit. A loop goes on
// through the odd real change, which must not spoil its diagnosis.
func (s series) mostly(fits func(fieldpath.Change) bool) bool {
	n := 0
	for _, change := range s {
		if fits(change) {
			n++
		}
	}
	return 2*n > len(s)
}

// flips reports whether the path moves among a few values.
func (s series) flips(normalized func(any) any) bool {
	seen := map[jsontree.Digest]bool{}
	moves := 0
	for _, change := range s {
		old, now := jsontree.Hash(normalized(change.Old)), jsontree.Hash(normalized(change.New))
		if old != now {
			seen[old], seen[now] = true, true
			moves++
		}
	}
	return moves >= 2 && 2*moves > len(s) && len(seen) <= moves/2+1
}

// counts reports whether the path holds a whole number that moves one way.
func (s series) counts() bool {
	way := 0.0
	for _, change := range s {
		old, oldOK := number(change.Old)
		now, nowOK := number(change.New)
		isWhole := nowOK && now == math.Trunc(now)
		wasNumberOrAbsent := oldOK || change.Op == fieldpath.Added
		turns := way*(now-old) < 0
		if !isWhole || !wasNumberOrAbsent || turns {
			return false
		}
		if oldOK {
			way = now - old
		}
	}
	return true
}

// grows reports whether the path holds a text or a list that keeps getting longer.
func (s series) grows() bool {
	return s.mostly(func(change fieldpath.Change) bool {
		if old, now, ok := texts(change); ok {
			// Quoting escapes what it wraps.
			return old != "" && len(now) > len(old) && strings.Contains(unescaped.Replace(now), unescaped.Replace(old))
		}
		old, wasList := change.Old.([]any)
		now, isList := change.New.([]any)
		isLongerList := wasList && isList && len(now) > len(old)
		isNewElement := change.Op == fieldpath.Added && change.Path[len(change.Path)-1].Any
		return isLongerList || isNewElement
	})
}

var unescaped = strings.NewReplacer(`\`, "")

func isReorder(change fieldpath.Change) bool { return change.Op == fieldpath.Reordered }

// isNumeric allows for one side to be absent, since Go types omit a zero.
func isNumeric(change fieldpath.Change) bool {
	_, oldOK := number(change.Old)
	_, nowOK := number(change.New)
	return oldOK || nowOK
}

// isTurn reports whether two successive changes move an amount in opposite directions.
func isTurn(first, second fieldpath.Change) bool {
	a, aOK := riseOf(first)
	b, bOK := riseOf(second)
	return aOK && bOK && a*b < 0
}

// riseOf returns by how much a change raised an amount.
func riseOf(change fieldpath.Change) (rise float64, ok bool) {
	old, oldOK := amount(change.Old)
	now, nowOK := amount(change.New)
	return now - old, oldOK && nowOK
}

func isNewTime(change fieldpath.Change) bool {
	_, oldOK := noise.ParseTime(change.Old)
	_, nowOK := noise.ParseTime(change.New)
	return oldOK && nowOK
}

func texts(change fieldpath.Change) (old, now string, ok bool) {
	old, oldOK := change.Old.(string)
	now, nowOK := change.New.(string)
	return old, now, oldOK && nowOK
}

// number also reads digits in a string, since annotations hold nothing else.
func number(v any) (float64, bool) {
	switch v := v.(type) {
	case int64:
		return float64(v), true
	case float64:
		return v, true
	case string:
		if v == "" || v[len(v)-1] < '0' || v[len(v)-1] > '9' {
			return 0, false // ParseInt would allocate an error.
		}
		n, err := strconv.ParseInt(v, 10, 64)
		return float64(n), err == nil
	default:
		return 0, false
	}
}

var numberWithUnit = regexp.MustCompile(`^([-+]?\d+(?:\.\d+)?) ?[\pL%/]*$`)

// amount reads a number that may have a unit, as in "45%" or "1m30s". An absent
// value is 0, since Go types omit a zero.
func amount(v any) (float64, bool) {
	text, isText := v.(string)
	if !isText {
		n, ok := number(v)
		return n, ok || v == nil
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return duration.Seconds(), true
	}
	match := numberWithUnit.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(match[1], 64)
	return n, err == nil
}
