package snapshot_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/netserver/snapshot"
)

type object[T any] interface {
	*T
	identity.Object
}

// gameOf has one type, named "thing".
func gameOf[T any, P object[T]](t *testing.T, config snapshot.Config) game {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[T, P](schema, "thing"))
	w := fixture.NewWorld(t, schema, netserver.Config{Version: "1.0"})
	return game{w, snapshot.New(w.Server, config)}
}

func saveOf[T any, P object[T]](t *testing.T, objects ...P) *snapshot.Snapshot {
	g := gameOf[T, P](t, snapshot.Config{})
	for _, o := range objects {
		require.NoError(t, g.Spawn(o))
	}
	return stored(g.saver.World())
}

// loadAs returns the last object, and checks that a failure has left the server as it was.
func loadAs[T any, P object[T]](t *testing.T, snap *snapshot.Snapshot, config snapshot.Config) (P, error) {
	g := gameOf[T, P](t, config)
	loaded, err := g.saver.Restore(snap, nil)
	if err == nil {
		return loaded.Objects[len(loaded.Objects)-1].(P), nil
	}
	assert.Zero(t, g.count())
	assert.EqualValues(t, 1, identity.Of(fixture.SpawnAt(t, g.Server, P(new(T)), identity.Vec3{})).NetID())
	return nil, err
}

type box[V any] struct {
	identity.Identity
	V V `sync:"save"`
}

// retyped saves a value after a zero one, so that an error comes in the middle of the load.
func retyped[To, From any](t *testing.T, v From) (to To, err error) {
	b, err := loadAs[box[To]](t, saveOf(t, &box[From]{}, &box[From]{V: v}), snapshot.Config{})
	if err != nil {
		return to, err
	}
	return b.V, nil
}

func listOf[T any](items ...T) (l identity.List[T]) {
	l.Append(items...)
	return l
}

func TestARetypedFieldIsConvertedOnlyIfNothingIsLost(t *testing.T) {
	type wide struct{ A, B int }
	type narrow struct{ A int }
	assert.EqualValues(t, -5, must(retyped[int64](t, int8(-5))))
	assert.EqualValues(t, 200, must(retyped[uint8](t, 200)))
	assert.EqualValues(t, 3, must(retyped[float32](t, 3)))
	assert.EqualValues(t, 0.5, must(retyped[float32](t, 0.5)))
	assert.Equal(t, wide{A: 1}, must(retyped[wide](t, narrow{1})))
	assert.Equal(t, "7", must(retyped[identity.Var[int64]](t, int32(7))).String())
	var seven identity.Var[int32]
	seven.Set(7)
	assert.EqualValues(t, 7, must(retyped[int32](t, seven)))
	assert.Equal(t, "[1 2]", must(retyped[identity.List[float64]](t, listOf(1, 2))).String())

	refused := func(_ any, err error) {
		t.Helper()
		assert.ErrorIs(t, err, snapshot.ErrSchema)
		assert.ErrorContains(t, err, "field V")
	}
	refused(retyped[uint8](t, 300))
	refused(retyped[uint8](t, -1))
	refused(retyped[float32](t, 0.1))
	refused(retyped[float64](t, int64(1<<53+1)))
	refused(retyped[float64](t, int64(-1<<53-1)))
	refused(retyped[int](t, 1.5))
	refused(retyped[string](t, 1))
	refused(retyped[narrow](t, wide{1, 2}))
	refused(retyped[petRef](t, uint64(1)))
	refused(retyped[uint64](t, petRef(1)))
	refused(retyped[identity.List[int8]](t, listOf(1, 300)))
	refused(retyped[identity.Set[int]](t, listOf(1)))
}

type thingV1 struct {
	identity.Identity
	HP     identity.Var[int32]
	Title  identity.Var[string]
	Mana   identity.Var[int32]
	Friend identity.Var[identity.Ref[*thingV1]]
	Tags   identity.List[string]
}

type thingV2 struct {
	identity.Identity
	Armour  identity.Var[int32]
	Name    identity.Var[string] `sync:"name=Title"`
	Health  identity.Var[float64]
	Friends identity.List[identity.Ref[*thingV2]]
	Tags    identity.Set[string]
}

