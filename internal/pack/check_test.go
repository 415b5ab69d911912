package pack_test

import (
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/internal/pack"
)

type (
	tree   map[string][]tree
	loop   *loop
	oneWay struct{}
	label  int
)

func (oneWay) MarshalMsgpack() ([]byte, error) { return []byte{0}, nil }
func (label) MarshalText() ([]byte, error)     { return []byte("for logs"), nil }

func TestCheckAccepts(t *testing.T) {
	type stamp struct{ time.Time }
	type cached struct {
		Value int
		Done  chan int `msgpack:"-"`
		hint  int      `msgpack:"-"`
		_     int
	}
	for _, v := range []any{everything{}, tree{}, struct{}{}, time.Time{}, stamp{}, new(any), label(0), cached{hint: 1}} {
		assert.NoError(t, pack.Check(reflect.TypeOf(v)), "%T", v)
	}
}

func TestCheckNamesTheField(t *testing.T) {
	type item struct{ Use func() }
	type player struct{ Bag map[string][]*item }
	type clash struct {
		base
		ID int
	}
	type event struct {
		time.Time
		Name string
	}
	type interned struct {
		S string `msgpack:",intern"`
	}
	for want, v := range map[string]any{
		"pack_test.player.Bag[][].Use: func values": player{},
		".C: chan values":            struct{ C chan int }{},
		"[key]: complex128 values":   map[complex128]int{},
		".P: unsafe.Pointer values":  struct{ P unsafe.Pointer }{},
		".Err: the interface error":  struct{ Err error }{},
		".only: an unexported field": struct{ only int }{1},
		".b: an unexported field":    struct{ A, b int }{1, 2},
		".base: an unexported field": struct{ *base }{},
		"clash.ID: another field":    clash{},
		"embedded Time would drop":   event{},
		`"intern" is not supported`:  interned{},
		"one direction":              oneWay{},
		"nothing but pointers":       loop(nil),
		"nil type":                   nil,
	} {
		assert.ErrorContains(t, pack.Check(reflect.TypeOf(v)), want)
	}
}

type entity struct{}

func (*entity) MarkReplicated() {}

type Identity struct{ State entity }

func TestCheckRefusesReplicatedObjects(t *testing.T) {
	type monster struct{ Identity }
	type boss struct{ *monster }
	type hiding struct {
		Identity
		NetID int
	}
	for _, v := range []any{struct{ Target *monster }{}, []boss{{&monster{}}}, &Identity{}, hiding{}} {
		assert.ErrorContains(t, pack.Check(reflect.TypeOf(v)), "use identity.Ref", "%T", v)
	}
	type Identity struct{ ID uint64 }
	assert.NoError(t, pack.Check(reflect.TypeFor[struct{ Identity }]()), "only the name is the same")
}
