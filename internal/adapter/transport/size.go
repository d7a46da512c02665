package transport

// LikelySize returns the size in bytes of the object that t names. The memory that it takes to
// judge a write grows with that size. If no copy is kept, as when large objects have filled the
// budget, it goes by the last object of that resource. It is 0 for a collection.
func LikelySize(t Target) int { return processStore.likelySize(t) }

func (s *store) likelySize(t Target) int {
	if t.Name == "" {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[t.ownKey()]
	if e == nil || len(e.copies) == 0 {
		return s.resources[t.Resource].latestSize
	}
	return len(e.copies[0].raw)
}