func migrateThing(o identity.Object, old snapshot.Old) error {
	thing, ok := o.(*thingV2)
	if !ok || !old.Has("HP") {
		return nil
	}
	var health float64
	var friend identity.Ref[*thingV2]
	var tags []string
	err := errors.Join(old.Take("HP", &health), old.Take("Friend", &friend), old.Take("Tags", &tags))
	old.Drop("Mana")
	thing.Health.Set(health / 100)
	thing.Friends.Append(friend)
	for _, tag := range tags {
		thing.Tags.Add(tag)
	}
	return err
}

func TestMigration(t *testing.T) {
	was := new(thingV1)
	was.HP.Set(50)
	was.Title.Set("Sir")
	was.Friend.Set(1)
	was.Tags.Append("b", "a")
	snap := saveOf(t, new(thingV1), was)

	_, err := loadAs[thingV2](t, snap, snapshot.Config{})
	require.ErrorIs(t, err, snapshot.ErrSchema)
	require.ErrorContains(t, err, "thing 1: field HP: the type no longer has it")

	g := gameOf[thingV2](t, snapshot.Config{Migrate: migrateThing})
	fixture.Must(t, g.Spawn(new(thingV2)))
	o := must(g.saver.Load(snap, nil)).Objects
	now := o[1].(*thingV2)
	assert.Equal(t, 0.5, now.Health.Get())
	assert.Equal(t, "Sir", now.Name.Get())
	assert.Zero(t, now.Armour.Get())
	assert.Equal(t, identity.RefTo(o[0].(*thingV2)), now.Friends.At(0))
	assert.Equal(t, []string{"b", "a"}, slices.Collect(now.Tags.All()))

	_, err = loadAs[thingV2](t, snap, snapshot.Config{Migrate: func(_ identity.Object, old snapshot.Old) error {
		assert.Equal(t, []string{"thing", "1.0"}, []string{old.Type(), old.Version()})
		assert.ErrorIs(t, old.Take("HP", new(string)), snapshot.ErrSchema)
		assert.ErrorIs(t, old.Take("Armour", new(int)), snapshot.ErrSchema)
		assert.ErrorContains(t, old.Take("HP", 5), "pointer")
		return nil
	}})
	require.ErrorContains(t, err, "field HP", "a Take that fails drops nothing")
}

func TestAHookThatFailsChangesNothing(t *testing.T) {
	snap, mine := saveOf(t, new(box[identity.Var[any]]), new(box[identity.Var[any]])), errors.New("mine")
	second := func(hook func(*box[identity.Var[any]]) error) error {
		calls := 0
		_, err := loadAs[box[identity.Var[any]]](t, snap, snapshot.Config{Migrate: func(o identity.Object, _ snapshot.Old) error {
			if calls++; calls == 1 {
				return nil
			}
			return hook(o.(*box[identity.Var[any]]))
		}})
		return err
	}
	assert.ErrorIs(t, second(func(*box[identity.Var[any]]) error { return mine }), mine)
	assert.ErrorContains(t, second(func(b *box[identity.Var[any]]) error { b.V.Set(make(chan int)); return nil }), "field V")

	var g game
	g = gameOf[box[identity.Var[any]]](t, snapshot.Config{Migrate: func(identity.Object, snapshot.Old) error {
		return g.Spawn(new(box[identity.Var[any]]))
	}})
	_, err := g.saver.Load(snap, nil)
	assert.ErrorContains(t, err, "in the middle of loading")
}

func TestAValueThatCannotBeSavedIsAnError(t *testing.T) {
	g, b := gameOf[box[any]](t, snapshot.Config{TrackChanges: true}), new(box[any])
	fixture.Must(t, g.Spawn(b))
	g.Step(1)
	must(g.saver.World())
	b.V = func() {}
	_, err := g.saver.Changes()
	require.ErrorContains(t, err, "field V of thing 1")
	b.V = nil
	_, err = g.saver.Changes()
	assert.ErrorContains(t, err, "call World")
}

func TestTypesAreRenamedOrLeftOutOnlyIfAsked(t *testing.T) {
	type animal struct{ pet }
	from := newGame(t)
	from.newHero(t, from.newPet(t, "a"), from.newPet(t, "b"))
	snap := stored(from.saver.World())
	_, err := loadAs[animal](t, snap, snapshot.Config{Types: map[string]string{"pet": "thing"}})
	require.ErrorIs(t, err, snapshot.ErrSchema)
	require.ErrorContains(t, err, `"hero" is not registered`)
	assert.Equal(t, "b", must(loadAs[animal](t, snap, snapshot.Config{Types: map[string]string{"pet": "thing", "hero": ""}})).Name.Get())
}

