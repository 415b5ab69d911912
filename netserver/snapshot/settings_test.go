package snapshot_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

// samples returns values of t to try a setter with: every one, for a small enumeration.
func samples(t reflect.Type) (values []reflect.Value) {
	v := reflect.New(t).Elem()
	switch {
	case t.Kind() == reflect.Uint8:
		for n := range 16 {
			values = append(values, reflect.ValueOf(n+1).Convert(t))
		}
		return values
	case t.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			field.Set(samples(field.Type())[0])
		}
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case t.Kind() == reflect.String:
		v.SetString("cave")
	default:
		v.Set(reflect.ValueOf(7).Convert(t))
	}
	return []reflect.Value{v}
}

// settingsOf calls every getter of an Identity.
func settingsOf(o identity.Object) map[string]any {
	settings := map[string]any{}
	for m, call := range reflect.ValueOf(identity.Of(o)).Methods() {
		if t := call.Type(); t.NumIn() == 0 && t.NumOut() == 1 && t.Out(0).Kind() != reflect.Func && t.Out(0).Kind() != reflect.Interface {
			settings[m.Name] = call.Call(nil)[0].Interface()
		}
	}
	return settings
}

func accepts(setter, value reflect.Value) (ok bool) {
	defer func() { _ = recover() }()
	results := setter.Call([]reflect.Value{value})
	return len(results) == 0 || results[0].IsNil()
}

// It finds the setters by itself, so it fails for a new one until internal/save/settings.go has it.
func TestEverySettingOfAnIdentitySurvives(t *testing.T) {
	for m := range reflect.TypeFor[*identity.Identity]().Methods() {
		if !strings.HasPrefix(m.Name, "Set") || m.Name == "SetParent" {
			continue
		}
		t.Run(m.Name, func(t *testing.T) {
			for i, value := range samples(m.Type.In(1)) {
				g := newTracked(t)
				p := g.newPet(t, "")
				g.Step(1)
				world, usual := must(g.saver.World()), settingsOf(p)
				if !accepts(reflect.ValueOf(&p.Identity).Method(m.Index), value) {
					require.Positive(t, i, "it takes no sample")
					break
				}
				require.NotEqual(t, usual, settingsOf(p), "no getter shows it")
				for _, snap := range []*snapshot.Snapshot{stored(snapshot.Merge(world, must(g.saver.Changes()))), stored(g.saver.Objects(p))} {
					assert.Equal(t, settingsOf(p), settingsOf(must(newGame(t).saver.Restore(snap, nil)).Objects[0]))
				}
			}
		})
	}
}

func TestEverySettingOnTheServerSurvives(t *testing.T) {
	var setters []string
	for m := range reflect.TypeFor[*netserver.Server]().Methods() {
		if strings.HasPrefix(m.Name, "Set") && m.Type.NumIn() > 1 && m.Type.In(1) == reflect.TypeFor[identity.Object]() {
			setters = append(setters, m.Name)
		}
	}
	require.Equal(t, []string{"SetRate"}, setters, "add a new one to internal/save/settings.go, and to this test")

	from, to := newGame(t), newGame(t)
	fixture.Must(t, netserver.SetTypeRate[*pet](from.Server, netserver.Rate{Every: 2}),
		from.SetRate(from.newPet(t, ""), netserver.Rate{Every: 8, Priority: 0.001}),
		from.SetRate(from.newPet(t, ""), netserver.Rate{Exempt: true}),
		from.SetRate(from.newPet(t, ""), netserver.Rate{}),
		netserver.SetTypeRate[*pet](to.Server, netserver.Rate{Every: 4}))
	from.newPet(t, "")
	for _, priority := range []float64{1000, 3, 0.7} { // whose inverses round
		fixture.Must(t, from.SetRate(from.newPet(t, ""), netserver.Rate{Every: 64, Priority: priority}))
	}
	must(to.saver.Restore(stored(from.saver.World()), nil))
	objects := objectsOf(t, must(to.saver.World()))
	assert.Equal(t, objectsOf(t, must(from.saver.World())), objects)
	assert.Contains(t, objects[1], `"rate":{"every":8,"priority":0.001,"exempt":false}`)
	assert.Contains(t, objects[2], `"rate":{"every":1,"priority":1,"exempt":true}`)
	assert.Contains(t, objects[3], `"rate":{"every":1,"priority":1,"exempt":false}`)
	assert.NotContains(t, objects[4], "rate", "it follows its type")
}

