package state_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
)

type reading struct{ Values []float64 }

type hero struct {
	identity.Identity
	Health  identity.Var[int]
	Reading identity.Var[reading]
	Aim     identity.Var[int] `sync:"client"`
	Gold    identity.Var[int] `sync:"owner"`
	List    identity.List[int]
	Map     identity.Map[int, int]
}

// A link has a server's hero and a client's copy, which gets only the records that a test hands it.
type link struct {
	t              *testing.T
	typ            *state.Type
	server, client hero
	encoder        state.Encoder
	tick           uint64
	change         []byte // the last tick's alias width and record
	hooks          []func()
}

func newLink(t *testing.T) *link {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[hero](schema, "hero"))
	catalog, err := (*registry.Registry)(schema).Freeze()
	require.NoError(t, err)
	l := &link{t: t, typ: catalog.Types[0], encoder: state.NewEncoder(0.01)}
	written := func(*state.Entity, int) {}
	remote := &state.World{Remote: true, Written: written, Hook: func(_ *state.Entity, _ int, run func()) { l.hooks = append(l.hooks, run) }}
	require.NoError(t, cast.EntityOf(&l.server).Attach(&state.World{Written: written}, l.typ, &l.server, 1, 0))
	require.NoError(t, cast.EntityOf(&l.client).Attach(remote, l.typ, &l.client, 1, 0))
	l.commit()
	return l
}

func (l *link) commit() {
	l.tick++
	l.encoder.CommitPrivate(cast.EntityOf(&l.server))
	l.change = append([]byte{1}, l.encoder.CommitFinal(cast.EntityOf(&l.server), l.tick, false)...)
}

// frames returns a newcomer's frame, and one that holds the last change.
func (l *link) frames() (whole, change wire.Frame) {
	e, decoder := cast.EntityOf(&l.server), wire.NewDecoder(&wire.Welcome{Current: true, Types: []wire.TypeSpec{l.typ.Spec()}}, 1)
	var sections wire.Sections
	*sections.Spawns() = l.encoder.AppendSpawn(nil, e, l.tick, false)
	if record := l.encoder.SentPrivate(e, wire.AccessOwner); record != nil {
		*sections.Private() = append([]byte{byte(e.Handle)}, record...)
	}
	require.NoError(l.t, decoder.Decode(sections.Flush([]byte{wire.OutFrame}), &whole))
	require.NoError(l.t, decoder.Decode(append([]byte{wire.OutFrame}, l.change...), &change))
	return whole, change
}

// adopt ends a tick, has the client adopt one audience's fields, and runs its hooks.
func (l *link) adopt(audience wire.Access) (moved bool) {
	l.commit()
	whole, _ := l.frames()
	e, values := cast.EntityOf(&l.client), whole.Spawns[0].Values
	for _, record := range whole.Private {
		values = slices.Concat(values, record.Values)
	}
	moved = e.AdoptHead(&whole.Spawns[0].Head, uint32(l.tick))
	require.NoError(l.t, e.Adopt(values, audience, l.typ.Spec().Fields, l.typ.Fields))
	for _, run := range l.hooks {
		run()
	}
	l.hooks = nil
	return moved
}

func TestAdoptingSetsTheBaselines(t *testing.T) {
	l := newLink(t)
	var heard []string
	for name, field := range map[string]*identity.Var[int]{"health": &l.client.Health, "gold": &l.client.Gold, "aim": &l.client.Aim} {
		cast.Var(field).AddHook(func(old, now int) { heard = append(heard, fmt.Sprint(name, " ", old, now)) })
	}
	cast.Var(&l.client.Reading).AddHook(func(_, _ reading) { heard = append(heard, "reading") })
	adopt := func(audience wire.Access) []string {
		heard = nil
		l.adopt(audience)
		return heard
	}
	cast.Var(&l.client.Aim).SetLocallyOwned(l.typ.Fields[2], true, false)
	l.client.Aim.Set(9)
	l.server.Health.Set(70)
	l.server.Reading.Set(reading{[]float64{math.NaN()}})
	l.server.Aim.Set(2)
	l.server.Gold.Set(5)
	assert.Equal(t, []string{"health 0 70", "reading", "aim 0 2"}, adopt(0))
	assert.Equal(t, 9, l.client.Aim.Get(), "the owner's value stands until it is corrected")
	assert.Equal(t, []string{"gold 0 5"}, adopt(wire.AccessOwner))
	assert.Empty(t, adopt(0))

	l.server.Health.Set(60)
	l.commit()
	_, change := l.frames()
	cast.Var(&l.client.Health).Apply(l.typ.Fields[0], wire.NewReader(change.Changes[0].Values[0].Encoded))
	assert.Equal(t, 60, l.client.Health.Get())

	l.server.Health.Set(0)
	l.server.Gold.Set(0)
	assert.Equal(t, []string{"health 70 60", "health 60 0"}, adopt(0))
	assert.Equal(t, []string{"gold 5 0"}, adopt(wire.AccessOwner))
}