func TestUnsavedListsWhatNoTagSpeaksFor(t *testing.T) {
	type item struct {
		Name  string
		Cache int `msgpack:"-"`
		Known int `msgpack:"-" sync:"nosave"`
	}
	type thing struct {
		identity.Identity
		Bag     identity.List[item]
		Ignored identity.Var[int]  `sync:"-"`
		Other   *identity.Var[int] `sync:"-,nosave"`
		Lock    sync.Mutex
		Brain   struct {
			Goal  int `sync:"save"`
			Timer int
		}
		Mixed struct {
			Shown  identity.Var[int]
			Hidden int
		}
		Cache struct{ A, B int } `sync:"nosave"`
		_     int
	}
	schema := newSchema(t)
	require.NoError(t, identity.Register[thing](schema, "thing"))
	assert.Equal(t, []string{
		"hero.scratch", "thing.Ignored", "thing.Lock", "thing.Brain.Timer", "thing.Mixed.Hidden", "thing.Bag.Cache",
	}, snapshot.Unsaved(schema))
	assert.NoError(t, identity.Register[thingV1](schema, "later"), "listing does not freeze the schema")
}

func TestTagsThatMakeNoSenseAreRefused(t *testing.T) {
	type both struct {
		identity.Identity
		V int `sync:"save,nosave"`
	}
	type sent struct {
		identity.Identity
		V identity.Var[int] `sync:"save,owner"`
	}
	type twice struct {
		identity.Identity
		A identity.Var[int]
		B int `sync:"save,name=A"`
	}
	type whole struct {
		identity.Identity `sync:"save"`
	}
	schema := message.NewSchema()
	assert.ErrorContains(t, identity.Register[both](schema, "x"), "never sent")
	assert.ErrorContains(t, identity.Register[sent](schema, "x"), "never sent")
	assert.ErrorContains(t, identity.Register[twice](schema, "x"), "two fields")
	assert.ErrorContains(t, identity.Register[whole](schema, "x"), "an Identity takes")
	assert.ErrorContains(t, identity.Register[box[chan int]](schema, "x"), "cannot travel")
	assert.ErrorContains(t, identity.Register[box[*pet]](schema, "x"), "identity.Ref")
}

func TestTagsLeaveTheWireAlone(t *testing.T) {
	type bare struct {
		identity.Identity
		A, B identity.Var[int32]
	}
	type tagged struct {
		identity.Identity `sync:"nosave"`
		Karma             identity.Var[int32]     `sync:"save"`
		A                 identity.Var[int32]     `sync:"nosave"`
		Notes             identity.Map[int, bool] `sync:"save"`
		Timer             int                     `sync:"save"`
		B                 identity.Var[int32]
	}
	before, after := message.NewSchema(), message.NewSchema()
	fixture.Must(t, identity.Register[bare](before, "thing"), identity.Register[tagged](after, "thing"))
	assert.Equal(t, (*registry.Registry)(before).Types()[0].Spec(), (*registry.Registry)(after).Types()[0].Spec())

	w := fixture.NewWorld(t, after, netserver.Config{})
	fixture.AddPlayers[tagged](w.Server)
	c := must(w.JoinWith(servertest.Options{Schema: before}))
	o, heard := c.Conn.Player().(*tagged), 0
	netserver.OnChange(w.Server, &o.Karma, func(_, _ int32) { heard++ })
	netserver.OnEdit(w.Server, &o.Notes, func(identity.Edit[int, bool]) { heard++ })
	bytesOf := func(change func()) uint64 {
		sent := w.Stats().BytesSent
		change()
		w.Step(1)
		return w.Stats().BytesSent - sent
	}
	w.Step(2)
	assert.Equal(t, bytesOf(func() {}), bytesOf(func() { o.Karma.Set(5); o.Notes.Set(1, true) }))
	assert.Equal(t, 2, heard)
	bytesOf(func() { o.B.Set(3) })
	assert.EqualValues(t, 3, slices.Collect(netclient.Objects[*bare](c.Client))[0].B.Get())
}
