package diagnose

import "time"

// A writeClock tells from the times in managedFields how long a recording ran.
type writeClock struct {
	first, last time.Time
	// writes counts the changes from first on.
	writes int
}

// observe takes the latest time in an object's managedFields before and after
// a change. A time that did not move proves nothing: it may be days old, or
// this very second.
func (c *writeClock) observe(before, after time.Time, changedBefore bool) {
	if after.IsZero() {
		return
	}
	c.writes++
	if before.IsZero() || !after.After(before) {
		return
	}
	start := after
	if changedBefore && after.Sub(before) <= time.Second {
		start = before
	}
	if c.first.IsZero() || start.Before(c.first) {
		c.first = start
	}
	if after.After(c.last) {
		c.last = after
	}
}

// Elapsed returns the time in which the changes were made, going by their
// managedFields, or 0 if these do not tell.
func (t *Tracker) Elapsed() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	span := t.clock.last.Sub(t.clock.first)
	if span <= 0 || t.clock.writes < 2 {
		return 0
	}
	// From the first write to the last is one gap short of a gap for each.
	return span + span/time.Duration(t.clock.writes-1)
}

// SawManagers reports whether any change came with managedFields.
func (t *Tracker) SawManagers() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clock.writes > 0
}
