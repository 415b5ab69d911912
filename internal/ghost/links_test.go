package ghost_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// lose drops the next so many payloads from a zone to an instance.
func (w *world) lose(from, to *zone, count int) {
	w.carry = func(z *zone, address string, _ []byte) int {
		if z != from || address != to.instance || count == 0 {
			return 0
		}
		count--
		return -1
	}
}

func TestALostPayloadIsMendedInPlace(t *testing.T) {
	for _, lost := range []int{1, 2, 3, 4, rate} {
		w, west, east := twoZones(t)
		c, u := east.join(at(5, -100)), furnish(west.spawn(at(-5, -100)))
		w.settle()
		g := east.ghostOf(u)
		w.lose(west, east, lost)
		u.Health.Set(0)
		u.Bag.Delete(0)
		u.Skills.Clear()
		u.Purse.Append(8)
		u.SetLookout(true)
		require.NoError(t, u.SetPosition(at(-6, -100)))
		w.step(lost)
		require.NoError(t, west.RPC(u, shout{1}))
		w.step(5)
		assert.Same(t, g, east.ghostOf(u))
		assert.Equal(t, allOf(u), allOf(g))
		assert.Less(t, distance(u, find(c, u)), near)
		assert.Empty(t, c.events)
		assert.Equal(t, []int{1}, c.heard, "an RPC after the gap needs no resync")
		assert.EqualValues(t, 1, east.border.Stats().Resyncs)
	}
}

func TestALostStartIsAskedForAgain(t *testing.T) {
	w := newWorld(t)
	west, east := w.standby(0).run(), w.standby(1).run()
	u := west.spawn(at(-5, -100))
	w.lose(west, east, 1)
	w.step(6)
	east.ghostOf(u)
}

func TestTheGhostsOfASilentZoneStopAndThenGo(t *testing.T) {
	w, west, east := twoZones(t)
	u := furnish(west.spawn(at(-5, -100)))
	w.walkAll(at(0, stride))
	w.step(rate)
	west.dead = true
	w.step(4 * rate)
	assert.Less(t, distance(u, east.ghostOf(u)), 3*stride+near)
	w.step(rate + 2)
	stats := east.border.Stats()
	assert.Equal(t, []int{0, 0, 0}, []int{stats.Ghosts, stats.LinksIn, stats.LinksOut})
	west.dead = false
	w.step(rate / 2)
	assert.Less(t, distance(u, east.ghostOf(u)), stride+near)
}

func TestAZoneMovesOrRestartsUnseen(t *testing.T) {
	for _, sameAddress := range []bool{false, true} {
		w, west, east := twoZones(t)
		c, u, lost := east.join(at(5, -100)), furnish(west.spawn(at(-5, -100))), west.spawn(at(-5, -100))
		w.settle()
		saved, _ := west.capture(u)
		u.Health.Set(1) // which the checkpoint lacks
		if west.dead = sameAddress; sameAddress {
			w.nextAddress = west.instance
		}
		next := w.standby(0)
		w.step(rate / 2)
		next.ghostOf(c.player)
		assert.Zero(t, next.border.Stats().LinksOut, "a standby serves no link")
		if !sameAddress {
			assert.Equal(t, 2, east.border.Stats().LinksOut)
			assert.EqualValues(t, 1, find(c, u).Health.Get())
		}
		west.dead, west.running = true, false
		next.restore(saved)
		next.run()
		w.step(rate / 2)
		assert.EqualValues(t, 90, find(c, u).Health.Get())
		assert.Empty(t, c.events)
		w.step(3 * rate)
		assert.NotNil(t, find(c, u))
		assert.Nil(t, find(c, lost))
	}
}

func TestSubscribersAreBounded(t *testing.T) {
	w, _, east := twoZones(t)
	for range 6 {
		w.standby(0)
	}
	w.step(3)
	assert.Equal(t, 4, east.border.Stats().LinksOut)
}

