package transport

// StoredSize returns the size in bytes of the object that t names, or 0 if no copy of it is kept.
// The memory that it takes to judge a write grows with that size.
func StoredSize(t Target) int {
	processStore.mu.Lock()
	defer processStore.mu.Unlock()
	e := processStore.entries[t.ownKey()]
	if e == nil || len(e.copies) == 0 {
		return 0
	}
	return len(e.copies[0].raw)
}
