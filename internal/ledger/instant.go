package ledger

import "time"

// An instant is a time in a third of the room of a time.Time. Each object has several.
// It counts from the start of the process on the monotonic clock, and is 0 for never.
type instant time.Duration

var processStart = time.Now()

func currentInstant() instant { return instant(time.Since(processStart)) }

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return processStart.Add(time.Duration(i))
}

// age returns how long ago i was.
func (i instant) age() time.Duration { return time.Duration(currentInstant() - i) }
