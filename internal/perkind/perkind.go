// Package perkind holds settings that options can scope to a kind.
package perkind

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Option changes settings of type S. The zero Option does nothing.
type Option[S any] struct {
	change func(*S)
	kind   schema.GroupKind
	scoped []Option[S]
}

// Set returns an option for all kinds.
func Set[S any](change func(*S)) Option[S] { return Option[S]{change: change} }

// For scopes opts to one kind. It panics, in the name of caller, if that makes no sense.
func For[S any](caller string, kind schema.GroupKind, opts []Option[S]) Option[S] {
	if kind.Kind == "" || strings.ContainsAny(kind.Kind, "./") || strings.Contains(kind.Group, "/") {
		panic(fmt.Sprintf(`%s: %#v is not a kind; want one such as {Group: "apps", Kind: "Deployment"}, without a version`, caller, kind))
	}
	for _, opt := range opts {
		if opt.kind.Kind != "" {
			panic(fmt.Sprintf("%s: options for %s cannot hold options for %s", caller, kind, opt.kind))
		}
	}
	return Option[S]{kind: kind, scoped: opts}
}

// Settings are resolved options. They do not change.
type Settings[S any] struct {
	general *S
	byKind  map[schema.GroupKind]*S
}

// Resolve applies opts to defaults. A kind's own options come after the general
// ones, wherever they stand. Slices in defaults must be nil.
func Resolve[S any](defaults S, opts []Option[S]) Settings[S] {
	build := func() *S {
		settings := defaults
		apply(&settings, opts)
		return &settings
	}
	resolved := Settings[S]{general: build()}
	for _, opt := range opts {
		if opt.kind.Kind == "" {
			continue
		}
		if resolved.byKind == nil {
			resolved.byKind = map[schema.GroupKind]*S{}
		}
		if resolved.byKind[opt.kind] == nil {
			resolved.byKind[opt.kind] = build()
		}
		apply(resolved.byKind[opt.kind], opt.scoped)
	}
	return resolved
}

func apply[S any](settings *S, opts []Option[S]) {
	for _, opt := range opts {
		if opt.change != nil {
			opt.change(settings)
		}
	}
}

// For returns the settings of a kind, which the caller must not change.
func (s Settings[S]) For(kind schema.GroupKind) *S {
	if settings := s.byKind[kind]; settings != nil {
		return settings
	}
	return s.general
}

// Unwrap converts a package's own opaque options, declared as
//
//	type Option perkind.Option[settings]
func Unwrap[S any, O ~struct {
	change func(*S)
	kind   schema.GroupKind
	scoped []Option[S]
}](opts []O) []Option[S] {
	inner := make([]Option[S], len(opts))
	for i, opt := range opts {
		inner[i] = Option[S](opt)
	}
	return inner
}
