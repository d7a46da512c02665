package diagnose

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/statusquo/statusquo/internal/fieldpath"
)

const (
	fixWrap       = "mgr = statusquo.Wrap(mgr)"
	fixWrapClient = "c = dependent.WrapClient(c)"
)

func fixOption(option string) string { return "mgr = statusquo.Wrap(mgr, " + option + ")" }

func fixStatus(option string, pattern fieldpath.Path) string {
	return fixOption(fmt.Sprintf("statusquo.WithStatus(statuswriter.%s(%q))", option, pattern))
}

// fixPredicate is an argument for the builder's For, Owns or Watches.
func fixPredicate(pattern fieldpath.Path) string {
	return fmt.Sprintf("builder.WithPredicates(dependent.Changed(dependent.IgnorePaths(%q)))", pattern)
}

// fixIgnore stops the write where an option can, and else the reconcile.
func (f *field) fixIgnore() string {
	if f.inStatus() {
		return fixStatus("IgnorePaths", f.pattern())
	}
	return fixPredicate(f.pattern())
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
