package transport

import "testing"

func TestIncompleteObjectsShareABudget(t *testing.T) {
	megabyte := make([]byte, 1_000_000)
	var taps []*tap
	open := func() bool {
		incomplete := &tap{consume: func([]byte) (int, bool) { return 0, true }}
		taps = append(taps, incomplete)
		t.Cleanup(incomplete.release)
		return incomplete.write(megabyte)
	}
	followed := 0
	for range 100 {
		if open() {
			followed++
		}
	}
	if followed < 16 || followed > 32 {
		t.Errorf("%d streams are followed, want those that fit in 32 MB", followed)
	}
	small := &tap{consume: func([]byte) (int, bool) { return 0, true }}
	if !small.write(megabyte[:1000]) {
		t.Error("A small object is not followed while large ones fill the budget")
	}
	taps[0].release()
	if !open() {
		t.Error("The memory of a stream that has ended does not come back")
	}
}
