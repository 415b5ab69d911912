package identity_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// A stage is a world with one spawned object, in which each client sees everything.
type stage struct {
	*servertest.World
	t testing.TB
}

func newStage[T any, P interface {
	*T
	identity.Object
}](t testing.TB, o P) stage {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[T, P](schema, "subject"))
	require.NoError(t, identity.Register[Plain](schema, "plain"))
	s := stage{servertest.New(t, schema, netserver.Config{}), t}
	fixture.AddPlayers[Plain](s.Server)
	require.NoError(t, s.Spawn(o))
	return s
}

// carries sends each value as a change, and as the first state of a client that joins later.
func carries[V any](t *testing.T, values ...V) {
	t.Run(reflect.TypeFor[V]().String(), func(t *testing.T) {
		o := &Holder[identity.Var[V]]{}
		s := newStage(t, o)
		early, heard := s.Join(), []V(nil)
		netclient.OnChange(early.Client, &servertest.Copy(early, o).Field, func(_, now V) { heard = append(heard, now) })
		for _, value := range values {
			o.Field.Set(value)
			for _, c := range []*servertest.Client{early, s.Join()} {
				assert.Equal(t, value, servertest.Copy(c, o).Field.Get())
			}
		}
		assert.Equal(t, values, heard)
	})
}

func TestEveryKindOfVarTravels(t *testing.T) {
	type (
		class uint8
		title string
		cell  struct{ X, Y int }
	)
	carries(t, true, false)
	carries[int8](t, math.MinInt8, math.MaxInt8, 0)
	carries[int16](t, math.MinInt16, math.MaxInt16, 0)
	carries[int32](t, math.MinInt32, math.MaxInt32, 0)
	carries[int64](t, math.MinInt64, math.MaxInt64, 0)
	carries[int](t, math.MinInt, math.MaxInt, 0)
	carries[uint8](t, math.MaxUint8, 1, 0)
	carries[uint16](t, math.MaxUint16, 1, 0)
	carries[uint32](t, math.MaxUint32, 1, 0)
	carries[uint64](t, math.MaxUint64, 1<<63, 0)
	carries[uint](t, math.MaxUint, 1, 0)
	carries[float32](t, math.MaxFloat32, -0.1, 0)
	carries(t, math.SmallestNonzeroFloat64, math.Inf(-1), 0)
	carries(t, "鏡", "\xff\x00", strings.Repeat("long", 1<<19), "")
	carries[class](t, 200, 0)
	carries[title](t, "sir", "")
	carries(t, -time.Hour, 0)
	carries(t, identity.Vec3{X: 1e-9, Y: -2, Z: 1e300}, identity.Vec3{})
	carries(t, identity.Quat{X: 1, Y: 2, Z: 3, W: 4}, identity.Quat{})
	carries[identity.Ref[*Plain]](t, 77, 0)
	carries(t, cell{1, -2}, cell{})
	carries(t, &cell{1, -2}, nil)
	carries(t, []byte{1, 2}, []byte{}, nil)
	carries(t, [2]string{"a", "b"}, [2]string{})
	carries(t, map[string][]cell{"path": {{1, 2}}}, nil)
	carries[any](t, "text", true, nil)
}

func TestFloatsCompareByTheirBits(t *testing.T) {
	o := &Holder[identity.Var[float64]]{}
	s := newStage(t, o)
	c, heard := s.Join(), []uint64(nil)
	netclient.OnChange(c.Client, &servertest.Copy(c, o).Field, func(_, now float64) { heard = append(heard, math.Float64bits(now)) })
	for _, value := range []float64{math.Copysign(0, -1), math.NaN(), math.NaN()} {
		o.Field.Set(value)
		s.Step(1)
	}
	assert.Equal(t, []uint64{1 << 63, math.Float64bits(math.NaN())}, heard)
}

type Vitals struct{ Health, Mana number }

type Creature struct {
	Local string // keeps the Identity from the start of the struct
	identity.Identity
	Vitals
}

type Rider struct {
	Saddle number
	Creature
	Mount struct {
		Vitals
		Purse Vitals `sync:"owner"`
	}
	hidden  number
	Skipped number `sync:"-"`
}

