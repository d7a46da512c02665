package transport

import "fmt"

// A jsonListScanner reads a list one field or one item at a time. The API server writes
// the kind and the metadata of a list before its items for a built-in kind, and after
// them for a custom resource, whose items state their own kind.
type jsonListScanner struct {
	listHeader
	begun, inItems bool
	// tried is the size at which the next piece was last found incomplete.
	tried int
}

func (jsonFormat) newListScanner() listScanner { return &jsonListScanner{} }

func (l *jsonListScanner) next(data []byte) (item wireObject, size int, ok bool) {
	// Scanning a large item anew after each read would take quadratic time.
	if len(data) < 2*l.tried && !endsWithBrace(data) {
		return wireObject{}, 0, true
	}
	s := &jsonScanner{data: data}
	after := *l
	item = after.piece(s)
	if s.failed {
		l.tried = len(data)
		return wireObject{}, 0, s.isAtEnd()
	}
	*l = after
	l.tried = 0
	return item, s.at, true
}

// piece reads one bracket, field or item. If that fails, l is left in any state.
func (l *jsonListScanner) piece(s *jsonScanner) (item wireObject) {
	s.accept(',')
	switch {
	case !l.begun:
		s.expect('{')
		l.begun = true
	case l.inItems && s.accept(']'):
		l.inItems = false
	case l.inItems:
		return l.item(s)
	case s.accept('}'):
		l.complete = true
	default:
		l.field(s)
	}
	return wireObject{}
}

// item gives an item of a built-in kind the apiVersion and the kind that it has outside a list.
func (l *jsonListScanner) item(s *jsonScanner) wireObject {
	item := s.object()
	if item.kind != "" {
		return item
	}
	if s.failed || l.itemKind() == "" {
		return wireObject{}
	}
	item.apiVersion = l.apiVersion
	item.kind = l.itemKind()
	item.raw = fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,%s`, item.kind, item.apiVersion, item.raw[1:])
	return item
}

func (l *jsonListScanner) field(s *jsonScanner) {
	name := s.text()
	s.expect(':')
	switch {
	case name == "apiVersion":
		l.apiVersion = s.text()
	case name == "kind":
		l.kind = s.text()
	case name == "metadata":
		l.metadata(s)
	case name == "items" && s.accept('['):
		l.inItems = true
	default:
		s.skip()
	}
}

func (l *jsonListScanner) metadata(s *jsonScanner) {
	s.fields(func(name []byte) {
		switch string(name) {
		case "resourceVersion":
			l.resourceVersion = s.text()
		case "continue":
			l.continueToken = s.text()
		default:
			s.skip()
		}
	})
}