func TestNoRangeMeansNoLinks(t *testing.T) {
	w := newWorld(t)
	w.reach = 0
	zones := w.start(2)
	u := zones[0].spawn(at(3, -100))
	zones[0].handOver(u, zones[1], 0)
	w.step(1)
	assert.Equal(t, ghost.Stats{}, zones[0].border.Stats())
}

func TestOnlyNeighboursAreLinked(t *testing.T) {
	w := newWorld(t)
	w.layout = []ghost.Zone{
		{Name: "a", Address: "a", MaxX: 100, MaxY: 100},
		{Name: "near", Address: "near", MinX: 100 + reach + margin, MaxX: 300, MaxY: 100},
		{Name: "far", Address: "far", MinX: -300, MaxX: -reach - margin - 1, MaxY: 100},
		{Name: "cave", Address: "cave", Scene: "cave", MaxX: 100, MaxY: 100},
	}
	var links []int
	for _, z := range w.start(4) {
		links = append(links, z.border.Stats().LinksIn)
	}
	assert.Equal(t, []int{1, 1, 0, 0}, links)
}

func TestALargeFrameTravelsInParts(t *testing.T) {
	w, west, east := twoZones(t)
	largest := 0
	w.carry = func(_ *zone, _ string, payload []byte) int {
		largest = max(largest, len(payload))
		return 0
	}
	u := west.spawn(at(-5, -100))
	u.Name.Set(strings.Repeat("n", 3*transport.MaxPayload))
	w.step(2)
	assert.Len(t, east.ghostOf(u).Name.Get(), 3*transport.MaxPayload)
	assert.Less(t, largest, transport.MaxPayload/2)
}

// laterUnit is unit in another version of the game.
type laterUnit struct {
	identity.Identity
	Mana   identity.Var[int32]
	Bag    identity.List[string]
	Name   identity.Var[int32]
	Health identity.Var[int32]
}

func TestSchemasMatchByName(t *testing.T) {
	w := newWorld(t)
	west := w.standby(0).run()
	w.schema = func(t testing.TB) *message.Schema {
		s := message.NewSchema()
		require.NoError(t, errors.Join(identity.Register[laterUnit](s, "unit"), message.Register[shout](s, "shout")))
		return s
	}
	east := w.standby(1).run()
	u := furnish(west.spawn(at(-5, -100)))
	require.NoError(t, west.Spawn(new(kite)))
	w.step(3)
	u.Health.Set(70)
	u.Name.Set("fox")
	u.Bag.Append("torch")
	require.NoError(t, west.RPC(u, poke{}))
	w.step(2)
	g, _ := identity.Ref[*laterUnit](u.NetID()).Get(east)
	assert.Equal(t, []int{70, 3, 0}, []int{int(g.Health.Get()), g.Bag.Len(), int(g.Name.Get())})
	assert.Equal(t, 1, east.border.Stats().Ghosts)
	require.Len(t, w.errors, 2, "one for each zone")
	assert.Contains(t, fmt.Sprint(w.errors), `the link from zone "west": ghosts do without unit.Name: it is string there but int32 here`)
	w.errors = nil
}

func TestAnotherTickRateIsRefusedOnceASecond(t *testing.T) {
	w := newWorld(t)
	west := w.standby(0).run()
	w.configure = func(c *netserver.Config) { c.TickRate = 2 * rate }
	east := w.standby(1)
	west.spawn(at(-5, -100))
	w.step(3 * rate)
	assert.Zero(t, east.border.Stats().Ghosts)
	require.Len(t, w.errors, 2)
	require.ErrorContains(t, w.errors[0], "it has TickRate 30 and Plane 0, and this zone 60 and 0")
	w.errors = nil
}

func TestAZoneGivesOutNoNetIDOfAGhost(t *testing.T) {
	w, west, east := twoZones(t)
	u := west.handOver(west.spawn(at(3, -100)), east, 0)
	w.configure = func(c *netserver.Config) { c.IDs = netserver.IDRange{First: 1, Last: 1 << 32} }
	again := w.standby(0)
	w.step(3)
	again.ghostOf(u)
	assert.Greater(t, again.spawn(at(0, 0)).NetID(), u.NetID())
}
