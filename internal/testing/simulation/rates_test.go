package simulation

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// reviewTicks is how soon a change of distance or of rate has to take effect.
const reviewTicks = 8

var bandChoices = [][]netserver.Band{
	nil, nil,
	{{Beyond: 5, Every: 4}, {Beyond: 15, Every: 8}},
	{{Beyond: 0, Every: 2}, {Beyond: 10, Every: 16}},
}

// A pace is how a thing walks, and how often its transform has to travel.
type pace struct {
	velocity identity.Vec3
	weaves   bool // its velocity and its yaw change in every tick
	rate     netserver.Rate
	path     []state // at the end of each tick
}

// An allowance is how far a client's transform may be off because it comes at a slower rate.
type allowance struct {
	distance float64
	anyAngle bool
}

// A slowness is the last tick in which a peer could be given a thing at a slow rate, and the
// longest period that it may still have.
type slowness struct {
	tick   uint64
	period int
}

func (g *game) setRate(d dice, t *thing) {
	t.rate = pick(d, netserver.Rate{}, netserver.Rate{Exempt: true}, netserver.Rate{Every: 2}, netserver.Rate{Every: 8, Priority: 3},
		netserver.Rate{Priority: 4}, netserver.Rate{Priority: 0.25})
	g.log("%v has the rate %+v", t, t.rate)
	g.must(g.serverOf(t).SetRate(t.object, t.rate))
}

// weave turns a thing and its velocity by an angle that follows from the tick.
func (g *game) weave(t *thing) {
	angle := math.Sin(float64(g.server.TickNumber()*uint64(t.id+6))) / 2
	sin, cos := math.Sincos(angle)
	v := t.velocity
	t.velocity = identity.Vec3{X: v.X*cos - v.Z*sin, Y: v.Y, Z: v.X*sin + v.Z*cos}
	if to := yawed(g.plane, angle); fixture.DegreesBetween(to, t.rotation) > 0.01 {
		t.rotation = to
		g.noteCorrection(t, transformSlot)
		g.must(identity.Of(t.object).SetYaw(angle))
		g.carry(t)
	}
}

// period returns the most ticks that may lie between t's updates for those eyes.
func (g *game) period(t *thing, eyes []*thing) int {
	if t.rate.Exempt {
		return 1
	}
	period, distance := max(t.rate.Every, 1), math.Inf(1)
	for _, eye := range eyes {
		distance = min(distance, t.position.Sub(eye.position).Len()/cmp.Or(t.rate.Priority, 1))
	}
	for _, band := range g.bands {
		if distance > band.Beyond {
			period = max(period, band.Every)
		}
	}
	return period
}

// allowance is none for what p owns, for what has been near since the last review, and for what
// has been still for a period. Otherwise the copy may have gone on at the thing's fastest recent
// speed for that long, in any direction.
func (p *peer) allowance(t *thing, eyes []*thing, tick uint64) (a allowance) {
	if p.released || t.owner == p {
		delete(p.slow, t)
		return a
	}
	slow := p.slow[t]
	if period := p.period(t, eyes); period > 1 {
		slow = slowness{tick, max(period, slow.period)}
		p.slow[t] = slow
	} else if tick >= slow.tick+reviewTicks {
		delete(p.slow, t)
		return a
	}
	var fastest, latest float64
	moved, lag := false, slow.period+2
	if _, ownerMoves := t.object.(*avatar); ownerMoves {
		lag += tickRate / 2 // a slow rate follows the path as it is drawn, which may be that far behind
	}
	// A swerve's velocity is the mean over a period, but one that is kept may be older.
	for i := len(t.path) - 1; i > 0 && slow.period > 0; i-- {
		step, recent := t.path[i].position.Sub(t.path[i-1].position).Len(), i >= len(t.path)-lag
		fastest, latest = max(fastest, step), cmp.Or(latest, step)
		moved, a.anyAngle = moved || recent && step > 0, a.anyAngle || recent && t.path[i].rotation != t.path[i-1].rotation
	}
	if moved {
		a.distance = 3 * float64(slow.period) * (fastest + p.quantum)
	} else if latest > 0 && latest < p.quantum {
		// It crept to a stop, so the full rate may still have a velocity, which a new slow rate keeps for a period.
		a.distance = float64(slow.period) * p.quantum
	}
	return a
}

func TestSlowRatesAreExactOnceNearOrStill(t *testing.T) {
	inexact := 0
	forScripts(t, 25, anyStrategy(), func(t *rapid.T, s script) {
		s.bands, s.restless, s.things = bandChoices[2+s.salt%2], true, 12
		var ticks [][]uint64
		for _, steps := range s.ticks[:min(len(s.ticks), 20)] {
			ticks = append(ticks, steps, nil, nil)
		}
		s.ticks = slices.Concat(make([][]uint64, 20), ticks)
		for _, p := range play(t, s, variant{workers: 2}) {
			inexact += p.inexact
		}
	})
	assert.Greater(t, inexact, 100, "copies that were off by more than a quantum")
}
