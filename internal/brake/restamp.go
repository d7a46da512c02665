package brake

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A time is close to now if it lies between the start of the pass and the present,
// give or take these. A cursor into the past is progress, so that side is strict.
const (
	slackBefore = 2 * time.Second
	slackAfter  = time.Minute
)

// isRestamp reports whether change only replaces times with ones that are close to
// now, for a pass that began at since.
func isRestamp(change fieldpath.Change, since time.Time) bool {
	oldText, oldTimes := timesIn(change.Old)
	newText, newTimes := timesIn(change.New)
	if len(oldTimes) != len(newTimes) || oldText != newText {
		return false
	}
	stamped := false // Two long ids may round to the same time.
	for i, t := range newTimes {
		if isCloseToNow(t, since) {
			stamped = true
		} else if !t.Equal(oldTimes[i]) {
			return false
		}
	}
	return stamped
}

func isCloseToNow(t, since time.Time) bool {
	return t.After(since.Add(-slackBefore)) && time.Until(t) < slackAfter
}

// holdsSecondOf reports whether v is the time t in whole seconds, or a later second.
// A pass at t that stamped such a field may have left it unchanged.
func holdsSecondOf(v any, t time.Time) bool {
	_, times := timesIn(v)
	return slices.ContainsFunc(times, func(stamp time.Time) bool { return stamp.Nanosecond() == 0 && stamp.Unix() >= t.Unix() })
}

var (
	// timestamp matches RFC 3339, what Go prints for a time.Time, and a number that may be an [epoch].
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d| [+-]\d{4} [\w+-]+( m=[+-][\d.]+)?)?|\b\d{9,19}(\.\d+)?\b`)
	layouts   = []string{time.RFC3339, "2006-01-02 15:04:05 -0700 MST", time.DateTime, "2006-01-02T15:04:05", time.RFC1123, time.RFC1123Z, time.UnixDate}
)

// timesIn returns the times that a JSON value holds, and the text around them.
func timesIn(v any) (text string, times []time.Time) {
	switch v := v.(type) {
	case int64:
		return "", epoch(float64(v))
	case float64:
		return "", epoch(v)
	case string:
		if t, ok := parseTime(v); ok {
			return "", []time.Time{t}
		}
		return timestamp.ReplaceAllStringFunc(v, func(match string) string {
			t, ok := parseTime(match)
			if !ok {
				return match
			}
			times = append(times, t)
			return ""
		}), times
	default:
		return "", nil
	}
}

func parseTime(text string) (time.Time, bool) {
	const longest = 80
	if len(text) > longest {
		return time.Time{}, false
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		if times := epoch(number); times != nil {
			return times[0], true
		}
	}
	text, _, _ = strings.Cut(text, " m=")
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// epoch reads a number as seconds, milliseconds, microseconds or nanoseconds since
// 1970, whichever gives a date between 1998 and 2096. It returns one time or none.
func epoch(number float64) []time.Time {
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := number / perSecond; seconds > 9e8 && seconds < 4e9 {
			whole, fraction := math.Modf(seconds)
			return []time.Time{time.Unix(int64(whole), int64(fraction*1e9))}
		}
	}
	return nil
}

// copiesVersion reports whether change only brings a copy of the object's own
// resourceVersion up to date. Such a copy is always one write behind.
func copiesVersion(change fieldpath.Change, versions []string) bool {
	oldText, newText := scalarText(change.Old), scalarText(change.New)
	return slices.ContainsFunc(versions, func(version string) bool {
		prefix, suffix, found := strings.Cut(newText, version)
		old, hasPrefix := strings.CutPrefix(oldText, prefix)
		old, hasSuffix := strings.CutSuffix(old, suffix)
		_, err := strconv.ParseUint(old, 10, 64)
		return found && hasPrefix && hasSuffix && err == nil
	})
}

func scalarText(v any) string {
	if number, ok := v.(int64); ok {
		return strconv.FormatInt(number, 10)
	}
	text, _ := v.(string)
	return text
}

// stateOf returns a digest of what obj says, which leaves out what an empty echo may
// change: times from since until now, the order of lists, and the object's resourceVersion.
func stateOf(e *Event, since time.Time) (jsontree.Digest, error) {
	tree, err := contentOf(e.New)
	isStamp := func(t time.Time) bool { return isCloseToNow(t, since) }
	return digestWithout(tree, isStamp, e.Old.GetResourceVersion()), err
}

// digestWithout returns a digest of v that leaves out the order of lists, the times
// that isStamp picks, and copies of version.
func digestWithout(v any, isStamp func(time.Time) bool, version string) (sum jsontree.Digest) {
	switch v := v.(type) {
	case jsontree.Object:
		for name, child := range v {
			sum += jsontree.HashString(name).Then(digestWithout(child, isStamp, version))
		}
	case []any:
		for _, element := range v {
			sum += digestWithout(element, isStamp, version).Then(0)
		}
	default:
		if text, times := timesIn(v); slices.ContainsFunc(times, isStamp) {
			sum = jsontree.HashString(text)
			for _, t := range slices.DeleteFunc(times, isStamp) {
				sum = sum.Then(jsontree.Hash(t.UnixNano()))
			}
		} else if version == "" || scalarText(v) != version {
			sum = jsontree.Hash(v)
		}
	}
	return sum
}

// sortLists returns a copy of v whose lists are in an order that no restamp changes.
func sortLists(v any) any {
	switch v := v.(type) {
	case jsontree.Object:
		sorted := make(jsontree.Object, len(v))
		for name, child := range v {
			sorted[name] = sortLists(child)
		}
		return sorted
	case []any:
		byDigest := map[jsontree.Digest][]any{}
		for _, element := range v {
			digest := digestWithout(element, func(time.Time) bool { return true }, "")
			byDigest[digest] = append(byDigest[digest], sortLists(element))
		}
		sorted := make([]any, 0, len(v))
		for _, digest := range slices.Sorted(maps.Keys(byDigest)) {
			sorted = append(sorted, byDigest[digest]...)
		}
		return sorted
	default:
		return v
	}
}