func TestNestedAndEmbeddedStructsAreSynced(t *testing.T) {
	fields := func(r *Rider) []*number {
		return []*number{&r.Saddle, &r.Health, &r.Mana, &r.Mount.Health, &r.Mount.Mana, &r.hidden, &r.Mount.Purse.Mana, &r.Skipped}
	}
	rider := &Rider{Creature: Creature{Local: "server"}}
	s := newStage(t, rider)
	owner, other := s.Join(), s.Join()
	require.NoError(t, s.AssignClientAuthority(rider, owner.Conn))
	for i, field := range fields(rider) {
		field.Set(i + 1)
	}
	s.Step(1)
	for c, want := range map[*servertest.Client][]int{owner: {1, 2, 3, 4, 5, 6, 7, 0}, other: {1, 2, 3, 4, 5, 6, 0, 0}} {
		held := servertest.Copy(c, rider)
		assert.Equal(t, want, valuesOf(fields(held)))
		assert.Empty(t, held.Local)
		assert.Same(t, held, held.Object())
	}
}

func valuesOf(fields []*number) (values []int) {
	for _, field := range fields {
		values = append(values, field.Get())
	}
	return values
}

// numbersIn returns the Vars of a nested struct, in field order.
func numbersIn(v reflect.Value) (fields []*number) {
	if field, ok := v.Addr().Interface().(*number); ok {
		return []*number{field}
	}
	for i := range v.NumField() {
		fields = append(fields, numbersIn(v.Field(i))...)
	}
	return fields
}

func TestEachOfManyFieldsTravelsAlone(t *testing.T) {
	o := &Holder[four[sixtyFour[number]]]{}
	s := newStage(t, o)
	fields, early := numbersIn(reflect.ValueOf(&o.Field).Elem()), s.Join()
	require.Len(t, fields, 256)
	copied := func(c *servertest.Client) []*number {
		return numbersIn(reflect.ValueOf(&servertest.Copy(c, o).Field).Elem())
	}
	var heard []int
	for i, field := range copied(early) {
		netclient.OnChange(early.Client, field, func(_, _ int) { heard = append(heard, i) })
	}
	for i, field := range fields {
		field.Set(i + 1)
		s.Step(1)
		require.Equal(t, []int{i}, heard)
		heard = nil
	}
	for _, i := range []int{255, 128, 65, 64, 2, 0} {
		fields[i].Set(-i)
	}
	late := s.Join()
	assert.Equal(t, []int{0, 2, 64, 65, 128, 255}, heard)
	assert.Equal(t, valuesOf(fields), valuesOf(copied(early)))
	assert.Equal(t, valuesOf(fields), valuesOf(copied(late)))
}

func TestFieldsMayHideTheIdentitysMethods(t *testing.T) {
	type Footballer struct {
		identity.Identity
		Team, Position identity.Var[string]
		NetID          int
	}
	o := &Footballer{}
	s := newStage(t, o)
	o.Team.Set("rovers")
	o.Position.Set("keeper")
	identity.Of(o).SetTeam(2)
	require.NoError(t, identity.Of(o).SetPosition(identity.Vec3{X: 3}))

	held := servertest.Copy(s.Join(), o)
	assert.Equal(t, "rovers", held.Team.Get())
	assert.Equal(t, "keeper", held.Position.Get())
	assert.Equal(t, identity.Team(2), identity.Of(held).Team())
	assert.Equal(t, identity.Vec3{X: 3}, identity.Of(held).Position())
}

func TestRefResolvesOnlyItsOwnSpawnAndType(t *testing.T) {
	o := &Holder[int]{}
	assert.PanicsWithValue(t, "kagami: a reference to a *identity_test.Plain that was never spawned: spawn it first", func() { identity.RefTo(&Plain{}) })
	s := newStage(t, o)
	ref := identity.RefTo(o)
	found, _ := ref.Get(s)
	assert.Same(t, o, found)
	general, _ := identity.Ref[identity.Object](ref).Get(s)
	assert.Same(t, o, general)
	_, asOtherType := identity.Ref[*Plain](ref).Get(s)
	assert.False(t, asOtherType)
	_, zero := identity.Ref[identity.Object](0).Get(s)
	assert.False(t, zero)

	require.NoError(t, s.Unspawn(o))
	require.NoError(t, s.Spawn(o))
	_, afterRespawn := ref.Get(s)
	assert.False(t, afterRespawn)
}
