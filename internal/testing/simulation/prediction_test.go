package simulation

import (
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// exactTicks is the most that may lie between two exact states.
const exactTicks = tickRate / 10

// A stick is a runner's input. Its serial is 0 only if the server steps without one.
type stick struct {
	Serial   int32
	X, Z     float32
	Teleport bool
}

// after returns where in takes a runner, and its Trail, which tells which inputs have run and in what order.
func (in stick) after(from identity.Vec3, trail int32) (identity.Vec3, int32) {
	to := from.Add(identity.Vec3{X: float64(in.X), Z: float64(in.Z)})
	if max(math.Abs(to.X), math.Abs(to.Z)) > identity.MaxCoordinate {
		to = from
	}
	return to, 1_000_003*(trail^in.Serial) + 7919
}

// run is the step of both sides. moved runs between its two writes.
func (r *runner) run(in stick, moved func(trail int32)) {
	if in.Serial == 0 {
		return
	}
	to, trail := in.after(r.LocalPosition(), r.Trail.Get())
	if in.Teleport && r.Parent() == nil {
		_ = r.Teleport(to)
	} else {
		_ = r.SetLocalPosition(to) // a parent may put that out of the world
	}
	moved(trail)
	r.Trail.Set(trail)
}

// prediction is the model of a peer's inputs.
type prediction struct {
	predicts bool
	steering dice
	streams  map[*thing]*stream
}

// A stream is the inputs that one peer has made for one thing.
type stream struct {
	inputs    []sample // those after the last that the client knows to have run
	lastRun   int32
	skippedIn uint64 // the last tick, that the client has had, in which an input ran out of turn
	// The server's steps in the tick steppedIn.
	steps     int
	steppedIn uint64
}

type sample struct {
	stick
	ranIn     uint64
	afterSkip bool
	dropped   bool // from the client's prediction, so it must never run
}

func (p *peer) streamOf(t *thing) *stream {
	if p.streams[t] == nil {
		p.streams[t] = &stream{}
	}
	return p.streams[t]
}

func (p *peer) startPredicting(d dice) {
	p.predicts, p.steering, p.streams = true, newDice(p.salt, d.Uint64()), map[*thing]*stream{}
	netclient.Predict(p.client, func(r *runner, in stick, _ time.Duration) { r.run(in, func(int32) {}) }, p.sample)
	netclient.OnCorrection(p.client, func(r *runner, c netclient.Correction) {
		if p.abroad {
			return
		}
		t := p.replicaOf(r).thing
		p.check(c.Cause != netclient.Mispredicted || t.meddled || t.rode, "%v has mispredicted %v", p, t)
		p.count.corrections++
	})
}

func (p *peer) sample(r *runner) stick {
	if p.abroad {
		return stick{}
	}
	d, s := p.steering, p.streamOf(p.replicaOf(r).thing)
	p.lastInput++
	in := stick{p.lastInput, pick[float32](d, 0, 0.1, -0.1, 1.25, -1.25), pick[float32](d, 0, 0, 0.003, -0.3), d.oneIn(30)}
	s.inputs = append(s.inputs, sample{stick: in})
	return in
}

// stepRunner holds the server to the owner's own inputs, in their order and once each.
func (g *game) stepRunner(r *runner, in stick, _ time.Duration) {
	g.placeGhosts()
	t, tick := g.thingOf[r], g.server.TickNumber()
	g.check(!t.gone() && t.owner != nil && t.owner.predicts, "%v is stepped, and nobody predicts it", t)
	s := t.owner.streamOf(t)
	if s.steppedIn != tick {
		s.steppedIn, s.steps = tick, 0
	}
	s.steps++
	if g.check(s.steps <= 2, "%v is stepped three times in a tick", t); in.Serial == 0 {
		return
	}
	g.t.Logf("  %v runs %+v", t, in)
	i := slices.IndexFunc(s.inputs, func(made sample) bool { return made.stick == in })
	g.check(i >= 0 && in.Serial > s.lastRun && !s.inputs[i].dropped, "%v runs an input out of turn, or one that its owner does not predict", t)
	s.inputs[i].ranIn, s.inputs[i].afterSkip, s.lastRun = tick, i > 0 && s.inputs[i-1].ranIn == 0, in.Serial
	g.count.inputs++
	before := g.logged
	r.run(in, func(trail int32) {
		if t.position, _ = in.after(t.position, 0); t.parent != nil {
			t.position = r.Position()
		}
		g.carry(t)
		t.setValue(trailField, contents{{value: trail}})
	})
	t.meddled = t.meddled || g.logged != before
}

func (g *game) predictRunners() {
	if !g.plain {
		netserver.Predict(g.server, g.stepRunner)
	}
}

func (p *peer) steers(s sight) bool {
	_, ok := s.thing.object.(*runner)
	return ok && p.predicts && s.owned()
}

// predicted returns s as its owner must have it: the server's state in v, and then the inputs that
// had yet to run. The oldest of those may be left out, if the server has skipped them.
func (p *peer) predicted(v *view, s sight, r *replica) sight {
	if !p.steers(s) {
		return s
	}
	stream, ahead, got := p.streamOf(s.thing), *s.state, r.object.(*runner).Trail.Get()
	stream.forgetThrough(v.tick)
	ahead.values = slices.Clone(s.values)
	ahead.values[trailField], ahead.unknown[transformSlot] = contents{{value: got}}, true
	if v.tick < stream.skippedIn+exactTicks || v.away || v.catchesUp || s.unknown[transformSlot] || s.thing.meddled {
		return sight{&ahead, s.thing, s.access} // the exact state is yet to come: an absence has none
	}
	for skipped := 0; skipped <= len(stream.inputs); skipped++ {
		position, trail := s.position, s.values[trailField][0].value.(int32)
		for _, in := range stream.inputs[skipped:] {
			position, trail = in.after(position, trail)
		}
		if trail != got {
			continue
		}
		for i := range skipped {
			p.check(stream.inputs[i].ranIn == 0, "%v leaves an input of %v out of its prediction, which the server has run", p, s.thing)
			stream.inputs[i].dropped = true
		}
		ahead.position, ahead.unknown[transformSlot] = position, s.parent != nil
		return sight{&ahead, s.thing, s.access}
	}
	p.check(false, "after frame %d, %v has %v with the trail %d, which does not follow from %v by %+v", v.tick, p, s.thing, got, s.values[trailField], stream.inputs)
	return s
}

func (s *stream) forgetThrough(tick uint64) {
	known := 0
	for i, in := range s.inputs {
		if in.ranIn != 0 && in.ranIn <= tick {
			if known = i + 1; in.afterSkip {
				s.skippedIn = in.ranIn
			}
		}
	}
	s.inputs = s.inputs[known:]
}

// awaitInputs plays until the calls that wait behind inputs have run, which is within a second.
func (g *game) awaitInputs() {
	for _, p := range g.peers {
		if p.predicts && p.client.IsConnected() {
			p.sendNote()
		}
	}
	waits := func(p *peer) bool {
		return p.predicts && (p.open() && (p.left || len(p.inputs) > 0) || !p.open() && !p.ended)
	}
	for ticks := 0; slices.ContainsFunc(g.peers, waits); ticks++ {
		g.check(ticks <= 2*tickRate, "the calls of %v never run", filter(g.peers, waits))
		if slices.ContainsFunc(g.peers, func(p *peer) bool { return (p.left || p.ended) && p.open() && p.conn.IsInterrupted() }) {
			g.wait = resumeWindow // the server has only now found that its link is dead
		}
		g.playTick(nil)
	}
}
