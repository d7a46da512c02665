package engine

import (
	"slices"
	"sync"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
	"github.com/statusquo/statusquo/internal/normalize/learn"
)

// A statusJudge is a judge that can show the status that its write asks for.
type statusJudge interface {
	judge
	// result returns what the write would store, once key has been given the stored
	// object. It is nil if that is not known.
	result() jsontree.Object
}

// A learningJudge gives a write that would be sent a second chance. It judges it
// again as if each message whose change is learnt noise had the stored text.
type learningJudge struct {
	statusJudge
	ledger  *ledger.Ledger
	req     *Request
	options *StatusOptions
}

func (j learningJudge) compare(stored *storedObject) comparison {
	result := j.statusJudge.compare(stored)
	if result.skip {
		if result.reason != Unchanged {
			result.noise = func() []string { return j.describe(stored, nil) }
		}
		return result
	}
	storedTexts, differences := j.learn(stored)
	if len(storedTexts) == 0 {
		return result
	}
	options := *j.options
	options.Rules.Replacements = storedTexts
	second := newStatusJudge(j.req, &options)
	second.key(stored.snapshot)
	if result = second.compare(stored); result.skip {
		result.reason, result.noise = Learnt, func() []string { return j.describe(stored, differences) }
	}
	return result
}

// learn shows the ledger how the write changes the failing messages. For those that
// change only in noise, it returns the stored text for each new one, and the differences.
func (j learningJudge) learn(stored *storedObject) (storedTexts map[string]string, noise map[jsontree.Digest]learn.Difference) {
	rules := &j.options.Rules
	before := sync.OnceValue(func() map[jsontree.Digest]normalize.Message { return rules.MessagesIn(stored.tree) })
	type texts struct{ stored, wanted string }
	changed, differences := map[jsontree.Digest]texts{}, map[jsontree.Digest]learn.Difference{}
	for key, message := range rules.MessagesIn(j.result()) {
		if !message.IsFailure || message.Text == before()[key].Text {
			continue
		}
		if t := (texts{rules.Mask(before()[key].Text), rules.Mask(message.Text)}); t.stored != t.wanted {
			changed[key], differences[key] = t, learn.Compare(rules.Masks(), t.stored, t.wanted)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	storedTexts, noise = map[string]string{}, map[jsontree.Digest]learn.Difference{}
	for _, key := range j.ledger.Learn(j.req.copyOf(stored), j.req.Pass, differences, j.req.outerWrite()) {
		storedTexts[changed[key].wanted], noise[key] = changed[key].stored, differences[key]
	}
	return storedTexts, noise
}

// describe says what was taken for noise in each message that the write would change, without quoting it.
func (j learningJudge) describe(stored *storedObject, learnt map[jsontree.Digest]learn.Difference) (lines []string) {
	rules := &j.options.Rules
	before := rules.MessagesIn(stored.tree)
	for key, message := range rules.MessagesIn(j.result()) {
		if message.Text == before[key].Text {
			continue
		}
		for _, rule := range rules.RulesFor(message.Text) {
			lines = append(lines, message.Path.String()+": rule "+rule)
		}
		for _, position := range learnt[key].Describe() {
			lines = append(lines, message.Path.String()+": learnt "+position)
		}
	}
	slices.Sort(lines)
	return lines
}

func (j learningJudge) remember(entry *ledger.Response, stored *storedObject, response *response) {
	j.statusJudge.remember(entry, stored, response)
	messages := sync.OnceValue(func() map[jsontree.Digest]normalize.Message { return j.options.Rules.MessagesIn(response.tree) })
	entry.IsFailing = func(key jsontree.Digest) bool { return messages()[key].IsFailure }
}
