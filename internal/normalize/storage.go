package normalize

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// maxMessage is the limit of a metav1.Condition's message, in characters. One more,
	// and the server rejects the whole status.
	maxMessage = 32768
	cutMarker  = "... [truncated]"
)

// Keep says which values [Rules.ForStorage] may take over from the stored object.
type Keep struct {
	// TransitionTimes keeps the time of a condition whose status and reason stay. That
	// is right only if the write is sure to land on that very object.
	TransitionTimes bool
	// Messages keeps a message if the new one only wraps it once more. That is a
	// guess, so it is for comparing, and not for what is sent.
	Messages bool
}

// ForStorage returns what to send for intent, an object or a patch, and whether
// that differs from intent. stored is the object on the server, or nil if that
// is not known. Only strings that intent already holds are replaced: those that
// keep names, overlong messages, and all messages if the rules ask for masks.
func (r *Rules) ForStorage(intent, stored jsontree.Object, keep Keep) (jsontree.Object, bool) {
	return rewriter{r, keep}.storeObject(r.top(), intent, stored)
}

// A rewriter's methods copy only what they change, and report whether they did.
type rewriter struct {
	*Rules
	keep Keep
}

func (r rewriter) storeValue(at place, intent, stored any) (any, bool) {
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

func (r rewriter) storeObject(at place, intent, stored jsontree.Object) (jsontree.Object, bool) {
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

func (r rewriter) storeTransitionTime(intent, stored jsontree.Object) (string, bool) {
	wanted, kept := jsontree.String(intent, TransitionTime), jsontree.String(stored, TransitionTime)
	return kept, r.keep.TransitionTimes && !r.CallerTimes && !r.Exact && wanted != "" && kept != "" && wanted != kept &&
		intent["status"] != nil && jsontree.Equal(intent["status"], stored["status"]) && jsontree.Equal(intent["reason"], stored["reason"])
}

func (r rewriter) storeList(at place, intent, stored []any) ([]any, bool) {
	conditions := at.holdsConditions(intent)
	earlier := counterparts(intent, stored, conditions)
	out, changed := intent, false
	for i, element := range intent {
		value, differs := r.storeValue(at.element(i, element, conditions), element, earlier[i])
		if differs {
			if !changed {
				out, changed = slices.Clone(intent), true
			}
			out[i] = value
		}
	}
	return out, changed
}

// counterparts returns, for each element of intent, the stored element that is
// surely an earlier state of it, or nil.
func counterparts(intent, stored []any, conditions bool) []any {
	earlier := make([]any, len(intent))
	if conditions {
		wanted, found := byType(intent), byType(stored)
		for i, condition := range intent {
			if wanted[typeOf(condition)] != nil {
				earlier[i] = found[typeOf(condition)]
			}
		}
		return earlier
	}
	// In any other list a position proves nothing: the element there may be about
	// another node, or another parent.
	for i := range min(len(intent), len(stored)) {
		if sameSubject(intent[i], stored[i]) {
			earlier[i] = stored[i]
		}
	}
	return earlier
}

// byType maps a type that is repeated to nil.
func byType(conditions []any) map[string]any {
	index := make(map[string]any, len(conditions))
	for _, condition := range conditions {
		name := typeOf(condition)
		if _, repeated := index[name]; repeated {
			condition = nil
		}
		index[name] = condition
	}
	return index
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

func (r rewriter) storeMessage(at place, message, stored string) string {
	if r.StoreMasked && r.isMessage(at) {
		message = r.Cleaner.String(message)
	}
	if r.keep.Messages && !r.Exact && r.wrapsAgain(message, stored) {
		return stored
	}
	if len(message) > maxMessage && utf8.RuneCountInString(message) > maxMessage && (at.inCondition || quotes(message, stored)) {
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
	message, stored = r.Mask(message), r.Mask(stored)
	if at := strings.LastIndex(message, stored); at >= 0 {
		prefix, suffix := message[:at], message[at+len(stored):]
		return len(prefix)+len(suffix) <= len(stored) && strings.HasPrefix(stored, prefix) && strings.HasSuffix(stored, suffix)
	}
	return false
}

// quotes reports whether message has grown out of stored: it holds all of it, as
// it is or in quotes. Only such text is cut outside a condition, where the server
// sets no limit.
func quotes(message, stored string) bool {
	if len(stored) < maxMessage/4 || len(message) <= len(stored) {
		return false // Most of the message comes from elsewhere, or it does not grow.
	}
	asJSON, _ := json.Marshal(stored) // A string always encodes.
	return strings.Contains(message, stored) || strings.Contains(message, strconv.Quote(stored)) || strings.Contains(message, string(asJSON))
}

func cut(message string) string {
	// As in encoding, each invalid byte becomes one replacement character.
	return string([]rune(message)[:maxMessage-len(cutMarker)]) + cutMarker
}