func TestAdoptingAHead(t *testing.T) {
	l := newLink(t)
	server, client := cast.EntityOf(&l.server), cast.EntityOf(&l.client)
	l.server.SetTeam(2)
	l.server.SetScene("crypt")
	require.NoError(t, l.server.SetYaw(1))
	for step := range 4 {
		require.NoError(t, l.server.SetPosition(identity.Vec3{X: float64(step + 1)}))
		assert.Equal(t, step < 2, l.adopt(0), "a steady walk is sent as a velocity at its second step")
	}
	assert.Equal(t, []any{server.Motion.Q, server.Motion.V, server.Motion.Since[0], server.Turn, int32(2), "crypt"}, []any{client.Motion.Q, client.Motion.V, client.Motion.Since[0], client.Turn, client.Team, client.Scene})

	l.server.SetTeam(0)
	l.server.SetScene("")
	require.NoError(t, l.server.SetYaw(0))
	require.NoError(t, l.server.Teleport(identity.Vec3{}))
	assert.True(t, l.adopt(0))
	assert.False(t, l.adopt(0))
	client.Follow(uint32(l.tick), 0.01)
	assert.Equal(t, []any{state.Vec3{}, wire.Turn{}, int32(0), ""}, []any{client.Position, client.Turn, client.Team, client.Scene})
}

func TestAdoptedEditsTurnTheOldContentsIntoTheNew(t *testing.T) {
	type pair = state.Pair[int, int]
	l, rng := newLink(t), rand.New(rand.NewPCG(1, 2))
	pairsOf := func(h *hero) []pair {
		pairs := []pair{}
		for key, value := range h.Map.All() {
			pairs = append(pairs, pair{Key: key, Value: value})
		}
		return pairs
	}
	list, pairs, edits := []int{}, []pair{}, 0
	cast.Slot(&l.client.List).AddHook(func(e state.Edit[int, int]) {
		if edits++; e.Op != state.Added {
			require.Equal(t, list[e.Key], e.Old)
			list = slices.Delete(list, e.Key, e.Key+1)
		}
		if e.Op != state.Removed {
			list = slices.Insert(list, e.Key, e.New)
		}
	})
	cast.Slot(&l.client.Map).AddHook(func(e state.Edit[int, int]) {
		edits++
		switch i := slices.Index(pairs, pair{Key: e.Key, Value: e.Old}); e.Op {
		case state.Added:
			pairs = append(pairs, pair{Key: e.Key, Value: e.New})
		case state.Replaced:
			pairs[i].Value = e.New
		case state.Removed:
			pairs = slices.Delete(pairs, i, i+1)
		}
	})
	for range 2000 {
		made := rng.IntN(6)
		for range made {
			switch op, i, n := rng.IntN(41), rng.IntN(l.server.List.Len()+1), rng.IntN(8); {
			case op == 40:
				l.server.List.Clear()
				l.server.Map.Clear()
				made = math.MaxInt
			case op < 6 && i < l.server.List.Len():
				l.server.List.Delete(i)
			case op < 10 && i < l.server.List.Len():
				l.server.List.Set(i, n)
			case op < 20:
				l.server.List.Insert(i, n)
			case op < 26:
				l.server.Map.Delete(n)
			default:
				l.server.Map.Set(n, rng.IntN(3))
			}
		}
		edits = 0
		l.adopt(0)
		for _, h := range []*hero{&l.server, &l.client} {
			require.Equal(t, slices.AppendSeq([]int{}, h.List.Values()), list)
			require.Equal(t, pairsOf(h), pairs)
		}
		if made < 2 {
			require.LessOrEqual(t, edits, made)
		}
	}
}

func TestAnOwnersWriteReportsItsCost(t *testing.T) {
	l := newLink(t)
	f, field := l.typ.Fields[1], cast.Var(&l.server.Reading)
	field.Set(reading{make([]float64, 1000)})
	encoded, err := field.AppendWrite(nil, f)
	require.NoError(t, err)
	good, err := field.DecodeWrite(f, encoded, 0)
	require.NoError(t, err)
	encoded[len(encoded)-9] = 0xa8 // the last number becomes a string
	bad, err := field.DecodeWrite(f, encoded, 0)
	require.Error(t, err)
	direct, err := cast.Var(&l.server.Aim).DecodeWrite(l.typ.Fields[2], []byte{2}, 0)
	require.NoError(t, err)
	assert.Positive(t, direct.Cost)
	assert.Greater(t, good.Cost, 100*direct.Cost)
	assert.Greater(t, bad.Cost, good.Cost)
}
