package ledger

import (
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A Definition is what a CustomResourceDefinition says about how its objects are stored.
type Definition struct {
	Resource        schema.GroupResource
	UID             types.UID
	ResourceVersion string
	// StorageVersion is the API version in which objects are stored from now on.
	StorageVersion string
	// StoredVersions counts the versions in which some may be stored still.
	StoredVersions int
}

// An epoch counts the storage migrations that this process has learnt of.
type epoch = uint32

// maxDefinitions bounds memory. The largest providers have about 2,000.
const maxDefinitions = 8192

// migrations knows which resources must be stored anew. A migration sends updates that
// change nothing, and relies on the server to write each object in the new version.
type migrations struct {
	current atomic.Uint32
	// begun maps a schema.GroupResource to the epoch of its latest migration.
	begun sync.Map

	mu          sync.Mutex
	definitions map[types.UID]Definition
}

func (m *migrations) latest(resource schema.GroupResource) epoch {
	value, _ := m.begun.Load(resource)
	latest, _ := value.(epoch)
	return latest
}

func (r *record) epochOf(status bool) epoch {
	if status {
		return r.statusEpoch
	}
	return r.objectEpoch
}

// KnowsDefinition reports whether [Ledger.SawDefinition] has had this version. Reading
// a large definition is slow.
func (l *Ledger) KnowsDefinition(uid types.UID, resourceVersion string) bool {
	m := &l.migrations
	m.mu.Lock()
	defer m.mu.Unlock()
	known, found := m.definitions[uid]
	return found && AtLeast(known.ResourceVersion, resourceVersion)
}

// SawDefinition notes a definition that a client has been shown. If it has a new storage
// version, or has come to have several stored ones, each object's next write is sent.
func (l *Ledger) SawDefinition(d Definition) {
	m := &l.migrations
	m.mu.Lock()
	defer m.mu.Unlock()
	last, known := m.definitions[d.UID]
	if older(d.ResourceVersion, last.ResourceVersion) {
		return
	}
	if m.definitions == nil || len(m.definitions) >= maxDefinitions {
		m.definitions = map[types.UID]Definition{}
	}
	m.definitions[d.UID] = d

	moved := known && d.StorageVersion != last.StorageVersion
	becameMixed := d.StoredVersions > 1 && last.StoredVersions <= 1
	if moved || becameMixed {
		m.begun.Store(d.Resource, m.current.Add(1))
	}
}
