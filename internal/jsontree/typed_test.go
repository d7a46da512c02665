package jsontree_test

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

type Inner struct{ A, B string }

type hidden struct{ C int }

type upper string

func (*upper) MarshalJSON() ([]byte, error) { return []byte(`"by pointer"`), nil }

type never struct{ N int }

func (never) IsZero() bool { return true }

type recursive struct {
	Next *recursive `json:"next,omitempty"`
}

// odd has each shape for which encoding/json has a rule of its own.
type odd struct {
	runtime.Object `json:"-"`
	Untagged       struct{ Inner }
	Pointer        struct{ *Inner }
	Unexported     struct{ hidden }
	Shadowed       struct {
		Inner
		A int
	}
	Quoted struct {
		N int `json:"n,string"`
	}
	OwnZero struct {
		N never `json:"n,omitzero"`
	}
	Zeroes struct {
		Time   metav1.Time `json:"time,omitzero"`
		Struct Inner       `json:"struct,omitzero"`
		List   []int       `json:"list,omitzero"`
		Kept   Inner       `json:"kept,omitempty"`
	}
	Addressable upper
	InMap       map[string]upper
	ByNumber    map[int]string
	Bytes       []byte
	Array       [2]int8
	Float       float32
	Large       uint64
	Text        netip.Addr
	Time        time.Time
	Recursive   recursive
}

// Each of these has one such shape, in a type that is otherwise like any API type.
type (
	withShadowedField struct {
		runtime.Object `json:"-"`
		Phase          string `json:"phase"`
		Base           `json:",inline"`
	}
	Base struct {
		Phase string `json:"phase"`
	}
	withField[T any] struct {
		runtime.Object `json:"-"`
		Field          T `json:"field"`
	}
)

func newFiller(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).MaxDepth(9).Funcs(
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = json.Unmarshal([]byte(`{"f:a":{}}`), f) },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"a":[1.5]}`) },
		func(q *resource.Quantity, c randfill.Continue) { q.SetMilli(c.Int63n(5000)) },
		func(*runtime.Object, randfill.Continue) {},
	)
}

func TestTypedTreeIsTheJSONEncoding(t *testing.T) {
	filler := newFiller(1)
	types := []reflect.Type{}
	for range 50 {
		types = append(types, reflect.TypeFor[odd]())
	}
	types = append(types, reflect.TypeFor[withShadowedField](), reflect.TypeFor[withField[upper]](), reflect.TypeFor[withField[netip.Addr]](),
		reflect.TypeFor[withField[float32]](), reflect.TypeFor[withField[Inner]](), reflect.TypeFor[withField[map[int]string]]())
	for _, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := reflect.New(goType).Interface().(metav1.Object); isObject {
			types = append(types, goType)
		}
	}
	slices.SortFunc(types, func(a, b reflect.Type) int { return strings.Compare(a.PkgPath()+a.Name(), b.PkgPath()+b.Name()) })
	for _, goType := range types {
		for range 5 {
			obj := reflect.New(goType).Interface().(runtime.Object)
			filler.Fill(obj)
			got, err := jsontree.Of(obj)
			if meta, ok := obj.(metav1.Object); ok {
				meta.SetManagedFields(nil)
			}
			data, _ := json.Marshal(obj)
			want, wantErr := jsontree.Parse(data)
			if err != nil || wantErr != nil || !jsontree.Equal(got, want) {
				t.Fatalf("%v: %v, %v; differs at %v", goType, err, wantErr, fieldpath.Strings(fieldpath.Diff(want, got)))
			}
		}
	}
}
