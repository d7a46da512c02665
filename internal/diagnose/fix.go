package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

// The fixes without options. No fix is a predicate: one would drop the events by which the
// brake sees a loop, while the writes, and the reconciles of other controllers, went on.
const (
	FixWrap = "mgr = statusquo.Wrap(mgr)"
	// FixWrapConfig is for a second client in a program that has a manager.
	FixWrapConfig = "cfg = statusquo.WrapConfig(cfg)"
	FixClientGo   = "cfg = clientgo.WrapConfig(cfg)"
	// FixProxy is a command, and no line of Go.
	FixProxy = "statusquo-proxy"
)

// IsCommand reports whether a fix is for a shell.
func IsCommand(fix string) bool { return strings.HasPrefix(fix, FixProxy) }

// An Option is one setting of the library, in each of its spellings. The zero value is none.
type Option struct {
	forManager, forClientGo, forProxy string
}

// TrustFor returns the option that lets a response stand in for an object which is
// written again after about pause. It is for a client without a manager.
func TrustFor(pause time.Duration) Option {
	// Four pauses make a skip of most writes, and the refresh ends all skips.
	const longest = 15
	minutes := min(int((4*pause).Minutes())+1, longest)
	return Option{
		forClientGo: fmt.Sprintf("clientgo.WithDependents(dependent.TrustFor(%d*time.Minute))", minutes),
		forProxy:    fmt.Sprintf("--trust-for %dm", minutes),
	}
}

func ignorePath(path fieldpath.Path) Option { return pathOption("IgnorePaths", "--ignore-path", path) }

func unorderedPath(path fieldpath.Path) Option {
	return pathOption("UnorderedPaths", "--unordered-path", path)
}

func messagePath(path fieldpath.Path) Option {
	return pathOption("MessagePaths", "--message-path", path)
}

func pathOption(function, flag string, path fieldpath.Path) Option {
	pattern := anyIndex(path).String()
	return Option{
		forManager:  fmt.Sprintf("statusquo.WithStatus(statuswriter.%s(%q))", function, pattern),
		forClientGo: fmt.Sprintf("clientgo.WithStatus(statuswriter.%s(%q))", function, pattern),
		forProxy:    flag + " " + shellWord(pattern),
	}
}

// anyIndex returns a path as an option should name it: an element that is
// known only by its index may be at any index tomorrow.
func anyIndex(path fieldpath.Path) fieldpath.Path {
	pattern := slices.Clone(path)
	for i, step := range pattern {
		if _, err := strconv.Atoi(step.Name); step.InList && err == nil {
			pattern[i] = fieldpath.Step{Any: true, InList: true}
		}
	}
	return pattern
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

// shellWord quotes text from a cluster.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// SpelledFor returns o as a client of one sort writes it.
func (o Option) SpelledFor(c Client) string {
	switch c {
	case ClientGo:
		return o.forClientGo
	case NotGo:
		return o.forProxy
	default:
		return o.forManager
	}
}

// Fix returns the line of Go, or the command, that puts the library between c and the
// server. It is "" for Kubernetes and its tools, which nobody runs that way.
func (c Client) Fix(o Option) string {
	option := o.SpelledFor(c)
	withOption := func(call string) string {
		if option == "" {
			return call
		}
		return strings.TrimSuffix(call, ")") + ", " + option + ")"
	}
	switch c {
	case ControllerRuntime, Unknown:
		return withOption(FixWrap)
	case ClientGo:
		return withOption(FixClientGo)
	case NotGo:
		return strings.TrimSpace(FixProxy + " " + option)
	default:
		return ""
	}
}
