package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

// advice is what to tell the user about a write that was sent. It is zero if there is nothing
// to tell. It names fields, but holds none of their values.
type advice struct {
	// finding continues a sentence that starts with "These writes".
	finding string
	remedy  string
}

const addFlags = "To skip them, add: "

// adviceOnNoOp is for a write that changed nothing, as one to the same object did gap ago.
func adviceOnNoOp(o *options, target transport.Target, reason engine.Reason, gap time.Duration) advice {
	const finding = "changed nothing. "
	switch {
	case reason == engine.Refresh:
		return advice{} // It is rare, and is how a stalled watch is found.
	case reason == engine.Forced:
		return advice{finding + "--never-skip names their resource.", "To skip them, take it out of that flag."}
	case reason == engine.NotWatched && target.Subresource == "":
		return adviceOnTrust(o.trustFor, gap)
	case reason == engine.NotWatched:
		return advice{
			finding + "The controller neither watches these objects nor reads one just before it writes.",
			"No flag skips them: the controller has to do either.",
		}
	case reason == engine.NotFound && o.maxStoredMB < math.MaxUint16/2:
		return advice{
			finding + "The proxy had no copy of the object, which is what happens when its memory is full.",
			addFlags + fmt.Sprint("--max-stored-mb=", 2*o.maxStoredMB),
		}
	default:
		return advice{
			finding + fmt.Sprintf("They were sent for the reason %q, which docs/metrics.md explains.", reason),
			"No flag skips them.",
		}
	}
}

// adviceOnTrust names the shortest period that covers several writes, if that is longer than the user's.
func adviceOnTrust(trustFor, gap time.Duration) advice {
	minutes := 5
	if gap > 2*time.Minute {
		minutes = 15 // After that a write is sent anyway.
	}
	period := time.Duration(minutes) * time.Minute
	wouldHelp := period > trustFor && period > gap
	if !wouldHelp {
		return advice{}
	}
	return advice{
		"changed nothing. The controller does not watch these objects, so a skip would leave a change by others unrepaired for a while.",
		addFlags + fmt.Sprintf("--trust-for=%dm", minutes),
	}
}

// maxMessages is how many of a write's changes may turn out to be messages. To find out takes
// another comparison, which a write with many changes is spared.
const maxMessages = 3

// adviceOnNoise is for a write that changed its object. It names the flags with which every
// change of that write would have been deferred at once.
func adviceOnNoise(rules noise.Rules, trace *transport.Trace) advice {
	if len(trace.News) > maxMessages {
		return advice{}
	}
	var flags []string
	differences := trace.Noise
	if len(trace.News) > 0 {
		// Text that is news in an ordinary field may be noise in a message.
		for _, path := range trace.News {
			rules.Messages = append(slices.Clip(rules.Messages), path)
		}
		var news []fieldpath.Path
		differences, news = rules.Compare(trace.Before, trace.After, time.Now())
		if len(news) > 0 {
			return advice{}
		}
		for _, path := range trace.News {
			flags = append(flags, flagFor("--message-path", path))
		}
	}

	var places []string
	var caveat string
	for _, d := range differences {
		places = append(places, fmt.Sprintf("%s (%s)", patternOf(d.Path), d.Shape))
		switch {
		case d.Class == noise.ClassA:
		case isOrderOfAList(rules, trace, d):
			flags = append(flags, flagFor("--unordered-path", d.Path))
		default:
			flags = append(flags, flagFor("--ignore-path", d.Path))
			caveat = " If it is skipped, a change there is stored up to 15 minutes late, so check that nothing waits for it."
		}
	}
	if len(flags) == 0 {
		return advice{}
	}
	return advice{
		"changed only what looks like noise: " + strings.Join(sortedSet(places), ", ") + "." + caveat,
		addFlags + strings.Join(sortedSet(flags), " "),
	}
}

// isOrderOfAList is false for the order of the parts of a message, to which --unordered-path does not apply.
func isOrderOfAList(rules noise.Rules, trace *transport.Trace, d noise.Difference) bool {
	if d.Shape != noise.Order {
		return false
	}
	rules.Unordered = append(slices.Clip(rules.Unordered), d.Path)
	differences, _ := rules.Compare(trace.Before, trace.After, time.Now())
	return slices.ContainsFunc(differences, func(other noise.Difference) bool {
		return other.Shape == noise.NamedPath && slices.Equal(other.Path, d.Path)
	})
}

// patternOf makes a path stand for all elements of its lists. A condition keeps its type,
// since conditions mean different things.
func patternOf(path fieldpath.Path) fieldpath.Path {
	pattern := slices.Clone(path)
	for i := 1; i < len(path); i++ {
		if path[i].InList && !noise.IsConditionList(path[i-1].Name) {
			pattern[i] = fieldpath.Step{Any: true}
		}
	}
	return pattern
}

var isShellWord = regexp.MustCompile(`^[\w.-]+$`).MatchString

// flagFor returns a flag as it must be typed into a shell.
func flagFor(name string, path fieldpath.Path) string {
	value := patternOf(path).String()
	if !isShellWord(value) {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return name + "=" + value
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
