package noise

import (
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// Compare returns all that differs between two objects, or two parts of them that start at the top, in a stable order.
//   - Absent, null and empty all differ.
//   - Whatever differs outside status is news.
//   - now is when after was written, and versions are the object's own recent resourceVersions.
func (r *Rules) Compare(before, after jsontree.Object, now time.Time, versions ...string) (noise []Difference, news []fieldpath.Path) {
	c := comparison{Rules: r, now: now, versions: versions}
	c.objects(cursor{position: r.top()}, before, after)
	return c.noise, c.news
}

// CompareAnywhere is like [Rules.Compare], but also finds times, orders and resourceVersions outside status, as in
// an annotation or the spec. The caller takes out the metadata that the server moves on every write.
func (r *Rules) CompareAnywhere(before, after jsontree.Object, now time.Time, versions ...string) (noise []Difference, news []fieldpath.Path) {
	c := comparison{Rules: r, now: now, versions: versions, anywhere: true}
	c.objects(cursor{position: r.top()}, before, after)
	return c.noise, c.news
}

// A comparison collects the results of one walk over two objects.
type comparison struct {
	*Rules
	now      time.Time
	versions []string
	anywhere bool

	noise []Difference
	news  []fieldpath.Path
	// newsFields has the [Difference.field] of each path in news.
	newsFields []jsontree.Digest
}

// A cursor is a position that knows how it was reached.
type cursor struct {
	position
	path  fieldpath.Path
	field jsontree.Digest
	// inTransition is set within a condition whose status or reason has changed.
	inTransition bool
}

func (at cursor) child(name string) cursor {
	at.position = at.position.field(name)
	at.path = at.path.Field(name)
	at.field = at.field.Then(jsontree.HashString(name))
	return at
}

func (c *comparison) addNews(at cursor) {
	c.news = append(c.news, at.path)
	c.newsFields = append(c.newsFields, at.field)
}

func (c *comparison) addNoise(at cursor, class Class, shape Shape, before, after any) {
	c.noise = append(c.noise, Difference{
		Path: at.path, Class: class, Shape: shape,
		field: at.field, from: jsontree.Hash(before), to: jsontree.Hash(after),
	})
}

// mayBeNoise reports whether a value's shape can make it noise here.
func (c *comparison) mayBeNoise(at cursor) bool {
	if c.Exact || at.inTransition || at.name == ObservedGeneration {
		return false
	}
	return at.inStatus || c.anywhere
}

// values compares two values that are known to differ.
func (c *comparison) values(at cursor, before, after any) {
	oldObject, wasObject := before.(jsontree.Object)
	newObject, isObject := after.(jsontree.Object)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	oldText, wasText := before.(string)
	newText, isText := after.(string)
	switch {
	case at.ignored.Matched():
		c.replaced(at, before, after)
	case wasObject && isObject:
		c.objects(at, oldObject, newObject)
	case wasList && isList:
		c.lists(at, oldList, newList)
	case wasText && isText && c.isMessage(at.position):
		c.messages(at, oldText, newText)
	default:
		c.scalars(at, before, after)
	}
}

// replaced notes a value that came, went or changed as a whole. That is news unless the user ignores it.
func (c *comparison) replaced(at cursor, before, after any) {
	if !at.ignored.Matched() {
		c.addNews(at)
		return
	}
	oldGenerations := observedGenerations(at.name, before)
	newGenerations := observedGenerations(at.name, after)
	if !jsontree.Equal(oldGenerations, newGenerations) {
		c.addNews(at)
		return
	}
	c.addNoise(at, ClassA, NamedPath, nil, nil)
}

func (c *comparison) objects(at cursor, before, after jsontree.Object) {
	at.position = at.enter(after)
	isCondition := at.inCondition && IsConditionList(at.name)
	if isCondition && isTransition(before, after) {
		at.inTransition = true
	}
	first := len(c.noise)
	for _, name := range fieldpath.DifferingFields(before, after) {
		oldValue, had := before[name]
		newValue, has := after[name]
		if had && has {
			c.values(at.child(name), oldValue, newValue)
		} else {
			c.replaced(at.child(name), oldValue, newValue)
		}
	}
	found := c.noise[first:]
	if isCondition && len(found) > 0 && isFailing(after, jsontree.String(after, "message")) {
		joinTimesToMessage(found)
	}
}

// isTransition reports whether a condition has changed its status or its reason.
func isTransition(before, after jsontree.Object) bool {
	return !jsontree.Equal(before["status"], after["status"]) || !jsontree.Equal(before["reason"], after["reason"])
}

// joinTimesToMessage moves the times of a failing condition to class A if its message has noise of that class, since
// setting a condition with another message stamps it. Heartbeats stay, because others take an old one for an outage.
func joinTimesToMessage(differences []Difference) {
	isSureNoise := func(d Difference) bool { return d.Class == ClassA && d.Shape != NamedPath }
	if !slices.ContainsFunc(differences, isSureNoise) {
		return
	}
	for i, d := range differences {
		if d.Shape == PresentTime && !IsHeartbeat(d.Path[len(d.Path)-1].Name) {
			differences[i].Class = ClassA
		}
	}
}

// scalars compares two values that are known to differ, and that have no parts to pair.
func (c *comparison) scalars(at cursor, before, after any) {
	isTransitionTime := at.inCondition && at.name == TransitionTime
	switch {
	case !c.mayBeNoise(at):
		c.addNews(at)
	case isTransitionTime && c.KeepTransitionTimes:
		c.addNews(at)
	case isTransitionTime && isTime(before) && isTime(after):
		c.addNoise(at, ClassB, PresentTime, before, after)
	case isTime(before) && IsPresent(after, c.now):
		c.addNoise(at, ClassC, PresentTime, before, after)
		added := &c.noise[len(c.noise)-1]
		added.oldStamp, _ = ParseTime(before)
		added.stamp, _ = ParseTime(after)
	case !jsontree.IsZero(before) && isAmong(after, c.versions):
		c.addNoise(at, ClassC, OwnVersion, before, after)
	default:
		c.addNews(at)
	}
}

func isAmong(v any, versions []string) bool {
	text, _ := v.(string)
	return text != "" && slices.Contains(versions, text)
}
