package ghost_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A shop is two zones whose handlers note what they run, a door in the east and a client in the west.
type shop struct {
	*world
	west, east *zone
	door       *unit
	client     *client
	ran        []string
	onPoke     func(z *zone, c *netserver.Conn, u *unit, m poke)
	importErr  error
}

func newShop(t *testing.T) *shop {
	s := &shop{world: newWorld(t)}
	s.configure = func(c *netserver.Config) {
		c.ExportSession = func(*netserver.Conn) ([]byte, error) { return []byte("ada"), nil }
		c.ImportSession = func(b []byte) (any, error) { return string(b), s.importErr }
	}
	s.setUp = func(z *zone) {
		note := func(n int) { s.ran = append(s.ran, fmt.Sprint(z.name, " ", n)) }
		require.NoError(t, netserver.KeepHistory[*unit](z.Server))
		handleHurt(z, func(_ *unit, m hurt) { note(m.N) })
		netserver.HandleCommand(z.Server, func(_ *netserver.Conn, _ *unit, m order) error { note(m.N); return nil })
		netserver.HandleObserverCommand(z.Server, func(c *netserver.Conn, u *unit, m poke) error {
			if note(m.N); s.onPoke != nil {
				s.onPoke(z, c, u, m)
			}
			return nil
		})
	}
	zones := s.start(2)
	s.west, s.east = zones[0], zones[1]
	s.door, s.client = s.east.spawn(at(5, -100)), s.west.join(at(-5, -100))
	s.settle()
	return s
}

func (s *shop) command(m any) { require.NoError(s.t, s.client.Command(find(s.client, s.door), m)) }

func (s *shop) call(from *zone, n int) {
	require.NoError(s.t, from.border.Call(uint64(s.door.NetID()), hurt{n}))
}

func TestACommandToAGhostRunsInItsZone(t *testing.T) {
	s := newShop(t)
	var kept *netserver.Conn
	s.onPoke = func(z *zone, c *netserver.Conn, u *unit, m poke) {
		kept = c
		assert.Same(t, s.door, u)
		assert.Same(t, z.ghostOf(s.client.player), c.Player())
		assert.Equal(t, "ada", c.Session())
		assert.Equal(t, s.client.conn.RemoteAddr().String(), c.RemoteAddr().String())
		assert.True(t, c.IsReady() && c.Sees(u) && c.Err() == nil && !c.IsInterrupted())
		assert.Len(t, slices.Collect(c.Observing()), 2)
		assert.Equal(t, []identity.Object{c.Player()}, slices.Collect(c.Viewpoints()))
		assert.Zero(t, c.Quality())
		position, _, ok := c.Rewind().Transform(u)
		assert.True(t, ok && position == u.Position())
		assert.Len(t, slices.Collect(c.Rewind().Along(at(-5, -100), at(1, 0), 20, 1)), 1)
		assert.ErrorIs(t, z.AssignClientAuthority(u, c), netserver.ErrGhost)
		assert.NoError(t, errors.Join(z.Send(c, shout(m)), z.TargetRPC(c, u, shout(m))))
	}
	s.command(poke{1})
	s.command(order{2})
	s.command(poke{3})
	s.step(4)
	assert.Equal(t, []string{"east 1", "east 3"}, s.ran)
	assert.Equal(t, []int{-1, 1, -3, 3}, s.client.heard)
	assert.EqualValues(t, 2, s.west.border.Stats().CallsForwarded)

	kept.Kick(7, "cheat")
	s.step(4)
	assert.Equal(t, &transport.CloseError{Reason: transport.ErrKicked, Code: 7, Text: "cheat"}, s.client.conn.Err())
}

func TestTheZoneThatRunsItChecksAgain(t *testing.T) {
	for name, change := range map[string]func(s *shop){
		"hidden":        func(s *shop) { s.door.SetVisibility(identity.ForceHidden) },
		"another team":  func(s *shop) { s.door.SetVisibility(identity.TeamOnly); s.door.SetTeam(3) },
		"out of sight":  func(s *shop) { _ = s.door.SetPosition(at(45, -100)) },
		"destroyed":     func(s *shop) { _ = s.east.Destroy(s.door) },
		"no handler":    func(s *shop) { netserver.RemoveHandler[poke](s.east.Server) },
		"a bad session": func(s *shop) { s.importErr = errors.New("no") },
		"for the owner": func(s *shop) {
			netserver.RemoveHandler[poke](s.east.Server)
			netserver.HandleCommand(s.east.Server, func(*netserver.Conn, *unit, poke) error { panic("it ran") })
		},
	} {
		s := newShop(t)
		s.command(poke{1})
		change(s)
		s.step(3)
		assert.Empty(t, s.ran, name)
		assert.Equal(t, []uint64{1, 1, 0}, []uint64{s.west.border.Stats().CallsForwarded, s.east.border.Stats().CallsDropped, s.east.Stats().Panics}, name)
	}
}

