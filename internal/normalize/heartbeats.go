package normalize

import "github.com/statusquo/statusquo/internal/jsontree"

// Heartbeats maps a digest of each heartbeat's place to a digest of its time.
type Heartbeats map[jsontree.Digest]jsontree.Digest

// NewSince returns the places at which h has another time than stored.
func (h Heartbeats) NewSince(stored Heartbeats) (places []jsontree.Digest) {
	for place, time := range h {
		if stored[place] != time {
			places = append(places, place)
		}
	}
	return places
}

type heartbeat struct{ place, time jsontree.Digest }

// locate adds one step to the places of heartbeats, on the way up from where they
// were found. The step is a field's name, or a list's whole normalized element:
// that tells the members of a list apart, whatever their order and their key.
func locate[Step any](heartbeats []heartbeat, step Step) {
	if len(heartbeats) == 0 {
		return
	}
	digest := jsontree.Hash(step)
	for i := range heartbeats {
		heartbeats[i].place = heartbeats[i].place.Then(digest)
	}
}

func collect(found []heartbeat) Heartbeats {
	if len(found) == 0 {
		return nil
	}
	heartbeats := make(Heartbeats, len(found))
	for _, h := range found {
		heartbeats[h.place] += h.time // Elements that are alike share a place.
	}
	return heartbeats
}
