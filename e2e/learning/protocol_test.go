package learning_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

// A sequence is one line of a corpus in JSON Lines. The keys are the fields' names in lower case.
type sequence struct {
	ID string
	// Kind is "noise", "causes" or "progress".
	Kind string
	// Tries are the messages that are written in turn. For progress, each must be stored: it is
	// sent twice with the reason Progressing, and in another run once with Succeeded.
	Tries []string
	// News, for noise, are messages that must each be stored at once after the tries.
	News []string
	// Labels, for causes, name the cause of each try. The stored message must always have that cause.
	Labels []string
}

// withIDs returns n messages, each with a new id in place of the verb in format.
func withIDs(format string, n int) (messages []string) {
	for range n {
		messages = append(messages, fmt.Sprintf(format, fmt.Sprintf("%016x", rand.Uint64())))
	}
	return messages
}

func ownSequences() []sequence {
	const capacity, key = "instance i-%s failed: no capacity", "instance i-%s failed: bad key"
	return []sequence{
		{ID: "instance", Kind: "noise", Tries: withIDs(capacity, 12), News: withIDs(key, 1)},
		{
			ID: "order", Kind: "noise", News: []string{"missing: a, b, d"},
			Tries: slices.Repeat([]string{"missing: a, b, c", "missing: c, a, b", "missing: b, c, a"}, 4),
		},
		{
			ID: "two causes", Kind: "causes", Labels: strings.Fields("a a a a a b a"),
			Tries: slices.Concat(withIDs(capacity, 5), withIDs(key, 1), withIDs(capacity, 1)),
		},
		{ID: "snapshots", Kind: "progress", Tries: withIDs("snapshot %s saved", 6)},
	}
}

// score reports whatever is hidden, and returns how many of the noise cases cost at most four writes.
func (p *player) score(sequences []sequence) (settled, noisy int) {
	for _, s := range sequences {
		switch s.Kind {
		case "noise":
			if outcomes := p.fail(s.Tries); strings.Count(outcomes, "W") <= 4 {
				settled++
			} else {
				p.t.Logf("%s does not settle: %s", s.ID, outcomes)
			}
			noisy++
			for _, news := range s.News {
				if !strings.HasSuffix(p.fail(append(slices.Clone(s.Tries), news)), "W") {
					p.t.Errorf("%s: news is hidden: %s", s.ID, news)
				}
			}
		case "causes":
			var stored string
			for i, outcome := range p.fail(s.Tries) {
				if outcome == 'W' {
					stored = s.Labels[i]
				}
				if stored != s.Labels[i] {
					p.t.Errorf("%s: the cause of try %d is hidden", s.ID, i+1)
				}
			}
		case "progress":
			var twice []string
			for _, message := range s.Tries {
				twice = append(twice, message, message)
			}
			ongoing, done := p.play(metav1.ConditionFalse, "Progressing", twice), p.play(metav1.ConditionTrue, "Succeeded", s.Tries)
			for i := range s.Tries {
				if ongoing[2*i:2*i+2] == ".." || done[i] != 'W' {
					p.t.Errorf("%s: step %d is hidden", s.ID, i+1)
				}
			}
		default:
			p.t.Fatalf("%s: the kind %q is not known", s.ID, s.Kind)
		}
	}
	return settled, noisy
}

func TestEveryWriterLearns(t *testing.T) {
	t.Parallel()
	type env = *harness.Env
	cases := map[string]struct {
		writer  func(*testing.T, env) writer
		settles bool
	}{
		"Client/Update":    {func(_ *testing.T, e env) writer { return byUpdate(wrappedClient(e)) }, true},
		"Client/Patch":     {func(_ *testing.T, e env) writer { return byPatch(wrappedClient(e)) }, true},
		"Client/Apply":     {func(_ *testing.T, e env) writer { return byApply(wrappedClient(e)) }, true},
		"Transport/Update": {func(t *testing.T, e env) writer { return byUpdate(wrappedConfig(t, e)) }, true},
		"Transport/Patch":  {func(t *testing.T, e env) writer { return byPatch(wrappedConfig(t, e)) }, true},
		"Transport/Apply":  {func(t *testing.T, e env) writer { return byApply(wrappedConfig(t, e)) }, true},
		"New":              {func(_ *testing.T, e env) writer { return byUpdate(withNew{e.NewClient()}) }, true},
		"AsIs":             {func(_ *testing.T, e env) writer { return byUpdate(e.NewClient()) }, false},
		"CompareExactly": {func(_ *testing.T, e env) writer {
			return byUpdate(statuswriter.WrapClient(e.NewClient(), statuswriter.CompareExactly()))
		}, false},
		"NoMasking": {func(t *testing.T, e env) writer {
			return byUpdate(wrappedConfig(t, e, statusquo.Disable(statusquo.Masking)))
		}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &player{t: t, env: harness.New(t)}
			p.writer = tc.writer(t, p.env)
			if settled, noisy := p.score(ownSequences()); (tc.settles && settled != noisy) || (!tc.settles && settled != 0) {
				t.Errorf("%d of %d settle", settled, noisy)
			}
		})
	}
}

// withNew builds a status writer for each write.
type withNew struct{ client.Client }

func (c withNew) Status() client.SubResourceWriter { return statuswriter.New(c.Client) }

func TestScores(t *testing.T) {
	t.Parallel()
	t.Run("Own", func(t *testing.T) { checkScores(t, ownSequences()) })
	t.Run("Corpus", func(t *testing.T) { checkScores(t, readCorpus(t)) })
}

// readCorpus returns the corpus that STATUSQUO_SEQUENCES names, or else the one beside the repository.
// It skips the test if there is neither.
func readCorpus(t *testing.T) (sequences []sequence) {
	t.Helper()
	named := os.Getenv("STATUSQUO_SEQUENCES")
	data, err := os.ReadFile(cmp.Or(named, "../../../shared/corpus/sequences.jsonl"))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		t.Skip("There is no corpus of sequences to score. Set STATUSQUO_SEQUENCES to the absolute path of one in JSON Lines, as the type sequence describes.")
	}
	if err != nil {
		t.Fatal(err)
	}
	for dec := json.NewDecoder(strings.NewReader(string(data))); dec.More(); {
		var s sequence
		if err := dec.Decode(&s); err != nil || s.Kind == "causes" && len(s.Labels) != len(s.Tries) {
			t.Fatalf("Sequence %d is malformed, or lacks a label for each try: %v", len(sequences)+1, err)
		}
		sequences = append(sequences, s)
	}
	return sequences
}

func checkScores(t *testing.T, sequences []sequence) {
	t.Helper()
	env := harness.New(t)
	settled, noisy := (&player{t: t, env: env, writer: byUpdate(wrappedClient(env))}).score(sequences)
	if t.Logf("%d sequences; %d of the %d with noise settle", len(sequences), settled, noisy); 100*settled < 85*noisy {
		t.Error("Want at least 85%")
	}
}
