package transport

import (
	"net/url"
	"testing"
)

func TestLikelySizeOutlastsTheCopy(t *testing.T) {
	at := func(path string) Target {
		target, _ := ParseURL(&url.URL{Path: "/api/v1/namespaces/ns/" + path})
		return target
	}
	s := newStore()
	put := func(path string, size int) {
		object := wireObject{kind: "ConfigMap", resourceVersion: "1", raw: make([]byte, size)}
		s.put(at(path).ownKey(), storedCopy{wireObject: object, owner: owner{instance: &instance{}}}, delivery{})
	}
	put("configmaps/small", 100)
	put("configmaps/large", 900_000)
	s.forget(at("configmaps/large").ownKey())

	for path, want := range map[string]int{"configmaps/small": 100, "configmaps/large": 900_000, "configmaps": 0, "secrets/other": 0} {
		if got := s.likelySize(at(path)); got != want {
			t.Errorf("%s: got %d bytes, want %d", path, got, want)
		}
	}
}
