package netclient_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	ticksPerSecond = 30
	resumeWindow   = 2 * time.Minute
)

// A resumableGame has one client on a link with some lag, and notes what the server hears of it.
type resumableGame struct {
	*game
	m      *member
	server journal
}

func newResumableGame(t *testing.T, limits netserver.Limits) *resumableGame {
	g := &resumableGame{game: newGame(t, false, netserver.Config{ResumeWindow: resumeWindow, Limits: limits})}
	netserver.Handle(g.Server, func(_ *netserver.Conn, m note) error { g.server.add("note %s", m.Text); return nil })
	g.OnInterrupt(func(_ *netserver.Conn, cause error) { g.server.add("interrupt: %v", errors.Unwrap(cause)) })
	g.OnResume(func(*netserver.Conn) { g.server.add("resume") })
	g.OnDisconnect(func(_ *netserver.Conn, reason error) { g.server.add("disconnect: %v", errors.Unwrap(reason)) })
	g.m = g.join()
	g.m.SetLink(linksim.Config{Latency: 50 * time.Millisecond})
	g.m.recordLife(g.m.Client.Client)
	g.m.OnInterrupt(func(cause error) { g.m.add("interrupt: %v", errors.Unwrap(cause)) })
	g.m.OnResume(func() { g.m.add("resume") })
	return g
}

// settle lets all that is on its way arrive, and forgets it.
func (g *resumableGame) settle() {
	g.Step(10)
	g.m.take()
	g.server.take()
}

// interrupt cuts the link until both sides have given it up.
func (g *resumableGame) interrupt() {
	g.t.Helper()
	g.m.CutLink()
	g.Step(4 * ticksPerSecond)
	require.True(g.t, g.m.IsInterrupted() && g.m.Conn.IsInterrupted())
	g.m.events.Expect(g.t, "interrupt: timed out")
	g.server.events.Expect(g.t, "interrupt: timed out")
}

func (g *resumableGame) restore() {
	g.m.RestoreLink()
	g.Step(3 * ticksPerSecond)
}

func TestAResumedClientKeepsItsPlayerAndStructs(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	kept, lost := spawnInView(g.game, &chest{}), spawnInView(g.game, &chest{})
	kept.Tags.Add("old")
	g.m.hero.Coins.Set(3)
	g.settle()
	mine, copied := copyOf(g.m, g.m.hero), copyOf(g.m, kept)
	recordChanges(g.m, "gold", &copied.Gold)
	recordChanges(g.m, "coins", &mine.Coins)
	recordChanges(g.m, "health", &mine.Health)
	recordEdits(g.m, &copied.Tags)
	g.interrupt()
	assert.True(t, g.m.IsConnected())
	assert.Equal(t, 1, g.Stats().Interrupted)

	for gold := range int32(10) {
		kept.Gold.Set(gold)
		g.ok(kept.SetPosition(identity.Vec3{X: float64(gold)}))
		g.Step(1)
	}
	kept.Tags.Add("new")
	g.m.hero.Coins.Set(0)
	g.ok(lost.SetPosition(far))
	found := spawnAt(g.game, &chest{}, identity.Vec3{})
	g.restore()

	g.m.events.Expect(t, "resume", "despawn chest: left view", "spawn chest", "coins 3>0", "gold 0>9", "added new {}>{}")
	g.server.events.Expect(t, "resume")
	assert.Same(t, mine, g.m.LocalPlayer())
	assert.Same(t, copied, copyOf(g.m, kept))
	assert.True(t, g.m.Sees(found) && g.m.Owns(mine))
	assert.InDelta(t, 9, copied.Position().X, 0.01)
	drawn, _ := g.m.Interpolated(copied)
	assert.InDelta(t, 9, drawn.X, 0.01)
	stats := g.Stats()
	assert.Equal(t, []uint64{0, 1, 1, 1}, []uint64{uint64(stats.Interrupted), stats.Interruptions, stats.Resumes, stats.Admitted})
}

