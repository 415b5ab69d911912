package identity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type weapon struct {
	Mods  map[string]int
	Level *int
	Note  string `msgpack:"-"`
}

func weaponOf(fire, level int) weapon {
	return weapon{Mods: map[string]int{"fire": fire}, Level: &level}
}

func noted(w weapon) weapon {
	w.Note = "the server's own"
	return w
}

type armoury struct {
	identity.Identity
	List identity.List[weapon]
	Map  identity.Map[int, weapon]
	Var  identity.Var[weapon] `sync:"client"`
}

func (a *armoury) weapons() []weapon {
	value, _ := a.Map.Get(0)
	return []weapon{a.List.At(0), value, a.Var.Get()}
}

func (a *armoury) set(w []weapon) {
	a.List.Set(0, w[0])
	a.Map.Set(0, w[1])
	a.Var.Set(w[2])
}

func newArmoury(t *testing.T) (stage, *armoury, *servertest.Client) {
	a := &armoury{}
	a.List.Append(noted(weaponOf(1, 1)))
	a.Map.Set(0, noted(weaponOf(1, 1)))
	a.Var.Set(noted(weaponOf(1, 1)))
	s := newStage(t, a)
	owner := s.Join()
	require.NoError(t, s.AssignClientAuthority(a, owner.Conn))
	s.Step(1)
	return s, a, owner
}

func thrice[T any](v T) []T { return []T{v, v, v} }

func TestAnItemChangedInPlaceIsSent(t *testing.T) {
	improve := func(w *weapon) { w.Mods["fire"]++; *w.Level++ }
	for name, write := range map[string]func(*armoury){
		"Set": func(a *armoury) {
			weapons := a.weapons()
			for i := range weapons {
				improve(&weapons[i])
			}
			a.set(weapons)
		},
		"Update": func(a *armoury) {
			a.List.Update(0, improve)
			a.Map.Update(0, improve)
			improve(new(a.Var.Get()))
			a.Var.Set(a.Var.Get())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, a, owner := newArmoury(t)
			early := s.Join()
			var olds []weapon
			heard := func(e identity.Edit[int, weapon]) { olds = append(olds, e.Old) }
			netserver.OnEdit(s.Server, &a.List, heard)
			netserver.OnEdit(s.Server, &a.Map, heard)
			netserver.OnChange(s.Server, &a.Var, func(old, _ weapon) { olds = append(olds, old) })
			for n := 1; n < 3; n++ {
				olds = nil
				write(a)
				a.set(a.weapons())
				assert.Equal(t, thrice(noted(weaponOf(n, n))), olds)
				for _, c := range []*servertest.Client{owner, early, s.Join()} {
					assert.Equal(t, thrice(weaponOf(n+1, n+1)), servertest.Copy(c, a).weapons())
				}
			}
		})
	}
}

func TestAChangeInPlaceWithoutAWriteReachesNobody(t *testing.T) {
	s, a, owner := newArmoury(t)
	for _, w := range a.weapons() {
		w.Mods["fire"] = 2
	}
	for _, c := range []*servertest.Client{owner, s.Join()} {
		assert.Equal(t, thrice(weaponOf(1, 1)), servertest.Copy(c, a).weapons())
	}

	var removed []weapon
	netserver.OnEdit(s.Server, &a.List, func(e identity.Edit[int, weapon]) { removed = append(removed, e.Old) })
	netserver.OnEdit(s.Server, &a.Map, func(e identity.Edit[int, weapon]) { removed = append(removed, e.Old) })
	a.List.Delete(0)
	a.Map.Clear()
	assert.Equal(t, thrice(noted(weaponOf(1, 1)))[:2], removed)
}

func TestAnOwnerChangesItsValueInPlace(t *testing.T) {
	s, a, owner := newArmoury(t)
	netserver.ValidateField(s.Server, func(a *armoury) *identity.Var[weapon] { return &a.Var },
		func(_ *netserver.Conn, _ *armoury, w weapon) bool { return *w.Level < 5 })
	own := servertest.Copy(owner, a)
	var levels [][2]int
	netclient.OnChange(owner.Client, &own.Var, func(old, now weapon) { levels = append(levels, [2]int{*old.Level, *now.Level}) })
	for _, step := range []struct{ asks, gets int }{{9, 1}, {2, 2}, {3, 3}} {
		w := own.Var.Get()
		*w.Level = step.asks
		own.Var.Set(w)
		s.Step(3)
		assert.Equal(t, weaponOf(1, step.gets).Level, a.Var.Get().Level)
		assert.Equal(t, weaponOf(1, step.gets), own.Var.Get())
	}
	assert.Len(t, levels, 3)
}

func TestUpdatesOldKeepsItsTypes(t *testing.T) {
	o := &Holder[identity.List[map[string]any]]{}
	o.Field.Append(map[string]any{"n": 1})
	s := newStage(t, o)
	var old any
	netserver.OnEdit(s.Server, &o.Field, func(e identity.Edit[int, map[string]any]) { old = e.Old["n"] })
	o.Field.Update(0, func(m *map[string]any) { (*m)["n"] = 2 })
	assert.Equal(t, 1, old)
}