func TestAPinOrAViewpointInAnotherZoneCounts(t *testing.T) {
	s := newShop(t)
	require.NoError(t, s.client.player.SetPosition(at(-45, -100)))
	conn, pet := s.client.conn, s.west.spawn(at(-1, -100))
	require.NoError(t, s.west.AddViewpoint(conn, pet))
	s.step(2)
	s.command(poke{1})
	s.step(2)
	require.NoError(t, errors.Join(s.west.RemoveViewpoint(conn, pet), s.west.AddObserver(s.west.ghostOf(s.door), conn)))
	s.command(poke{2})
	s.step(2)
	require.NoError(t, s.client.player.SetPosition(at(-500, -100)))
	s.step(2)
	s.command(poke{3})
	s.step(2)
	assert.Equal(t, []string{"east 1", "east 2"}, s.ran, "a handler always has a player")
}

func TestAPanicForAStandInIsContained(t *testing.T) {
	s := newShop(t)
	s.onPoke = func(_ *zone, c *netserver.Conn, _ *unit, _ poke) { c.Player().(*unit).Health.Set(1) }
	s.command(poke{1})
	s.step(4)
	assert.EqualValues(t, 1, s.east.Stats().Panics)
	assert.Contains(t, s.log.String(), "that is a ghost")
	assert.NoError(t, s.client.conn.Err())
}

func TestCommandsAndRepliesFollowAPlayerThatCrosses(t *testing.T) {
	s := newShop(t)
	s.onPoke = func(z *zone, c *netserver.Conn, _ *unit, m poke) { assert.NoError(t, z.Send(c, shout(m))) }
	s.transferDelay = 2
	s.west.transfer(s.client.conn, s.east, nil)
	var want []int
	for n := 1; n <= rate; n++ {
		s.command(poke{n})
		s.step(1)
		want = append(want, -n)
	}
	s.step(rate)
	require.NotNil(t, s.east.conn)
	assert.Equal(t, want, s.client.heard)
}

func TestAServerCallRunsWhereTheObjectIs(t *testing.T) {
	s := newShop(t)
	s.call(s.east, 1)
	assert.Equal(t, []string{"east 1"}, s.ran, "at once")
	s.call(s.west, 2)
	s.step(2)
	assert.Equal(t, []string{"east 1", "east 2"}, s.ran)

	require.ErrorIs(t, s.west.border.Call(12345, hurt{}), ghost.ErrUnknown)
	require.ErrorContains(t, s.west.border.Call(uint64(s.door.NetID()), poke{}), "poke has no handler for a unit")
	require.ErrorContains(t, s.west.border.Call(uint64(s.door.NetID()), 5), "int is not registered")
	s.command(hurt{3})
	s.step(3)
	assert.Len(t, s.ran, 2, "no client reaches the handler")
}

func TestCallsWaitForAHandoverAndFollowIt(t *testing.T) {
	s := newShop(t)
	s.call(s.west, 1) // which is on its way east as the door leaves
	s.west.receive()
	require.NoError(t, s.west.Tick(nil))
	handover := s.east.retire(s.door)
	s.call(s.east, 2)
	s.command(poke{3})
	s.step(rate)
	assert.Empty(t, s.ran)
	s.west.restore(handover)
	s.call(s.west, 4)
	s.step(4)
	assert.ElementsMatch(t, []string{"west 1", "west 2", "west 3", "west 4"}, s.ran)
}

func TestCallsFollowAnObjectOutOfRange(t *testing.T) {
	s := newShop(t)
	require.NoError(t, s.door.Teleport(at(-900, -900)))
	handover := s.east.retire(s.door)
	s.step(1)
	s.call(s.east, 1)
	s.step(rate)
	s.west.restore(handover)
	s.step(1)
	assert.Equal(t, []string{"west 1"}, s.ran)
}

func TestCallsWaitForAZoneThatMoves(t *testing.T) {
	s := newShop(t)
	saved, _ := s.east.capture(s.door)
	s.east.dead, s.east.running = true, false
	s.step(rate / 2)
	s.call(s.west, 1)
	s.step(rate)
	s.standby(1).run().restore(saved)
	s.step(rate / 2)
	assert.Equal(t, []string{"east 1"}, s.ran)
}

func TestWaitingCallsAreBounded(t *testing.T) {
	s := newShop(t)
	s.east.retire(s.door)
	id := uint64(s.door.NetID())
	require.ErrorIs(t, s.east.border.Forward(&ghost.Call{Target: id, Body: []byte(strings.Repeat("x", 512<<10))}), transport.ErrTooLarge)
	for range 1 << 16 {
		require.NoError(t, s.east.border.Forward(&ghost.Call{Target: id}))
	}
	require.ErrorIs(t, s.east.border.Call(id, hurt{}), transport.ErrFull)
	s.step(3*rate + 2)
	assert.EqualValues(t, 1<<16+2, s.east.border.Stats().CallsDropped)
	assert.NoError(t, s.east.border.Forward(&ghost.Call{Target: id}))
}

func TestAShoutReachesOwnersAcrossTheBorder(t *testing.T) {
	s := newShop(t)
	require.NoError(t, s.west.AssignClientAuthority(s.west.spawn(at(-6, -100)), s.client.conn))
	s.step(2)
	require.NoError(t, s.east.SendToOwnersInSight(s.door, shout{1}))
	s.step(3)
	assert.Equal(t, []int{-1}, s.client.heard)
}
