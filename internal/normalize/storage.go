package normalize

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// maxMessage is the limit of a metav1.Condition's message. One byte more, and
	// the server rejects the whole status.
	maxMessage = 32768
	cutMarker  = "... [truncated]"
)

// ForStorage returns what to send for intent, an object or a patch, and whether
// that differs from intent. stored is the object on the server, or nil if that
// is not known. Only strings that intent already holds are replaced:
//   - a condition whose status is unchanged keeps its stored transition time;
//   - a message that only wraps the stored one once more stays as stored;
//   - an overlong message is cut;
//   - messages are masked, if the rules ask for it.
func (r *Rules) ForStorage(intent, stored jsontree.Object) (jsontree.Object, bool) {
	return r.storeObject(r.top(), intent, stored)
}

func (r *Rules) storeValue(at place, intent, stored any) (any, bool) {
	if !at.ours {
		return nil, false
	}
	switch intent := intent.(type) {
	case jsontree.Object:
		stored, _ := stored.(jsontree.Object)
		return r.storeObject(at.enter(intent), intent, stored)
	case []any:
		stored, _ := stored.([]any)
		return r.storeList(at, intent, stored)
	case string:
		if at.namedMessage || IsMessage(at.name) {
			stored, _ := stored.(string)
			message := r.storeMessage(at, intent, stored)
			return message, message != intent
		}
	}
	return nil, false
}

func (r *Rules) storeObject(at place, intent, stored jsontree.Object) (jsontree.Object, bool) {
	out, changed := intent, false
	for name, child := range intent {
		if at.skips(name, child) {
			continue
		}
		value, differs := r.storeValue(at.field(name), child, stored[name])
		if name == TransitionTime && at.ours && at.inCondition {
			value, differs = r.storeTransitionTime(intent, stored)
		}
		if differs {
			if !changed {
				out, changed = jsontree.Without(intent), true
			}
			out[name] = value
		}
	}
	return out, changed
}

func (r *Rules) storeTransitionTime(intent, stored jsontree.Object) (string, bool) {
	wanted, kept := jsontree.String(intent, TransitionTime), jsontree.String(stored, TransitionTime)
	return kept, !r.CallerTimes && !r.Exact && wanted != "" && kept != "" && wanted != kept &&
		intent["status"] != nil && jsontree.Equal(intent["status"], stored["status"])
}

func (r *Rules) storeList(at place, intent, stored []any) ([]any, bool) {
	conditions := at.holdsConditions(intent)
	out, changed := intent, false
	for i, element := range intent {
		value, differs := r.storeValue(at.element(i, element, conditions), element, counterpart(intent, i, stored, conditions))
		if differs {
			if !changed {
				out, changed = slices.Clone(intent), true
			}
			out[i] = value
		}
	}
	return out, changed
}

// counterpart returns the stored element that is surely an earlier state of
// intent[i], or nil.
func counterpart(intent []any, i int, stored []any, conditions bool) any {
	if conditions {
		sameType := func(other any) bool { return typeOf(other) == typeOf(intent[i]) }
		if onlyIndex(intent, sameType) == i {
			if j := onlyIndex(stored, sameType); j >= 0 {
				return stored[j]
			}
		}
		return nil
	}
	// In any other list a place proves nothing: the element there may be about
	// another node, or another parent.
	if i < len(stored) && sameSubject(intent[i], stored[i]) {
		return stored[i]
	}
	return nil
}

// onlyIndex returns the index of the one element that matches, or -1.
func onlyIndex(list []any, matches func(any) bool) int {
	i := slices.IndexFunc(list, matches)
	if slices.ContainsFunc(list[i+1:], matches) {
		return -1
	}
	return i
}

// sameSubject reports whether two elements differ only in what they report.
func sameSubject(intent, stored any) bool {
	a, _ := intent.(jsontree.Object)
	b, _ := stored.(jsontree.Object)
	for name, value := range a {
		if !IsConditionList(name) && !IsMessage(name) && !jsontree.Equal(value, b[name]) {
			return false
		}
	}
	return true
}

func (r *Rules) storeMessage(at place, message, stored string) string {
	if r.StoreMasked && r.isMessage(at) {
		message = r.Cleaner.String(message)
	}
	if !r.Exact && !r.KeepRepeats && r.wrapsAgain(message, stored) {
		return stored
	}
	if len(message) > maxMessage && (at.inCondition || quotes(message, stored)) {
		return cut(message)
	}
	return message
}

// wrapsAgain reports whether message is stored with the very text around it
// that stored already has around its own predecessor. That happens when an
// error quotes the object's last message, and it says nothing new.
func (r *Rules) wrapsAgain(message, stored string) bool {
	// Less than this could be a count or a progress bar.
	const minWrapping = 8
	if stored == "" || len(message) < len(stored)+minWrapping || !strings.Contains(message, stored) {
		return false
	}
	message, stored = r.Cleaner.String(message), r.Cleaner.String(stored)
	if at := strings.LastIndex(message, stored); at >= 0 {
		prefix, suffix := message[:at], message[at+len(stored):]
		return len(prefix)+len(suffix) <= len(stored) && strings.HasPrefix(stored, prefix) && strings.HasSuffix(stored, suffix)
	}
	return false
}

// quotes reports whether message seems to grow out of stored: it repeats
// stored's first words further on, or starts with all of it. Only such text is
// cut outside a condition, where the server sets no limit.
func quotes(message, stored string) bool {
	if len(stored) < maxMessage/4 {
		return false // Most of the message comes from elsewhere.
	}
	head := stored[:64]
	// Quoting escapes these.
	if end := strings.IndexAny(head, "\"\\\n\t"); end > 0 {
		head = head[:end]
	}
	return len(message) > len(stored) && (strings.Contains(message[1:], head) || strings.HasPrefix(message, stored))
}

func cut(message string) string {
	// Encoding turns each invalid byte into three, so do that before counting.
	message = strings.ToValidUTF8(message, "\uFFFD")
	end := maxMessage - len(cutMarker)
	if len(message) <= end {
		return message
	}
	for !utf8.RuneStart(message[end]) {
		end--
	}
	return message[:end] + cutMarker
}