func TestCallsRunOnceAndInOrderAcrossInterruptions(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	netserver.HandleRequest(g.Server, func(_ *netserver.Conn, m knock, reply func(note, error)) { reply(note(m), nil) })
	g.m.SetLink(linksim.Config{Latency: 50 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
	var want, up, down, replies []string
	netserver.HandleCommand(g.Server, func(_ *netserver.Conn, _ *hero, m knock) error { up = append(up, m.Text); return nil })
	netclient.HandleRPC(g.m.Client.Client, func(_ *chest, m knock) { down = append(down, m.Text) })
	var box *chest
	for tick := range 150 * ticksPerSecond {
		switch tick {
		case 10, 200, 2400, 2530:
			g.m.CutLink()
		case 130, 2300, 2525, 2700: // the third outage ends just before the fourth, in mid-resume
			g.m.RestoreLink()
		}
		if tick%7 == 0 {
			box = spawnAt(g.game, &chest{}, identity.Vec3{})
		}
		text := fmt.Sprint(tick)
		want = append(want, text)
		g.ok(g.m.Command(g.m.LocalPlayer(), knock{text}), g.RPC(box, knock{text}))
		g.ok(netclient.Request(g.m.Client.Client, knock{text}, func(reply note, err error) {
			require.NoError(t, err)
			replies = append(replies, reply.Text)
		}))
		if tick%7 == 6 {
			g.ok(g.Destroy(box))
		}
		g.Step(1)
	}
	g.Step(ticksPerSecond)
	assert.GreaterOrEqual(t, g.Stats().Resumes, uint64(3))
	assert.Equal(t, want, up)
	assert.Equal(t, want, down)
	assert.Equal(t, want, replies)
}

func TestAnObjectThatCameAndWentInAnAbsenceGetsItsCalls(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	netclient.HandleRPC(g.m.Client.Client, func(c *chest, m knock) { g.m.add("%s with %d", m.Text, c.Gold.Get()) })
	g.settle()
	g.interrupt()
	silent, called, hidden := spawnInView(g.game, &chest{}), spawnInView(g.game, &chest{}), spawnInView(g.game, &chest{})
	hidden.Gold.Set(1)
	g.ok(g.Send(g.m.Conn, note{"first"}), g.RPC(called, knock{"second"}), g.RPC(hidden, knock{"third"}), g.RPC(called, whisper{}))
	g.Step(1)
	called.Gold.Set(2)
	hidden.Gold.Set(99)
	hidden.SetVisibility(identity.ForceHidden)
	g.ok(g.Destroy(silent), g.Destroy(called), g.Send(g.m.Conn, note{"fourth"}))
	g.restore()
	g.m.events.Expect(t, "resume", "spawn chest", "spawn chest", "note first", "second with 2", "third with 1", "note fourth",
		"despawn chest: destroyed", "despawn chest: left view")
}

func TestAChangeOfSceneInAnAbsenceComesInItsTurn(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	box := spawnInView(g.game, &chest{})
	g.settle()
	g.interrupt()
	g.ok(g.RPC(box, note{"before"}))
	g.Step(1)
	g.ok(g.ChangeScene(g.m.Conn, "cave"), g.Send(g.m.Conn, note{"between"}))
	g.Step(1)
	g.ok(g.ChangeScene(g.m.Conn, "crypt"))
	g.Step(1)
	g.ok(g.ChangeScene(g.m.Conn, "town"), g.Send(g.m.Conn, note{"after"}))
	g.restore()
	g.m.events.Expect(t, "resume", "rpc before", "despawn hero: not ready", "despawn chest: not ready", "scene cave", "note between",
		"scene town", "note after", "spawn hero")
}

func TestAnOwnersWritesOutliveAnAbsenceUnlessCorrected(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	g.settle()
	g.interrupt()
	mine := copyOf(g.m, g.m.hero)
	mine.Aim.Set(7)
	mine.Diary.Set("mine")
	g.ok(mine.SetPosition(identity.Vec3{X: 3}), g.m.Send(note{}))
	g.m.hero.Diary.Set("the server's")
	g.restore()
	for _, h := range []*hero{mine, g.m.hero} {
		assert.EqualValues(t, 7, h.Aim.Get())
		assert.Equal(t, identity.Vec3{X: 3}, h.Position())
		assert.Equal(t, "the server's", h.Diary.Get())
	}
}

func TestAMinuteAwayFromABusyWorldHoldsLittle(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{SendQueueBytes: 1 << 20})
	chests := make([]*chest, 300)
	for i := range chests {
		chests[i] = spawnAt(g.game, &chest{}, identity.Vec3{})
	}
	g.Update = func(time.Duration) {
		tick := int(g.TickNumber())
		g.ok(g.Destroy(chests[tick%len(chests)]))
		chests[tick%len(chests)] = spawnAt(g.game, &chest{}, identity.Vec3{})
		for i, c := range chests {
			c.Gold.Set(int32(tick * tick * i))
		}
	}
	g.settle()
	g.m.CutLink()
	g.Step(5 * ticksPerSecond)
	early := g.m.Conn.Quality().BacklogBytes
	g.Step(60 * ticksPerSecond)
	assert.Less(t, g.m.Conn.Quality().BacklogBytes, early+10_000)
	assert.InDelta(t, 65, g.m.Conn.Quality().Silence.Seconds(), 0.5)
	assert.InDelta(t, 65, g.m.Quality().Silence.Seconds(), 0.5)

	g.Update = nil
	g.restore()
	for _, c := range chests {
		require.Equal(t, c.Gold.Get(), copyOf(g.m, c).Gold.Get())
	}
}

func TestWhatWaitsForAResumeIsBounded(t *testing.T) {
	long := note{string(make([]byte, 60_000))}
	t.Run("on the server", func(t *testing.T) {
		g := newResumableGame(t, netserver.Limits{SendQueueBytes: 1 << 20})
		g.settle()
		g.interrupt()
		sent := 0
		for ; g.Send(g.m.Conn, long) == nil && sent < 100; sent++ {
			g.Step(1)
		}
		assert.Equal(t, 18, sent)
		g.restore()
		assert.ErrorIs(t, g.m.Tick(), transport.ErrTooSlow)
	})
	t.Run("on the client", func(t *testing.T) {
		g := newResumableGame(t, netserver.Limits{})
		g.settle()
		g.interrupt()
		for range 8<<20/len(long.Text) + 1 {
			g.ok(g.m.Send(long))
		}
		assert.ErrorIs(t, g.m.Tick(), transport.ErrTooSlow)
	})
}

func TestWhatAClientSavedUpIsNotTakenForAFlood(t *testing.T) {
	const perTick, seconds = 25, 40
	g := newResumableGame(t, netserver.Limits{})
	g.settle()
	g.interrupt()
	text := string(make([]byte, 150))
	for range seconds * ticksPerSecond {
		for range perTick {
			g.ok(g.m.Send(note{text}))
		}
		g.Step(1)
	}
	g.restore()
	g.Step(5 * ticksPerSecond)
	require.NoError(t, g.m.Tick())
	assert.Equal(t, 1+perTick*seconds*ticksPerSecond, len(g.server.take()))
}

func TestPastTheWindowThereIsAnOrdinaryDisconnect(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{})
	g.settle()
	g.interrupt()
	var outcome error
	g.ok(netclient.Request(g.m.Client.Client, knock{}, func(_ note, err error) { outcome = err }))
	g.Step(int(resumeWindow.Seconds()-2) * ticksPerSecond)
	assert.Empty(t, append(g.m.take(), g.server.take()...))
	assert.NoError(t, outcome, "a request's time stands still")

	g.Step(2 * ticksPerSecond)
	g.server.events.Expect(t, "disconnect: timed out")
	g.m.events.Expect(t, "despawn hero: disconnected", `disconnect: timed out: "the link fell silent"`)
	assert.ErrorIs(t, outcome, transport.ErrTimeout)
	assert.Zero(t, g.Stats().Objects+g.Stats().Interrupted)
}

func TestAKickOrATakeOverInAnAbsenceReachesTheClient(t *testing.T) {
	for want, end := range map[transport.CloseError]func(*resumableGame){
		{Reason: transport.ErrKicked, Code: 7, Text: "out"}: func(g *resumableGame) { g.m.Conn.Kick(7, "out") },
		{Reason: transport.ErrTakenOver}: func(g *resumableGame) {
			again := g.joinRemote()
			g.ok(g.RemovePlayerForConnection(again.Conn, netserver.DestroyPlayer), g.TakeOverPlayer(again.Conn, g.m.hero))
		},
	} {
		g := newResumableGame(t, netserver.Limits{})
		g.settle()
		g.interrupt()
		end(g)
		g.Step(ticksPerSecond)
		g.restore()
		requireClosed(t, want, g.m.Tick())
		assert.Zero(t, g.Stats().Resumes)
	}
}

func TestAClientResumesOnAFullServer(t *testing.T) {
	g := newResumableGame(t, netserver.Limits{Connections: 1})
	g.settle()
	g.interrupt()
	g.restore()
	g.m.events.Expect(t, "resume")
}
