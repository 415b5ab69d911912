package faults

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// An audit is a client with a callback of every kind, which check that they come in pairs.
type audit struct {
	*netclient.Client
	t        *testing.T
	open     map[span]bool
	requests int            // that await their outcome
	sizes    map[sized]*int // of each collection, by its hook's count
}

// A span is something that has started, and has yet to stop.
type span struct {
	what   string
	object identity.Object
}

type sized interface{ Len() int }

func (a *audit) turn(what string, o identity.Object, on bool) {
	require.NotEqual(a.t, on, a.open[span{what, o}], "%s turns %v twice", what, on)
	if a.open[span{what, o}] = on; !on {
		delete(a.open, span{what, o})
	}
}

func (a *audit) present(o identity.Object) {
	require.True(a.t, a.open[span{"spawn", o}], "a callback outside its object's life")
}

func watch[V any](a *audit, o identity.Object, field *identity.Var[V]) {
	netclient.OnChange(a.Client, field, func(_, _ V) { a.present(o) })
}

func watchEdits[K, V any](a *audit, o identity.Object, field identity.Collection[K, V]) {
	size := field.(sized).Len()
	a.sizes[field.(sized)] = &size
	netclient.OnEdit(a.Client, field, func(e identity.Edit[K, V]) {
		a.present(o)
		size += map[identity.Op]int{identity.Added: 1, identity.Removed: -1}[e.Op]
	})
}

func newAudit(t *testing.T, config netclient.Config) *audit {
	c, err := netclient.New(schema(), config)
	require.NoError(t, err)
	a := &audit{Client: c, t: t, open: map[span]bool{}, sizes: map[sized]*int{}}
	c.OnConnect(func() {
		a.turn("connection", nil, true)
		for range 3 {
			if netclient.Request(c, ask("?"), func(say, error) { a.requests-- }) == nil {
				a.requests++
			}
		}
	})
	c.OnDisconnect(func(error) { a.turn("connection", nil, false) })
	netclient.OnSpawn(c, func(o identity.Object) { a.turn("spawn", o, true) })
	netclient.OnDespawn(c, func(o identity.Object, _ netclient.Departure) { a.turn("spawn", o, false) })
	netclient.OnAuthority(c, func(o identity.Object, owned bool) { a.present(o); a.turn("authority", o, owned) })
	netclient.OnLocalPlayer(c, func(o identity.Object, local bool) {
		a.present(o)
		a.turn("player", o, local)
		a.turn("having a player", nil, local)
	})
	netclient.Handle(c, func(say) {})
	netclient.Handle(c, func(whisper) {})
	netclient.HandleRPC(c, func(o identity.Object, _ say) { a.present(o) })
	netclient.OnSpawn(c, a.watchAvatar)
	netclient.OnSpawn(c, a.watchChest)
	return a
}

func (a *audit) watchAvatar(o *avatar) {
	watch(a, o, &o.Score)
	watch(a, o, &o.Aim)
	watch(a, o, &o.Stance)
	watch(a, o, &o.Motto)
	watch(a, o, &o.Outfit)
	watch(a, o, &o.Mark)
}

func (a *audit) watchChest(o *chest) {
	watch(a, o, &o.Open)
	watch(a, o, &o.I16)
	watch(a, o, &o.I64)
	watch(a, o, &o.U8)
	watch(a, o, &o.U16)
	watch(a, o, &o.U32)
	watch(a, o, &o.U64)
	watch(a, o, &o.Weight)
	watch(a, o, &o.Lid)
	watch(a, o, &o.Keeper)
	watchEdits(a, o, &o.Coins)
	watchEdits(a, o, &o.Items)
	watchEdits(a, o, &o.Prices)
	watchEdits(a, o, &o.Seals)
}

// frame does what a game does after a Tick: it draws everything, and writes to what it owns.
func (a *audit) frame() {
	for o := range netclient.Objects[identity.Object](a.Client) {
		a.present(o)
		require.Equal(a.t, a.Owns(o), a.open[span{"authority", o}])
		require.Equal(a.t, a.LocalPlayer() == o, a.open[span{"player", o}])
		at, facing := a.Interpolated(o)
		require.False(a.t, math.IsNaN(0*(at.Len()+facing.W)), "drawn at %v, facing %v", at, facing)
		if mine, ok := o.(*avatar); ok && a.Owns(o) {
			mine.Stance.Set(mine.Stance.Get() + 1)
			mine.Outfit.Set(item{Name: "hat"})
			require.NoError(a.t, mine.SetYaw(1))
		}
	}
	for collection, size := range a.sizes {
		require.Equal(a.t, collection.Len(), *size, "the edits do not add up")
	}
}

// FuzzClientFrames sends a live client anything at all. It may end the connection, but has to
// keep its word to the game's callbacks.
func FuzzClientFrames(f *testing.F) {
	_, down := record(f)
	welcome, frames := down[0], down[1:]
	for n := range frames {
		f.Add([]byte(nil), joinPayloads(frames[:n+1]...))
	}
	f.Add(welcome, joinPayloads(frames...))
	inParts := joinPayloads(append([]byte{wire.OutFragment}, frames[0][:2]...), append([]byte{wire.OutLastFragment}, frames[0][2:]...))
	f.Add([]byte(nil), inParts)

	f.Fuzz(func(t *testing.T, otherWelcome, input []byte) {
		if len(otherWelcome) == 0 {
			otherWelcome = welcome
		}
		for _, timeline := range []bool{false, true} {
			newAudit(t, netclient.Config{Timeline: timeline}).hear(append([][]byte{otherWelcome}, splitPayloads(input)...))
		}
	})
}

func (a *audit) hear(payloads [][]byte) {
	server, clientEnd := memory.Pipe()
	require.NoError(a.t, a.Connect(&backlog{Conn: clientEnd}))
	for _, payload := range payloads {
		_ = server.Send(transport.Reliable, payload)
		if err := a.Tick(); err != nil {
			require.ErrorAs(a.t, err, new(*transport.CloseError))
			break
		}
		a.frame()
	}
	_ = server.Send(transport.Reliable, nil) // malformed, so that a timeline applies all that it has queued
	require.Error(a.t, a.Tick())
	require.Empty(a.t, a.open)
	require.Zero(a.t, a.requests)
}
