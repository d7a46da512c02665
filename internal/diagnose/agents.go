package diagnose

import (
	"maps"
	"slices"
	"time"
)

// A Write is the request that made a version, as an audit log shows it.
type Write struct {
	Time time.Time
	// Manager is the field manager that the request names or implies.
	Manager   string
	UserAgent string
	// ToStatus is set for a request to the status subresource.
	ToStatus bool
	// Repeats is set if the request had the same body as its writer's last one.
	Repeats bool
}

// noteAgent remembers which manager a write's user agent goes by. The entry that the
// write stamped is the better witness: some exports lack the request's fieldManager.
func (h *history) noteAgent(write *Write, entries managedFields) {
	const maxAgents = 2 * maxManagers
	if write == nil || len(h.agents) >= maxAgents {
		return
	}
	manager := write.Manager
	if !slices.Contains(entries.managers(), manager) {
		stamped := entries.where(managedEntry.isStamped).managers()
		if len(stamped) == 1 {
			manager = stamped[0]
		} else if slices.Contains(slices.Collect(maps.Values(h.agents)), write.UserAgent) {
			return
		}
	}
	h.agents[Escape(manager)] = write.UserAgent
}

// managersOf returns the name under which a write's sender is known, if it has one.
func (h *history) managersOf(write *Write) []string {
	name := write.Manager
	if _, known := h.agents[Escape(name)]; !known {
		for _, manager := range slices.Sorted(maps.Keys(h.agents)) {
			if h.agents[manager] == write.UserAgent {
				name = manager
			}
		}
	}
	if name == "" {
		return nil
	}
	return []string{name}
}

// clientOf returns the sort of writer that a manager is.
func (h *history) clientOf(manager string) Client {
	if agent, known := h.agents[Escape(manager)]; known {
		return ClientOf(agent)
	}
	return clientNamed(manager)
}

// clientToAdvise returns the sort of the path's writer, or of one that is not Kubernetes.
func (h *history) clientToAdvise(p *pathHistory) Client {
	managers := p.managers()
	if len(managers) == 0 {
		// A webhook sets the path, on the writes of whoever was the last to be seen.
		managers = []string{h.lastWriter}
	}
	i := slices.IndexFunc(managers, func(manager string) bool { return h.clientOf(manager).TakesAdvice() })
	return h.clientOf(managers[max(i, 0)])
}

// lastWriterOf returns the manager that made a version, as far as that is known.
func (h *history) lastWriterOf(write *Write, entries managedFields) string {
	managers := entries.where(managedEntry.isStamped).managers()
	if write != nil {
		managers = h.managersOf(write)
	}
	if len(managers) != 1 {
		return h.lastWriter
	}
	return managers[0]
}
