package simulation

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// A write is one that an owner has made to its copy. No two have the same value.
type write struct {
	by       *peer
	thing    *thing
	frame    uint64 // the last one that the owner had by then
	value    any    // for the transform, its position
	rotation identity.Quat
	refuse   bool
	arrived  bool
}

// write leaves out the peers that could be hosts, whose writes would be the server's.
func (p *peer) write(d dice) {
	r := p.someReplica(d, true)
	if r == nil || p.hostable || p.unsureOfFrame() {
		return
	}
	if _, ok := r.object.(*avatar); !ok {
		return
	}
	w := write{by: p, thing: r.thing, frame: p.client.TickNumber(), refuse: d.oneIn(5)}
	slot := pick(d, aimField, draftField, signalField, transformSlot, transformSlot)
	if id := identity.Of(r.object); slot == transformSlot {
		// A move travels in tenths of a quantum, and has to be recognised when it arrives.
		parts := 10 / p.quantum
		coordinate := func() float64 { return float64(d.IntN(int(30*parts))-int(15*parts)) / parts }
		to := identity.Vec3{X: coordinate(), Y: coordinate(), Z: coordinate()}
		for p.writes[to].by != nil {
			to.X = coordinate()
		}
		p.must(pick(d, id.SetPosition, id.Teleport)(to))
		if _, turn := d.turn(p.plane); d.oneIn(2) {
			p.must(turn(id))
		}
		w.value, w.rotation = to, id.Rotation()
	} else {
		w.value = r.fields[slot].scribble(p.newSerial())
	}
	p.log("%v writes %v to slot %d of %v after frame %d, to be refused: %v", p, w.value, slot, r.thing, w.frame, w.refuse)
	p.writes[w.value], r.written[slot], p.focus = w, &w, r.thing
}

func (g *game) validateWrites() {
	netserver.ValidateMove(g.server, func(c *netserver.Conn, a *avatar, to netserver.Move) bool {
		return g.validate(c, a, transformSlot, to.Position, func(t *thing) {
			g.check(fixture.DegreesBetween(to.Rotation, g.writes[to.Position].rotation) < 0.05, "the move to %v has another rotation", to.Position)
			t.position, t.rotation, t.movedIn = to.Position, to.Rotation, g.server.TickNumber()
		})
	})
	validateField(g, aimField, func(a *avatar) *identity.Var[int32] { return &a.Aim })
	validateField(g, draftField, func(a *avatar) *identity.Var[string] { return &a.Draft })
	validateField(g, signalField, func(a *avatar) *identity.Var[item] { return &a.Signal })
}

func validateField[V any](g *game, slot int, field func(*avatar) *identity.Var[V]) {
	netserver.ValidateField(g.server, field, func(c *netserver.Conn, a *avatar, value V) bool {
		return g.validate(c, a, slot, value, func(t *thing) { t.setValue(slot, contents{{value: value}}) })
	})
}

// validate checks that a write could not undo anything of the server's, and applies it to the
// model unless it is refused or the validator itself overtakes it.
func (g *game) validate(c *netserver.Conn, a *avatar, slot int, value any, apply func(*thing)) bool {
	p, t, w := g.peerOf[c], g.thingOf[a], g.writes[value]
	g.log("the write of %v to %v arrives", value, t)
	g.check(w.by == p && w.thing == t && t.owner == p && p.inWorld(), "%v may not write %v to %v", p, value, t)
	g.check(w.frame >= t.correctedIn[slot], "a write after frame %d undoes the correction of tick %d", w.frame, t.correctedIn[slot])
	g.check(!w.arrived, "the write of %v arrives twice", value)
	w.arrived = true
	g.writes[value] = w
	corrections := t.corrections[slot]
	g.fireAbout(t, inValidator)
	switch {
	case t.gone() || t.corrections[slot] != corrections:
	case w.refuse:
		g.noteCorrection(t, slot)
	default:
		apply(t)
	}
	return !w.refuse
}

// ownWrite returns the write that the owner's copy of a slot must still show, if there is one.
// It is not certain if the write may have found its connection out of the world, and been set back.
func (p *peer) ownWrite(r *replica, s sight, slot int) (w *write, certain bool) {
	if slot >= slots || r.written[slot] == nil || r.written[slot].frame < s.correctedIn[slot] {
		return nil, false
	}
	return r.written[slot], r.written[slot].frame >= p.absentIn
}
