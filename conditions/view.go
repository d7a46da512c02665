package conditions

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A view is a condition of any Go type, seen as JSON.
type view struct {
	original any
	// fields is nil if the original is not a JSON object.
	fields jsontree.Object
}

func viewOf(condition any) view {
	encoded, err := jsontree.Encode(condition)
	if err != nil {
		return view{original: condition}
	}
	fields := make(jsontree.Object, len(encoded))
	for name, value := range encoded {
		// A struct without JSON tags has Type where others have type.
		if name != "" {
			lower := strings.ToLower(name[:1]) + name[1:]
			if _, taken := encoded[lower]; !taken && name[0] <= 'Z' {
				name = lower
			}
		}
		fields[name] = value
	}
	return view{original: condition, fields: fields}
}

func viewsByType[T any](list []T) []view {
	views := make([]view, len(list))
	for i, condition := range list {
		views[i] = viewOf(condition)
	}
	slices.SortStableFunc(views, func(a, b view) int { return cmp.Compare(a.conditionType(), b.conditionType()) })
	return views
}

func (v view) conditionType() string { return jsontree.String(v.fields, "type") }

func (v view) isNil() bool {
	switch value := reflect.ValueOf(v.original); value.Kind() {
	case reflect.Pointer, reflect.Map:
		return value.IsNil()
	default:
		return !value.IsValid()
	}
}

func (v view) hasTransitionTime() bool {
	t, ok := noise.APITime(v.fields[noise.TransitionTime])
	return ok && !t.IsZero()
}

func (v view) means(other view, rules *noise.Rules) bool {
	if v.fields == nil || other.fields == nil {
		return reflect.DeepEqual(v.original, other.original)
	}
	return jsontree.Equal(v.normalized(rules), other.normalized(rules))
}

func (v view) normalized(rules *noise.Rules) jsontree.Object {
	timeless := make(jsontree.Object, len(v.fields))
	for name, value := range v.fields {
		_, isTime := noise.APITime(value)
		isClock := noise.IsClock(name) || (isTime && noise.IsHeartbeat(name))
		if !isClock && value != nil && value != "" {
			timeless[name] = value
		}
	}
	return rules.Meaning(jsontree.Object{"status": timeless})
}

// heartbeatStep is how far a heartbeat must move to be news.
const heartbeatStep = 5 * time.Second

// beatsAfter reports whether v has a heartbeat that is news beside previous's.
func (v view) beatsAfter(previous view) bool {
	for name, value := range v.fields {
		if now, ok := noise.APITime(value); ok && !now.IsZero() && noise.IsHeartbeat(name) {
			if then, _ := noise.APITime(previous.fields[name]); now.Sub(then).Abs() >= heartbeatStep {
				return true
			}
		}
	}
	return false
}
