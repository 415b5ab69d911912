package drawing

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

const (
	laneWidth = 100
	// maxPlayout is the longest that a server holds a move back, in ticks.
	maxPlayout = 15
)

// A scramble is a random game with one ball. Whoever drives it goes along X at up to runSpeed, and
// teleports it only to another lane in Z. The oracle is where the server had it in each tick.
type scramble struct {
	*game
	*rand.Rand
	ball   *hero
	truth  map[uint64]identity.Vec3
	pace   float64 // from 0 to 1
	pushes bool    // the server drives it even if it has an owner
	lanes  float64 // how many have been used
	calm   bool
}

func (s *scramble) move(ball *hero, d time.Duration) {
	to := ball.Position().Add(identity.Vec3{X: s.pace * runSpeed * d.Seconds()})
	switch {
	case s.calm:
	case s.Float64() < d.Seconds()/4:
		s.lanes++
		to.Z = s.lanes * laneWidth
		s.ok(ball.Teleport(to))
	case s.pace > 0:
		s.ok(ball.SetPosition(to))
	}
}

func (s *scramble) tick() {
	switch kind := s.IntN(60); {
	case s.calm:
	case kind < 3:
		s.ok(s.RemoveClientAuthority(s.ball), s.AssignClientAuthority(s.ball, s.players[s.IntN(len(s.players))].conn))
	case kind < 4:
		s.ok(s.RemoveClientAuthority(s.ball))
	case kind < 7:
		s.pace = []float64{0, 0.5, 1, 1}[s.IntN(4)]
	case kind < 10:
		s.pushes = s.IntN(5) == 0
	}
	// A host draws what it owns where it is, so the server's steps would show there.
	if owner := s.Owner(s.ball); owner == nil || s.pushes && !owner.IsHost() {
		s.move(s.ball, s.tickLength)
	}
	s.truth[s.TickNumber()] = s.ball.Position()
}

// screen returns p's frame, which drives the ball and checks how it is drawn.
func (s *scramble) screen(p *player) func() {
	ball, ownedAt, before := copyOf(p, s.ball), math.Inf(-1), identity.Vec3{}
	return func() {
		s.ok(p.err)
		// A host's game knows at once what the server has decided.
		if p.Owns(ball) && (!p.host || s.Owner(s.ball) == p.conn) {
			s.move(ball, p.frameLength)
		}
		drawn, _ := p.Interpolated(ball)
		require.InDelta(s.t, 0, math.Remainder(drawn.Z, laneWidth), 0.011, "a teleport slides")
		if speed := (drawn.X - before.X) / p.frameLength.Seconds() / runSpeed; math.Abs(drawn.Z-before.Z) < 1 {
			require.InDelta(s.t, 0.5, speed, 2.5, "it jumps for host %v, timeline %v", p.host, p.config.Timeline)
		}
		if before = drawn; p.Owns(ball) {
			ownedAt = s.seconds()
			return
		}
		tick := uint64((p.drawnTime() + 10) / s.tickLength)
		if seen := p.TickNumber(); !p.host && (!p.config.Timeline || s.seconds() > ownedAt+1) {
			if p.config.Timeline {
				seen = tick
			}
			require.Less(s.t, ball.Position().Sub(s.truth[seen]).Len(), 0.015, "Position is not that of its tick")
		}
		if s.seconds() > ownedAt+1 && tick > maxPlayout && tick < p.TickNumber() {
			require.GreaterOrEqual(s.t, drawn.X, s.truth[tick-maxPlayout].X-0.02, "it is drawn too late")
			require.LessOrEqual(s.t, drawn.X, s.truth[tick+1].X+0.02, "it is drawn where it has yet to be")
		}
	}
}

var scrambles = flag.Uint64("scrambles", 12, "how many games with random changes of driver to play")

func TestWhoeverDrivesAnObjectEveryScreenFollowsTheServerWithoutAJump(t *testing.T) {
	for seed := range fixture.FewerIfShort(*scrambles) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) { playScramble(g, seed) })
		})
	}
}

func playScramble(g *game, seed uint64) {
	s := &scramble{game: g, Rand: rand.New(rand.NewPCG(seed, 0)), truth: map[uint64]identity.Vec3{}, pace: 1}
	s.ball = fixture.SpawnAt(g.t, g.Server, new(hero), identity.Vec3{})
	upTo := func(most int) time.Duration { return time.Duration(s.IntN(most)) * ms }
	for i := range 4 {
		seat := seat{host: i == 0, link: linkmodel.Config{Latency: upTo(100), Jitter: upTo(30), Seed: s.Uint64()}, frameLength: 6*ms + upTo(15)}
		seat.config.Timeline = s.IntN(2) == 0
		g.join(seat)
	}
	g.run(2 * time.Second)
	for _, p := range g.players {
		p.frame = s.screen(p)
	}
	g.update = s.tick
	g.run(15 * time.Second)
	s.calm = true
	g.run(2 * time.Second)

	require.Greater(g.t, s.ball.Position().X, 5.0)
	for _, p := range g.players {
		drawn, _ := p.Interpolated(copyOf(p, s.ball))
		require.Less(g.t, drawn.Sub(s.ball.Position()).Len(), 0.015, "at rest it is drawn where it is")
	}
}
