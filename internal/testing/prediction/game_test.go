package prediction

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	ms     = time.Millisecond
	rate   = 30
	tick   = time.Second / rate
	speed  = 6.0
	stride = speed / rate
)

type (
	hero struct {
		identity.Identity
		Push   identity.Var[identity.Vec3] `sync:"predicted,interpolate"`
		Jumps  identity.Var[int32]         `sync:"predicted"`
		Recent identity.Var[[]int32]       `sync:"owner,predicted"` // the numbers of its last two jumps
		Health identity.Var[int32]
	}
	wall  struct{ identity.Identity }
	input struct {
		X, Z float64
		Jump bool
	}
	shot struct{ From identity.Vec3 }
)

func newSchema(t testing.TB) *message.Schema {
	schema := message.NewSchema()
	fixture.Must(t, identity.Register[hero](schema, "hero"), identity.Register[wall](schema, "wall"), message.Register[shot](schema, "shot"))
	return schema
}

// A side is what a server or a client knows of the level, and what its steps have done.
type side struct {
	wallAt         float64 // along x; 0 for none
	steps, replays int
	after          func(h *hero, in input)
}

func (s *side) step(h *hero, in input, dt time.Duration) {
	move := identity.Vec3{X: in.X, Z: in.Z}
	to := h.Position().Add(move.Scale(speed / max(1, move.Len())).Add(h.Push.Get()).Scale(dt.Seconds()))
	if s.wallAt != 0 {
		to.X = min(to.X, s.wallAt)
	}
	_ = h.SetPosition(to)
	if move.Len() > 0 {
		_ = h.SetYaw(math.Atan2(in.X, in.Z))
	}
	if h.Push.Set(h.Push.Get().Scale(0.8)); h.Push.Get().Len() < 0.1 {
		h.Push.Set(identity.Vec3{})
	}
	if in.Jump {
		h.Jumps.Set(h.Jumps.Get() + 1)
		recent := append(h.Recent.Get(), h.Jumps.Get())
		h.Recent.Set(recent[max(0, len(recent)-2):])
	}
	if h.IsReplaying() {
		s.replays++
	} else {
		s.steps++
	}
	if s.after != nil {
		s.after(h, in)
	}
}

type game struct {
	*servertest.World
	side
	t   *testing.T
	log fixture.Log
}

func newGame(t *testing.T, config netserver.Config) *game {
	g := &game{t: t}
	config.Logger = g.log.Logger()
	g.World = servertest.New(t, newSchema(t), config)
	fixture.AddPlayers[hero](g.Server)
	netserver.Predict(g.Server, g.step)
	return g
}

type player struct {
	*servertest.Client
	side
	hero        *hero // the server's
	input       input
	sample      func() input // in place of input, if it is set
	samples     int
	corrections []netclient.Correction
}

func link(latency, jitter time.Duration, loss float64) *linksim.Config {
	return &linksim.Config{Latency: latency, Jitter: jitter, Loss: loss, Seed: 1}
}

// join adds a client that predicts, and lets its clock settle.
func (g *game) join(options servertest.Options) *player {
	g.t.Helper()
	p, setup := new(player), options.Setup
	options.Setup = func(c *netclient.Client) {
		netclient.Predict(c, p.step, func(*hero) input {
			if p.samples++; p.sample != nil {
				return p.sample()
			}
			return p.input
		})
		netclient.OnCorrection(c, func(_ *hero, c netclient.Correction) { p.corrections = append(p.corrections, c) })
		if setup != nil {
			setup(c)
		}
	}
	var err error
	p.Client, err = g.JoinWith(options)
	require.NoError(g.t, err)
	p.hero = p.Conn.Player().(*hero)
	g.Step(3 * rate)
	require.True(g.t, p.IsConnected(), g.log.String())
	return p
}

// remote joins over a steady link with a round trip of 120 ms.
func (g *game) remote() *player { return g.join(servertest.Options{Link: link(60*ms, 0, 0)}) }

func (p *player) own() *hero { return servertest.Copy(p.Client, p.hero) }

func (p *player) causes() (causes []netclient.CorrectionCause) {
	for _, c := range p.corrections {
		causes = append(causes, c.Cause)
	}
	return causes
}

// rest lets go of the controls, and checks that both sides end up in exactly one state.
func (g *game) rest(p *player) {
	g.t.Helper()
	p.input, p.sample = input{}, nil
	g.Step(3 * rate)
	require.NoError(g.t, p.Tick(), g.log.String())
	requireSame(g.t, p.hero, p.own())
}

func requireSame(t *testing.T, server, client *hero) {
	t.Helper()
	require.Equal(t, server.Position(), client.Position())
	require.Equal(t, server.Rotation(), client.Rotation())
	require.Equal(t, server.Push.Get(), client.Push.Get())
	require.Equal(t, server.Jumps.Get(), client.Jumps.Get())
	require.Equal(t, server.Recent.Get(), client.Recent.Get())
}

// wander steers anew in every tick, and jumps now and then.
func wander(seed uint64) func() input {
	random, heading := rand.New(rand.NewPCG(seed, 0)), 0.0
	return func() input {
		heading += random.Float64() - 0.5
		return input{X: math.Cos(heading), Z: math.Sin(heading), Jump: random.IntN(30) == 0}
	}
}
