package netclient_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A scripted link yields the payloads that a test gives it, ahead of the server's, and has a clock of its own.
type scripted struct {
	transport.Conn
	script [][]byte
	now    time.Time
	muted  bool // the server hears nothing
	last   []byte
}

func (s *scripted) Now() time.Time { return s.now }

func (s *scripted) Receive() (p transport.Packet, ok bool, err error) {
	if ok = len(s.script) > 0; ok {
		p.Payload, s.script = s.script[0], s.script[1:]
	} else {
		p, ok, err = s.Conn.Receive()
	}
	p.Arrived = s.now
	return p, ok, err
}

func (s *scripted) Send(channel transport.Channel, payload []byte) error {
	if s.last = append(s.last[:0], payload...); s.muted {
		return nil
	}
	return s.Conn.Send(channel, payload)
}

// joinScripted returns a client whose hero is object 1, and from which the server hears no more.
func joinScripted(t *testing.T, config netclient.Config) (*netclient.Client, *scripted) {
	g := remoteGame(t)
	link := &scripted{Conn: fixture.Pipe(g.Server), now: time.Unix(1, 0)}
	c := g.connect(config, dialFunc(func() transport.Conn { return link }))
	for c.LocalPlayer() == nil {
		g.Step(1)
		g.ok(c.Tick())
		_ = c.Ready()
	}
	link.muted = true
	return c, link
}

// hurt is a frame that moves the object with alias 0 by a quantum, and adds 1 to its first field.
var hurt = wire.AppendRun([]byte{wire.OutFrame, 1, 3 << 1, 0, 1 << wire.FirstFieldBit, 2}, []wire.Aliased{{Update: nudge}}, 1)

var nudge, _ = (&wire.Update{Move: wire.MoveStop, Turn: wire.TurnNone, Offset: [3]int32{1}}).Pack()

func TestAMalformedFrameChangesNothing(t *testing.T) {
	for cause, ending := range map[string][]byte{
		"ends too soon":               {1 << 1},
		"an overlong number":          {0b101},
		"left over":                   {3 << 1, 0, 0, 0},
		"has no field 12":             {4 << 1, 0, 0x80, 0x80, 1},
		"unknown extras":              {3 << 1, 0, wire.MaskExtras, 0x40},
		"unknown parts":               {3 << 1, 0, wire.MaskTransform, 3},
		"a rate level is 7":           {4 << 1, 0, wire.MaskExtras, wire.ExtraLevel, 7},
		"more updates than":           wire.AppendRun(nil, []wire.Aliased{{Update: nudge}}, 1),
		"no object has the alias 9":   {0, wire.SectionPrivate, 2, 9, 0},
		"object 9 was never spawned":  {0, wire.SectionAccess, 2, 9, 0},
		"section 2 follows section 2": {0, wire.SectionDespawns, 1, 1 << wire.DepartureBits, wire.SectionDespawns, 0},
		"object 2 is despawned":       {0, wire.SectionDespawns, 1, 2 << wire.DepartureBits},
		"spawned twice":               {0, wire.SectionSpawns, 4, 0, 1 << 1, 0, 0},
		"a corrected slot":            {0, wire.SectionCorrections, 3, 1, 99, 0},
		"the player, object 2":        {0, wire.SectionPlayer, 1, 2},
		"there is no message 31":      {0, wire.SectionCalls, 2, 31 << 2, 0},
		"the failure of request 7":    {0, wire.SectionCalls, 3, byte(wire.FormFailure), 7, 0},
	} {
		t.Run(cause, func(t *testing.T) {
			c, link := joinScripted(t, netclient.Config{})
			h := c.LocalPlayer().(*hero)
			var why netclient.Departure
			netclient.OnDespawn(c, func(_ *hero, d netclient.Departure) { why = d })
			link.script = [][]byte{hurt, slices.Concat(hurt, ending)}
			err := c.Tick()
			require.ErrorIs(t, err, transport.ErrProtocol)
			require.ErrorContains(t, err, cause)
			require.EqualValues(t, 1, h.Health.Get())
			require.Equal(t, netclient.Disconnected, why)
		})
	}
}

func TestARefreshUnderANewAliasFreesTheOldOne(t *testing.T) {
	for _, timeline := range []bool{false, true} {
		c, link := joinScripted(t, netclient.Config{Timeline: timeline})
		spawn := func(head []byte, alias int32) []byte {
			var sections wire.Sections
			sections.AddSpawn(append(wire.AppendSpawnHead(nil, 2, alias, 0, false), 0))
			return sections.Flush(head)
		}
		tick := c.TickNumber()
		link.script = [][]byte{
			spawn([]byte{wire.OutFrame}, 1),
			spawn(wire.AppendCatchUpHead(nil, tick+2), 2),
			{wire.OutFrame, 0, wire.SectionDespawns, 1, 2 << wire.DepartureBits},
			wire.AppendRun([]byte{wire.OutFrame, 1}, []wire.Aliased{{Alias: 1, Update: nudge}}, 1),
		}
		require.NotPanics(t, func() { require.NoError(t, c.Tick()) })
		require.Equal(t, tick+4, c.TickNumber())
	}
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	c, link := joinScripted(t, netclient.Config{})
	script := [][]byte{hurt}
	frame := func() {
		link.script, link.now = script, link.now.Add(tickLength)
		_ = c.Tick()
	}
	for range 100 {
		frame()
	}
	require.Zero(t, testing.AllocsPerRun(100, frame))
	require.EqualValues(t, 201, c.LocalPlayer().(*hero).Health.Get())
}

func TestEachKindOfReadyQuotesItsOwnCounter(t *testing.T) {
	for _, manual := range []bool{false, true} {
		for want, section := range map[byte][]byte{5: {3, 5, 1, 'a'}, 6: {4, 5, 1, 'a', 6}} {
			c, link := joinScripted(t, netclient.Config{ManualReady: manual})
			if manual {
				c.OnScene(func(_ string, ready func()) { ready() })
			}
			link.script = [][]byte{slices.Concat([]byte{wire.OutFrame, 0, wire.SectionNotReady}, section)}
			require.NoError(t, c.Tick())
			require.Equal(t, []byte{wire.InReady, 5}, link.last)
			require.NoError(t, c.Ready())
			require.Equal(t, []byte{wire.InReady, want}, link.last)
		}
	}
}

func TestTheClientFollowsItsLinksClock(t *testing.T) {
	c, link := joinScripted(t, netclient.Config{RequestTimeout: time.Hour})
	var outcome error
	require.NoError(t, netclient.Request(c, note{}, func(_ note, err error) { outcome = err }))
	before := c.ServerTime()
	link.now = link.now.Add(tickLength)
	require.NoError(t, c.Tick())
	require.NoError(t, outcome)
	require.InDelta(t, tickLength, c.ServerTime()-before, 1000)
	link.now = link.now.Add(time.Hour)
	require.NoError(t, c.Tick())
	require.ErrorIs(t, outcome, netclient.ErrRequestTimeout)
}

func TestOnlyAClientThatTakesAHostsObjectsSaysSo(t *testing.T) {
	g := newGame(t, true, netserver.Config{})
	for _, wrapped := range []bool{false, true} {
		link, err := g.Host().Dial()
		require.NoError(t, err)
		host := link.(*cast.HostConn)
		if wrapped {
			link = &tap{Conn: link}
		}
		g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return link }))
		require.Equal(t, !wrapped, host.Shared)
	}
}
