package noise

import (
	"strconv"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// lists pairs the elements of two lists by their keys, or else by what they hold besides noise, and compares each pair.
func (c *comparison) lists(at cursor, before, after []any) {
	oldKeys, newKeys, keyed := fieldpath.Keys(before, after)
	oldIDs := hashAll(oldKeys)
	newIDs := hashAll(newKeys)
	if !keyed {
		oldKeys = indexes(len(before))
		newKeys = indexes(len(after))
		oldIDs = c.identities(at.position, before)
		newIDs = c.identities(at.position, after)
	}
	pairing := fieldpath.Pair(oldIDs, newIDs)
	if !keyed && len(pairing.Gone) > 0 && len(before) == len(after) {
		// Some element has news. Its index is the best guess at what it was before.
		newIDs = hashAll(newKeys)
		pairing = fieldpath.Pair(oldKeys, newKeys)
	}

	areConditions := c.holdsConditions(at.position, before) && c.holdsConditions(at.position, after)
	elementAt := func(list []any, i int, key string, id jsontree.Digest) cursor {
		next := at
		next.position = at.element(i, list[i], areConditions)
		next.path = at.path.Element(key)
		next.field = at.field.Then(id)
		return next
	}
	for i, j := range pairing.Partners {
		switch {
		case j == fieldpath.Unpaired:
			c.replaced(elementAt(after, i, newKeys[i], newIDs[i]), nil, after[i])
		case !jsontree.Equal(before[j], after[i]):
			c.values(elementAt(after, i, newKeys[i], newIDs[i]), before[j], after[i])
		}
	}
	for _, j := range pairing.Gone {
		c.replaced(elementAt(before, j, oldKeys[j], oldIDs[j]), before[j], nil)
	}
	if pairing.IsReordered() {
		// Conditions without keys repeat a type, and so are a history.
		c.reordered(at, areConditions && keyed, inOrder(oldIDs), inOrder(newIDs))
	}
}

func (c *comparison) reordered(at cursor, areConditions bool, from, to jsontree.Digest) {
	order := Difference{Path: at.path, Class: ClassC, Shape: Order, field: at.field, from: from, to: to}
	switch {
	case at.unordered.Matched():
		order.Class = ClassA
		order.Shape = NamedPath
	case !c.mayBeNoise(at):
		c.addNews(at)
		return
	case areConditions:
		order.Class = ClassB
	}
	c.noise = append(c.noise, order)
}

func indexes(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

func hashAll(keys []string) []jsontree.Digest {
	ids := make([]jsontree.Digest, len(keys))
	for i, key := range keys {
		ids[i] = jsontree.HashString(key)
	}
	return ids
}

func inOrder(ids []jsontree.Digest) (d jsontree.Digest) {
	for _, id := range ids {
		d = d.Then(id)
	}
	return d
}
