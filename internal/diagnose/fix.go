package diagnose

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

// The plain fixes. No fix is a predicate: one would drop the events by which the brake sees a
// loop, while the writes, and the reconciles of other controllers, went on.
const (
	FixWrap       = "mgr = statusquo.Wrap(mgr)"
	FixWrapConfig = "cfg = statusquo.WrapConfig(cfg)"
)

func fixOption(option string) string { return "mgr = statusquo.Wrap(mgr, " + option + ")" }

func fixStatus(option string, pattern fieldpath.Path) string {
	return fixOption(fmt.Sprintf("statusquo.WithStatus(statuswriter.%s(%q))", option, pattern))
}

// fixEcho is the fix for a write that says nothing new, whose event Wrap keeps
// from its writer. There is none for a spec: the object's own controller acts on
// each new generation, and its status write wakes the writer again.
func (f *field) fixEcho() string {
	if f.path[0].Name == "spec" {
		return ""
	}
	return FixWrap
}

// fixIgnore stops the write. There is no such fix outside status, nor for what
// people and other controllers wait on: conditions, messages and progress.
func (f *field) fixIgnore() string {
	if !f.inStatus() || f.inConditions() || f.isMessage() || f.isNamedAsProgress() {
		return ""
	}
	return fixStatus("IgnorePaths", f.pattern())
}

// pattern is the field's path as an option should name it: an element that is
// known only by its index may be at any index tomorrow.
func (f *field) pattern() fieldpath.Path {
	pattern := slices.Clone(f.path)
	for i, step := range pattern {
		if _, err := strconv.Atoi(step.Name); step.InList && err == nil {
			pattern[i] = fieldpath.Step{Any: true, InList: true}
		}
	}
	return pattern
}
