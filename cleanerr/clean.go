package cleanerr

import (
	"errors"
	"reflect"
	"slices"
	"strings"
)

// Clean returns an error whose text is [String] of err's text.
//   - If err is nil, or holds nothing to mask, Clean returns err itself.
//   - Otherwise the result wraps err, so [errors.Is], [errors.As] and what is built on them (apierrors.IsConflict,
//     gRPC's status.Code) still find it. A type assertion on the result does not.
//   - The parts of an [errors.Join] in err's chain are sorted and their repeats dropped, also where [String] could not
//     tell from the text alone that they are a set. If err itself has an Unwrap() []error method, so has the result.
//
// Masks may change between releases: compare messages with [Equal], and do not parse them.
func Clean(err error) error { return defaultCleaner.Clean(err) }

// Clean is [Clean] with c's rules.
func (c *Cleaner) Clean(err error) error {
	// A nil pointer in an error interface usually panics in Error. That is for whoever prints it to find out.
	if v := reflect.ValueOf(err); err == nil || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return err
	}

	original := err.Error()
	text := c.String(c.orderJoined(err, original, 0))
	if text == original {
		return err
	}
	if multi, ok := err.(multiError); ok { //nolint:errorlint // Only the outermost error decides the result's shape.
		return &cleanedMultiError{text: text, err: multi}
	}
	return &cleanedError{text: text, err: err}
}

type multiError interface {
	error
	Unwrap() []error
}

// maxChainDepth stops the walk down a chain of errors that loops.
const maxChainDepth = 32

// orderJoined returns text, which is err's, with the parts of the first errors.Join in err's chain in a fixed order.
func (c *Cleaner) orderJoined(err error, text string, depth int) string {
	if !strings.Contains(text, "\n") || !c.rules().MayReorder(text) {
		return text
	}
	for ; err != nil && depth < maxChainDepth; err, depth = errors.Unwrap(err), depth+1 {
		multi, ok := err.(multiError) //nolint:errorlint // This loop is the walk down the chain.
		if !ok {
			continue
		}
		var originals, parts []string
		for _, part := range multi.Unwrap() {
			if part != nil {
				original := part.Error()
				originals = append(originals, original)
				parts = append(parts, c.String(c.orderJoined(part, original, depth+1)))
			}
		}
		// fmt.Errorf with several %w verbs has the same method, but its parts are a sentence and not a set.
		joined := multi.Error()
		if joined != strings.Join(originals, "\n") {
			return text
		}
		slices.Sort(parts)
		return strings.Replace(text, joined, strings.Join(slices.Compact(parts), "\n"), 1)
	}
	return text
}

type cleanedError struct {
	text string
	err  error
}

func (e *cleanedError) Error() string { return e.text }
func (e *cleanedError) Unwrap() error { return e.err }

// A cleanedMultiError unwraps to the parts of err, so it answers for err itself through Is and As.
type cleanedMultiError struct {
	text string
	err  multiError
}

func (e *cleanedMultiError) Error() string        { return e.text }
func (e *cleanedMultiError) Unwrap() []error      { return e.err.Unwrap() }
func (e *cleanedMultiError) Is(target error) bool { return errors.Is(e.err, target) }
func (e *cleanedMultiError) As(target any) bool   { return errors.As(e.err, target) }
