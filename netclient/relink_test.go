package netclient_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// playJoined is playRouted for a client that has joined on its one route.
func playJoined(t *testing.T, test func(*testing.T, *routedGame, *route)) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		g.ok(g.dial())
		g.play(3)
		test(t, g, g.routes[0])
	})
}

// sendLong sends count numbered notes of 60 kB. It returns their numbers, and those that the server has heard.
func (g *routedGame) sendLong(count int) (sent []string, heard *[]string) {
	heard = new([]string)
	netserver.Handle(g.Server, func(_ *netserver.Conn, m note) error { *heard = append(*heard, m.Text[:2]); return nil })
	for i := range count {
		sent = append(sent, fmt.Sprintf("%02d", i))
		g.ok(g.client.Send(note{sent[i] + string(make([]byte, 60_000))}))
	}
	return sent, heard
}

func TestAnInputThatAwaitsItsTurnAtAResumeRunsOnce(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		sent, heard := g.sendLong(17)
		r.latest().broken = true
		g.ok(g.client.Tick())
		g.Step(1)
		require.Less(t, len(*heard), len(sent), "one tick decodes only so much")
		g.play(10)
		assert.Equal(t, sent, *heard)
	})
}

func TestAClientHasAMegabyteOnItsWayAndSendsTheRestAsItCloses(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, _ *route) {
		sent, heard := g.sendLong(20)
		g.Step(10)
		assert.Equal(t, sent[:18], *heard)
		g.client.Close()
		g.Step(10)
		assert.Equal(t, sent, *heard)
	})
}

func TestUnreliableInputIsNotCounted(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		netserver.Handle(g.Server, func(*netserver.Conn, whisper) error { return nil })
		g.ok(g.client.Send(whisper{}))
		g.play(1)
		r.latest().broken = true
		sent, heard := g.sendLong(1)
		g.play(5)
		assert.Equal(t, sent, *heard)
	})
}

func TestAFrameThatIsCutOffInTheMiddleComesAgainWhole(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		var heard []int
		netclient.Handle(g.client, func(m note) { heard = append(heard, len(m.Text)) })
		g.ok(g.Broadcast(note{string(make([]byte, 2*wire.FragmentBytes))}))
		r.latest().breaksAfterPacket = true
		g.play(5)
		assert.Equal(t, []int{2 * wire.FragmentBytes}, heard)
		assert.EqualValues(t, 1, g.Stats().Resumes)
	})
}

func TestTheServerKeepsFramesUntilTheyAreAcknowledgedAndOnlySoMany(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		g.Update = func(time.Duration) { _ = g.Broadcast(note{string(make([]byte, 100_000))}) }
		g.play(4 * ticksPerSecond)
		require.NoError(t, g.client.Tick())
		r.latest().mute = true
		g.play(4 * ticksPerSecond)
		assert.ErrorIs(t, g.client.Tick(), transport.ErrTooSlow)
	})
}

func TestAnAttemptThatGetsNoAnswerIsGivenUp(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		r.mute, r.latest().broken = true, true
		g.play(1)
		r.mute = false
		g.play(3 * ticksPerSecond)
		require.True(t, g.client.IsInterrupted())
		g.play(2 * ticksPerSecond)
		assert.True(t, g.client.IsConnected() && !g.client.IsInterrupted())
	})
}

func TestAResumeFromBeforeWhatWasAcknowledgedIsRefused(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		g.play(2 * ticksPerSecond)
		r.mute, r.latest().broken = true, true
		g.play(1)
		stale, err := wire.ParseHello(r.latest().hello)
		g.ok(err)
		stale.Tick = 1
		assert.False(t, g.replay(stale.Append(nil)).Valid())
		assert.True(t, g.replay(r.latest().hello).Valid())
	})
}

func TestTheServerForgetsWhyASessionEndedOnceTheWindowHasPassed(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		player, _ := g.Spawned(g.client.LocalPlayer().(*hero).NetID())
		r.latest().broken = true
		g.Owner(player).Kick(7, "out")
		g.Step(1)
		time.Sleep(resumeWindow + time.Minute)
		g.Step(ticksPerSecond)
		g.play(3)
		assert.ErrorContains(t, g.client.Tick(), "the server no longer has the session")
	})
}

func TestAPanicAtAnInterruptionOrAResumeLeavesBothSidesInOrder(t *testing.T) {
	playJoined(t, func(t *testing.T, g *routedGame, r *route) {
		g.client.OnInterrupt(func(error) { panic("interrupt") })
		g.client.OnResume(func() { panic("resume") })
		r.latest().broken = true
		sent, heard := g.sendLong(1)
		assert.PanicsWithValue(t, "interrupt", func() { _ = g.client.Tick() })
		g.Step(1)
		assert.PanicsWithValue(t, "resume", func() { _ = g.client.Tick() })
		g.play(2)
		assert.Equal(t, sent, *heard)
	})
	for _, arm := range []func(*netserver.Server){
		func(s *netserver.Server) { s.OnInterrupt(func(*netserver.Conn, error) { panic("interrupt") }) },
		func(s *netserver.Server) { s.OnResume(func(*netserver.Conn) { panic("resume") }) },
	} {
		playJoined(t, func(t *testing.T, g *routedGame, r *route) {
			arm(g.Server)
			r.latest().broken = true
			g.play(3)
			assert.ErrorIs(t, g.client.Tick(), transport.ErrInternal)
			assert.Zero(t, g.Stats().Connections+g.Stats().Interrupted)
		})
	}
}
