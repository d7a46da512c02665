package diagnose

import "github.com/statusquo/statusquo/internal/jsontree"

// Rough costs in bytes, on the high side.
const (
	valueOverhead  = 32
	mapOverhead    = 352
	fieldOverhead  = 64
	changeOverhead = 256
	pathOverhead   = 512
)

// size estimates the memory that h holds on to.
func (h *history) size() int {
	size := sizeOf(h.last)
	for _, entry := range h.entries {
		size += changeOverhead + entry.size
	}
	for _, p := range h.paths {
		size += pathOverhead
		for _, changeSize := range p.sizes {
			size += changeSize
		}
	}
	return size
}

func sizeOf(v any) int {
	size := valueOverhead
	switch v := v.(type) {
	case jsontree.Object:
		size += mapOverhead
		for name, child := range v {
			size += fieldOverhead + len(name) + sizeOf(child)
		}
	case []any:
		for _, element := range v {
			size += sizeOf(element)
		}
	case string:
		size += len(v)
	}
	return size
}
