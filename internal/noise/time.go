package noise

import (
	"strconv"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// layouts all accept a fraction after the seconds. One without a zone is read as UTC, which containers use.
var layouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",          // strftime's %z
	"2006-01-02T15:04:05",               // Python's isoformat
	"2006-01-02 15:04:05Z07:00",         // Python's str
	time.DateTime,                       // the same, with no zone
	"2006-01-02 15:04:05 -0700 MST",     // Go's String
	"2006-01-02 15:04:05 MST",           // strftime's %Z
	"Mon Jan 02 2006 15:04:05 GMT-0700", // JavaScript's toString
	time.RFC1123,                        // JavaScript's toUTCString
	time.RFC1123Z,
	time.UnixDate,
	time.ANSIC, // Python's ctime
}

// ParseTime returns the time that a JSON value holds, if it is one. It reads RFC 3339, the ways in which Go, Python
// and JavaScript print a time, and seconds, milliseconds, microseconds or nanoseconds since 1970, as a number or a string.
func ParseTime(v any) (time.Time, bool) {
	switch v := v.(type) {
	case int64:
		return fromEpoch(float64(v))
	case float64:
		return fromEpoch(v)
	case string:
		return parseTimeText(v)
	default:
		return time.Time{}, false
	}
}

func parseTimeText(text string) (time.Time, bool) {
	const shortest, longest = 9, 100
	if len(text) < shortest || len(text) > longest {
		return time.Time{}, false
	}
	if strings.TrimLeft(text, "0123456789.") == "" {
		number, _ := strconv.ParseFloat(text, 64) // It is 0 after an error, which is no time.
		return fromEpoch(number)
	}
	if !hasClock(text) {
		return time.Time{}, false
	}
	// Go adds its monotonic clock, and JavaScript and Java add the name of the zone.
	for _, suffix := range [...]string{" m=", " (", "["} {
		text, _, _ = strings.Cut(text, suffix)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// hasClock reports whether the first colon in text is in a time of day. It spares most other strings a failure for each layout.
func hasClock(text string) bool {
	colon := strings.IndexByte(text, ':')
	return token.Fits(text, colon-1, "9:99:99")
}

// fromEpoch accepts the years from 1998 to 2096, within which the size of a number gives away its unit.
func fromEpoch(number float64) (time.Time, bool) {
	const earliest, latest = 9e8, 4e9
	for _, perSecond := range [...]float64{1, 1e3, 1e6, 1e9} {
		if seconds := number / perSecond; earliest <= seconds && seconds < latest {
			return time.UnixMicro(int64(seconds * 1e6)), true
		}
	}
	return time.Time{}, false
}

// APITime is like [ParseTime], but reads only RFC 3339, as a metav1.Time does.
func APITime(v any) (time.Time, bool) {
	text, _ := v.(string)
	t, err := time.Parse(time.RFC3339, text)
	return t, err == nil
}

// IsPresent reports whether v holds a time that was set to now. It may have been
// read from the clock at the start of a slow pass, or from a clock that is a little ahead.
func IsPresent(v any, now time.Time) bool {
	const behind, ahead = 30 * time.Second, 5 * time.Second
	t, ok := ParseTime(v)
	return ok && t.After(now.Add(-behind)) && t.Before(now.Add(ahead))
}

func isTime(v any) bool {
	_, ok := ParseTime(v)
	return ok
}