func TestAChildBeyondTheLimitOfItsLocalPositionComesBackAtTheLimit(t *testing.T) {
	const limit = identity.MaxCoordinate
	from := newGame(t)
	ferry, within, beyond := from.newPet(t, "ferry"), from.newPet(t, "within"), from.newPet(t, "beyond")
	fixture.Must(t, ferry.SetPosition(identity.Vec3{X: -limit / 2}), within.SetParent(ferry), beyond.SetParent(ferry),
		within.SetPosition(identity.Vec3{X: limit/2 - 1}), beyond.SetPosition(identity.Vec3{X: limit}))
	assert.Equal(t, identity.Vec3{X: limit}, beyond.Position())
	assert.Equal(t, identity.Vec3{X: limit}, beyond.LocalPosition())

	o := must(newGame(t).saver.Restore(stored(from.saver.World()), nil)).Objects
	assert.Equal(t, within.Position(), o[1].(*pet).Position())
	assert.Equal(t, identity.Vec3{X: limit / 2}, o[2].(*pet).Position())

	fixture.Must(t, ferry.SetPosition(identity.Vec3{X: -limit / 2, Y: 1}))
	assert.Equal(t, identity.Vec3{X: limit / 2, Y: 1}, beyond.Position(), "its parent's next move puts it there too")
}

func TestParentsSurviveExactly(t *testing.T) {
	from := newRanged(t, 1, 99)
	hat, rider, ferry := from.newPet(t, "hat"), from.newPet(t, "rider"), from.newPet(t, "ferry")
	fixture.Must(t, ferry.SetPosition(identity.Vec3{X: 1e6 / 3, Z: 0.7}), ferry.SetRotation(identity.Quat{X: 0.3, Y: 0.5, W: 1}),
		rider.SetParent(ferry), rider.SetPosition(identity.Vec3{X: 0.1, Y: 0.2}), rider.SetYaw(0.3),
		hat.SetParent(rider), hat.SetLocalPosition(identity.Vec3{Y: 1.7}))
	snap := stored(from.saver.World())

	to := newGame(t)
	netserver.OnSpawn(to.Server, func(p *pet) { assert.Equal(t, p.Name.Get() == "ferry", p.Parent() == nil) })
	o := must(to.saver.Load(snap, nil)).Objects
	for i, was := range []*pet{hat, rider, ferry} {
		assert.Equal(t, settingsOf(was), settingsOf(o[i]))
	}
	assert.Same(t, o[1], o[0].(*pet).Parent())
	assert.Same(t, o[2], o[1].(*pet).Parent())

	t.Run("without its parent it stays where it was in the world", func(t *testing.T) {
		alone := must(newGame(t).saver.Load(stored(from.saver.Objects(rider)), nil)).Objects[0].(*pet)
		assert.Nil(t, alone.Parent())
		assert.Equal(t, rider.Position(), alone.Position())
	})
	t.Run("it finds the parent that it had, wherever that has gone", func(t *testing.T) {
		to := newRanged(t, 100, 199)
		moved := must(to.saver.Restore(stored(from.saver.Objects(ferry)), nil)).Objects[0].(*pet)
		fixture.Must(t, moved.SetPosition(identity.Vec3{}))
		aboard := must(to.saver.Restore(stored(from.saver.Objects(rider)), nil)).Objects[0].(*pet)
		assert.Same(t, moved, aboard.Parent())
		assert.Equal(t, rider.LocalPosition(), aboard.LocalPosition())
		assert.NotEqual(t, rider.Position(), aboard.Position())
	})
}
