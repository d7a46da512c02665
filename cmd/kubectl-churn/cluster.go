package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/live"
	"github.com/statusquo/statusquo/internal/diagnose/render"
)

// maxOpening is how many watches are being opened at any time.
const maxOpening = 16

// A watch is what became of one target.
type watch struct {
	target live.Target
	// stream is nil if the watch could not be opened.
	stream *live.Stream
	err    error
}

func watchCluster(ctx context.Context, o *options, std stdio) (outcome, error) {
	var warnings warnings
	// No progress yet: a credential plugin may be asking for a password.
	plan, err := makePlan(ctx, o, &warnings)
	if err != nil {
		return outcome{}, err
	}

	tracker := diagnose.NewTracker()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	stopProgress := showProgress(std.err, func() string { return "Opening watches on " + render.Count(len(plan.targets), "kind") + "..." })
	watches, wait := openAll(watching, plan, tracker)
	stopProgress()
	opened := 0
	for _, w := range watches {
		if w.stream != nil {
			opened++
		}
	}
	switch {
	case ctx.Err() != nil:
		return outcome{}, errInterrupted
	case opened == 0:
		return outcome{}, fmt.Errorf("cannot watch %s: %w", summarize(watches), watches[0].err)
	}

	// From here on, every kind is watched for the same time.
	tracker.Restart()
	start := time.Now()
	stopProgress = showProgress(std.err, func() string {
		left := max(0, o.duration-time.Since(start)).Round(time.Second)
		return fmt.Sprintf("Watching %s, %s left: %s", render.Count(opened, "kind"), left, tally(tracker))
	})
	select {
	case <-ctx.Done():
	case <-time.After(o.duration):
	}
	elapsed := time.Since(start)
	stopWatching()
	wait()
	stopProgress()

	result := outcome{
		Report:  tracker.Report(diagnose.Criteria{Elapsed: elapsed, MinChanges: diagnose.ChurnsAfter}),
		Watched: scopeOf(watches, plan.namespace, o.selector),
	}
	result.incomplete = review(watches, plan, &warnings)
	result.Warnings = warnings.list()
	return result, nil
}

// scopeOf describes the watches that were opened.
func scopeOf(watches []*watch, namespace, selector string) *scope {
	s := &scope{Namespace: namespace, Selector: selector, where: "in the whole cluster"}
	for _, w := range watches {
		if w.stream == nil {
			continue
		}
		s.Kinds = append(s.Kinds, strings.TrimSuffix(w.target.String()+"/"+w.target.Name, "/"))
		if w.target.Namespaced && namespace != "" {
			s.where = "in namespace " + namespace
		}
	}
	slices.Sort(s.Kinds)
	if selector != "" {
		s.where += ", with the labels " + selector
	}
	return s
}

// openAll returns once each watch is running or has failed. Only the stream
// fields may be read before wait has returned.
func openAll(ctx context.Context, plan *plan, tracker *diagnose.Tracker) (watches []*watch, wait func()) {
	var opening, running sync.WaitGroup
	turns := make(chan struct{}, maxOpening)
	for _, target := range plan.targets {
		w := &watch{target: target}
		watches = append(watches, w)
		turns <- struct{}{}
		opening.Go(func() {
			defer func() { <-turns }()
			if w.stream, w.err = plan.cluster.Open(ctx, target, live.WhatMoves, tracker.Observe); w.err == nil {
				running.Go(func() { w.err = w.stream.Run(ctx) })
			}
		})
	}
	opening.Wait()
	return watches, running.Wait
}

// review warns of what the watches missed. It returns an error if one that had
// been running was down at the end, unless its kind is gone.
func review(watches []*watch, plan *plan, warnings *warnings) error {
	var gapped, lost []*watch
	skipped := map[string][]*watch{}
	populated := false
	for _, w := range watches {
		switch {
		case apierrors.IsForbidden(w.err) && w.stream == nil:
			skipped["forbidden"] = append(skipped["forbidden"], w)
		case apierrors.IsNotFound(w.err):
			skipped["no longer served"] = append(skipped["no longer served"], w)
		case w.err != nil && w.stream == nil:
			skipped[cause(w.err)] = append(skipped[cause(w.err)], w)
		case w.err != nil:
			lost = append(lost, w)
		}
		if w.stream != nil {
			populated = populated || w.stream.Populated
			if w.stream.Gaps > 0 {
				gapped = append(gapped, w)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		warnings.add(fmt.Sprintf("Skipped (%s): %s.", reason, names(skipped[reason])))
	}
	if len(gapped) > 0 {
		warnings.add("A watch expired and was resumed, so counts may be low for " + names(gapped) + ".")
	}
	if !populated && plan.namespace != "" {
		warnings.add(fmt.Sprintf("No object matches in namespace %s. Try -n or -A.", plan.namespace))
	} else if !populated {
		warnings.add("No object matches.")
	}
	if len(lost) == 0 {
		return nil
	}
	warnings.add("The watch was down at the end, so counts may be low for " + summarize(lost) + ".")
	return fmt.Errorf("lost the watch on %s: %s", summarize(lost), cause(lost[0].err))
}

// cause returns an error's text without the URL, which differs for each kind.
func cause(err error) string {
	if transport := (*url.Error)(nil); errors.As(err, &transport) {
		err = transport.Err
	}
	return err.Error()
}

func names(watches []*watch) string {
	var list []string
	for _, w := range watches {
		list = append(list, w.target.String())
	}
	slices.Sort(list)
	return strings.Join(slices.Compact(list), ", ")
}

// summarize names the watches in few enough words for one line.
func summarize(watches []*watch) string {
	if len(watches) <= 3 {
		return names(watches)
	}
	return fmt.Sprintf("%s and %d more kinds", watches[0].target, len(watches)-1)
}
