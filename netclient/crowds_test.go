package netclient_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestUnderALimitClientsTakeTurnsToBecomeReady(t *testing.T) {
	for limit, want := range map[int][]int{0: {300, 300, 300}, 1000: {128, 256, 300}} {
		g := newGame(t, false, netserver.Config{SpawnsPerTick: limit})
		var clients []*netclient.Client
		for range 300 {
			clients = append(clients, g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return fixture.Pipe(g.Server) })))
		}
		g.Step(1)
		for _, c := range clients {
			g.ok(c.Tick())
		}
		for _, count := range want {
			g.Step(1)
			ready := slices.DeleteFunc(slices.Collect(g.Conns()), func(c *netserver.Conn) bool { return !c.IsReady() })
			assert.Len(t, ready, count, "limit %d", limit)
		}
	}
}

// A crowd's queues start as the index's own lists, and are ranked from a table of places.
func TestACrowdGetsFewSpawnsInItsFirstTickAndThenTheNearestOfWhatIsLeft(t *testing.T) {
	const limit, count = 800, 900
	g := newGame(t, false, netserver.Config{SpawnsPerTick: limit})
	var members []*member
	for range 40 {
		members = append(members, g.join())
	}
	g.Step(1)
	pending := func() (sum int) {
		for _, m := range members {
			sum += m.PendingSpawns()
		}
		return sum
	}
	chests := g.scatter(count)
	important := spawnAt(g, &chest{}, identity.Vec3{X: 99})
	g.ok(g.SetRate(important, netserver.Rate{Priority: 100}))
	g.Step(1)
	require.Equal(t, len(members)*(count+1)-limit/8, pending())

	g.ok(g.Destroy(chests[count-1]))
	chests = chests[:count-1]
	for range 20 { // these go through the memory that the index uses again
		spawnAt(g, &chest{}, identity.Vec3{X: 99})
	}
	for before := pending() + 19*len(members); before > 0; before = pending() {
		g.Step(1)
		require.Equal(t, max(0, before-limit), pending())
		for _, m := range members[30:] {
			if held := m.has(chests); len(held) > 0 {
				require.Equal(t, len(held)-1, slices.Max(held), "the nearest come first")
				require.True(t, m.Sees(important))
			}
		}
	}
	for _, m := range members {
		assert.Len(t, slices.Collect(netclient.Objects[*chest](m.Client.Client)), count+20)
	}
}
