package diagnose

import (
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/normalize"
)

// A Fingerprint tells whether two versions of an object differ only in noise,
// without keeping either.
type Fingerprint struct {
	// Normalized is the same for versions that differ only in what the status writer
	// takes for noise before it has learnt anything: text under a certain mask, and
	// the times and order of conditions.
	Normalized jsontree.Digest
	// Heartbeats stands for the times of the heartbeats, which Normalized leaves out.
	Heartbeats jsontree.Digest
	// WithoutRestamps also leaves out every time, and the order of every list, in
	// status and in the annotations.
	WithoutRestamps jsontree.Digest
}

// FingerprintOf returns the fingerprint of a whole object, under the default rules.
func FingerprintOf(object jsontree.Object) Fingerprint {
	normalized := (&normalize.Rules{CertainOnly: true}).Normalize(jsontree.Strip(object, serverMetadata...))
	status, annotations := normalized.Tree["status"], jsontree.Child(normalized.Tree, "metadata")["annotations"]
	rest := jsontree.Hash(jsontree.Without(jsontree.Strip(normalized.Tree, "annotations"), "status"))
	var heartbeats jsontree.Digest
	for place, time := range normalized.Heartbeats {
		heartbeats += place.Then(time)
	}
	return Fingerprint{
		Normalized:      rest.Then(jsontree.Hash(status)).Then(jsontree.Hash(annotations)),
		Heartbeats:      heartbeats,
		WithoutRestamps: rest.Then(hashWithoutRestamps(status)).Then(hashWithoutRestamps(annotations)),
	}
}

func hashWithoutRestamps(v any) (sum jsontree.Digest) {
	switch v := v.(type) {
	case jsontree.Object:
		for name, child := range v {
			sum += jsontree.HashString(name).Then(hashWithoutRestamps(child))
		}
		return sum
	case []any:
		for _, element := range v {
			sum += hashWithoutRestamps(element).Then(0) // A sum does not depend on the order.
		}
		return sum
	}
	if _, isTime := timeOf(v); isTime {
		return 1
	}
	return jsontree.Hash(v)
}
