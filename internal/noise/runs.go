package noise

import (
	"slices"
	"time"
	"unsafe"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// maxRuns keeps a [Runs] within about 1 KB.
	maxRuns = 12
	// maxGap is how far apart tries may be for class B to be deferred.
	maxGap = 2 * time.Minute
	// maxIdle is how long a run outlives its last change. It spans the longest wait of a late write.
	maxIdle = 30 * time.Minute
)

// Runs is the memory of one writer of one object. It holds digests only, within
// about 1 KB. The zero value is ready to use. It is not safe for concurrent use.
type Runs struct {
	runs []run
	// pass and triedAt belong to the latest try, and gap is the time between that and the one before.
	pass    uint64
	triedAt time.Time
	gap     time.Duration
	// isQuick is set if that gap allows class B to be deferred.
	isQuick bool
}

// A Try is one status write, with what is known about those before it.
type Try struct {
	// Stored is the object on the server, and Wanted is what the write would make of it, after [Rules.Masked].
	Stored, Wanted jsontree.Object
	// Versions are the object's own recent resourceVersions.
	Versions []string
	Now      time.Time
	// Pass is the same for the writes of one pass, which count as one try. With 0, each write is a try.
	Pass uint64
	// LastSent is when this writer's last status write went out, late ones included.
	LastSent time.Time
	// AfterLateWrite is set if a late write has gone out since the previous try.
	AfterLateWrite bool
}

// A Verdict says what is to become of a status write.
type Verdict struct {
	// Defer is set if something differs, all of it is noise, and each difference may wait.
	Defer bool
	// Learnt is set if the write is deferred, and has a difference of class B or C.
	Learnt bool
	// Noise and News are what [Rules.Compare] returns.
	Noise []Difference
	News  []fieldpath.Path
}

// Observe notes a status write and judges it, as the package's comment says. It is to
// be called for every write, also for one that changes nothing or that has news.
func (runs *Runs) Observe(r *Rules, try Try) Verdict {
	c := comparison{Rules: r, now: try.Now, versions: try.Versions}
	c.objects(cursor{position: r.top()}, try.Stored, try.Wanted)

	isNewTry := try.Pass == 0 || try.Pass != runs.pass
	if isNewTry {
		runs.startTry(try)
	}
	// A field with news says something else now, so what was learnt about it no longer holds.
	runs.drop(func(ru run) bool { return slices.Contains(c.newsFields, ru.field) })

	mayWait := len(c.noise) > 0 && len(c.news) == 0
	followsWrite := r.HeartbeatInterval > 0 && try.Now.Sub(try.LastSent) < r.HeartbeatInterval
	for _, d := range followed(c.noise) {
		ru := runs.findOrStart(d)
		if ru == nil {
			mayWait = false
			continue
		}
		ru.show(d, try.Now)
		mayWait = mayWait && ru.mayWait(runs.isQuick, followsWrite)
	}
	runs.drop(func(ru run) bool { return ru.hasEnded() })
	for i := range runs.runs {
		runs.runs[i].noteVerdict(mayWait, runs.gap)
	}

	needsEvidence := func(d Difference) bool { return d.Class != ClassA }
	isLearnt := mayWait && slices.ContainsFunc(c.noise, needsEvidence)
	return Verdict{Defer: mayWait, Learnt: isLearnt, Noise: c.noise, News: c.news}
}

// startTry closes the previous try. Only now is it known which places none of that try's writes changed.
func (runs *Runs) startTry(try Try) {
	previous := runs.triedAt
	if previous.IsZero() {
		previous = try.LastSent
	}
	runs.gap = 0
	if !previous.IsZero() {
		runs.gap = try.Now.Sub(previous)
	}
	for i := range runs.runs {
		runs.runs[i].closeTry(previous, runs.gap, try.AfterLateWrite)
	}
	runs.drop(func(ru run) bool {
		isIdle := try.Now.Sub(time.Unix(0, ru.changedAt)) > maxIdle
		return !ru.isReadBack && (ru.hasEnded() || isIdle)
	})
	runs.pass = try.Pass
	runs.triedAt = try.Now
	runs.isQuick = runs.gap < maxGap || try.AfterLateWrite
}

// followed returns the differences that need a run. If there are too many to follow one
// by one, as in a long list with a time in each element, times and orders are followed together.
func followed(noise []Difference) []Difference {
	differences := slices.DeleteFunc(slices.Clone(noise), func(d Difference) bool {
		return d.Shape == NamedPath || d.Shape == Repetition
	})
	// Elements of a list that are alike share a place.
	differences = merged(differences)
	if len(differences) <= maxRuns {
		return differences
	}
	for i, d := range differences {
		mayNameAThing := d.Class == ClassB && !d.IsTime() && d.Shape != Order
		if !mayNameAThing {
			differences[i].field = jsontree.HashString(d.Class.String() + string(d.Shape) + d.Rule)
			differences[i].within = 0
		}
	}
	return merged(differences)
}

// merged returns one difference for each place.
func merged(differences []Difference) (out []Difference) {
	index := map[[2]jsontree.Digest]int{}
	for _, d := range differences {
		place := [2]jsontree.Digest{d.field, d.within}
		i, known := index[place]
		if !known {
			index[place] = len(out)
			out = append(out, d)
			continue
		}
		out[i].from += d.from
		out[i].to += d.to
		out[i].Class = max(out[i].Class, d.Class)
	}
	return out
}

// findOrStart returns the run at d's place, and starts one if there is none. It returns nil if there is no room.
func (runs *Runs) findOrStart(d Difference) *run {
	isAtPlace := func(ru run) bool { return ru.field == d.field && ru.within == short(d.within) }
	if i := slices.IndexFunc(runs.runs, isAtPlace); i >= 0 {
		return &runs.runs[i]
	}
	if len(runs.runs) < maxRuns {
		// append would allocate room for more runs than there may be.
		runs.runs = append(make([]run, 0, len(runs.runs)+1), runs.runs...)
		runs.runs = append(runs.runs, newRun(d))
		return &runs.runs[len(runs.runs)-1]
	}
	i := slices.IndexFunc(runs.runs, func(ru run) bool { return !ru.isInTry && !ru.isReadBack })
	if i < 0 {
		return nil
	}
	runs.runs[i] = newRun(d)
	return &runs.runs[i]
}

func (runs *Runs) drop(matches func(run) bool) {
	runs.runs = slices.DeleteFunc(runs.runs, matches)
	if len(runs.runs) == 0 {
		runs.runs = nil
	}
}

// End ends all runs. It is for a pass of this writer that read the object and did not
// write it, which a controller in a loop never makes. Which times are read back stays known.
func (runs *Runs) End() {
	runs.drop(func(ru run) bool { return !ru.isReadBack })
}

// Size returns the number of bytes that runs holds. If that is 0, it may be replaced by the zero value.
func (runs *Runs) Size() int {
	if len(runs.runs) == 0 {
		return 0
	}
	return int(unsafe.Sizeof(*runs)) + cap(runs.runs)*int(unsafe.Sizeof(run{}))
}
