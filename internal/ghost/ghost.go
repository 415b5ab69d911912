package ghost

import (
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A ghost is what a Border keeps beside the server's object.
type ghost struct {
	entity *state.Entity // nil once it is removed or promoted
	source *source       // nil while it is unclaimed
	// In the source's ticks and quanta:
	base       state.Baseline
	attachment *wire.Attachment // nil if it has no parent and no spin

	active   bool // it is in Border.active
	stirred  bool // the source has changed its transform since it was last placed
	teleport bool
	ending   bool // it is to go in this tick, unless it is claimed or promoted first

	departure  byte
	id, owner  uint64
	bound      *boundType
	releasedAt uint64
	// passedBy said at passedAt that it has taken over the object, out of this zone's range.
	passedBy *source
	passedAt uint64
}

func (b *Border) stir(g *ghost) {
	if g.stirred = true; !g.active {
		g.active, b.active = true, append(b.active, g)
	}
}

// claim makes a ghost follow a source that has just spawned it.
func (b *Border) claim(g *ghost, src *source, bound *boundType) {
	if g.source != src {
		b.unfollow(g)
	}
	delete(src.unfollowed, g.id)
	delete(b.calls.departed, g.id)
	g.source, g.bound, g.attachment, g.ending, g.passedBy = src, bound, nil, false, nil
}

// unfollow takes a ghost from a source that still holds it.
func (b *Border) unfollow(g *ghost) {
	if g.source != nil && !g.ending {
		g.source.unfollowed[g.id] = b.now()
	}
	g.source = nil
}

// release makes a ghost stand still, and wait for its next zone.
func (b *Border) release(g *ghost) {
	g.source, g.releasedAt = nil, b.now()
	if b.stir(g); g.passedBy != nil && !b.passed(stallTime, g.passedAt) {
		b.passOver(g.passedBy, g.id)
	}
}

// passOver takes a source's word that it has taken over an object, and will not be sending it.
func (b *Border) passOver(src *source, id uint64) {
	switch g := b.ghosts[id]; {
	case g == nil:
	case g.source == nil:
		b.end(g, wire.LeftView)
		b.depart(id, src.zone)
	default: // the word of its last zone has yet to come
		g.passedBy, g.passedAt = src, b.now()
	}
}

func (b *Border) end(g *ghost, departure byte) {
	if !g.ending {
		g.ending, g.departure, b.ending = true, departure, append(b.ending, g)
	}
}

// removeEnded spares, for a while, the ghost of a carrier whose riders have yet to follow it.
func (b *Border) removeEnded() {
	b.ending = slices.DeleteFunc(b.ending, func(g *ghost) bool {
		switch {
		case !g.ending || g.entity == nil:
		case g.source == nil && g.departure != wire.Destroyed && !b.passed(claimTime, g.releasedAt) && carriesRider(g.entity):
			return false
		default:
			b.server.Host.Remove(g.entity.Handle, g.departure)
			b.forget(g)
		}
		return true
	})
}

func carriesRider(e *state.Entity) bool {
	return slices.ContainsFunc(e.Children(), func(child *state.Entity) bool { return !child.IsGhost() || carriesRider(child) })
}

func (b *Border) forget(g *ghost) {
	delete(b.ghosts, g.id)
	g.entity = nil
}

// Await follows the table's Retire. owner is the netId of the player of the object's last owner, or 0.
func (b *Border) Await(h int32, owner uint64) {
	e := b.server.Objects.Entities[h]
	g, area := &ghost{id: e.ID, entity: e, owner: owner}, b.self().area(b.config.Range)
	b.ghosts[g.id] = g
	if b.release(g); len(b.sources) > 0 && area.Holds(e, true) {
		return
	}
	b.end(g, wire.Unspawned) // no link will claim it
	x, y := e.Plane.Ground(e.Position)
	if i := slices.IndexFunc(b.config.Zones, func(z Zone) bool { return z.contains(e.Scene, x, y) }); i >= 0 {
		b.depart(g.id, &b.config.Zones[i])
	}
}

// Promote precedes the table's Promote.
func (b *Border) Promote(h int32) {
	g := b.ghostAt(h)
	b.unfollow(g)
	b.forget(g)
}

// moveGhosts brings each ghost to where its source's clock has it.
func (b *Border) moveGhosts() {
	kept, detached := b.active[:0], b.detached[:0]
	for i, g := range b.active {
		prefetchGhosts(b.active[i:])
		switch {
		case g.entity == nil || g.ending:
			g.active = false
		case g.source == nil:
			if b.passed(claimTime, g.releasedAt) {
				b.end(g, wire.LeftView)
			}
		default:
			b.place(g, g.source.clock.shown)
			g.active = g.base.Motion.Moving() || g.attachment != nil
			if g.attachment != nil && g.attachment.Parent != 0 && g.entity.Parent() == nil {
				detached = append(detached, g)
			}
		}
		if g.active {
			kept = append(kept, g)
		}
	}
	clear(b.active[len(kept):])
	for _, g := range detached { // its new parent may have been its child until just now
		b.place(g, g.source.clock.shown)
	}
	clear(detached)
	b.active, b.detached = kept, detached
}

// place puts a ghost where it is at a tick of its source.
func (b *Border) place(g *ghost, tick uint64) {
	e, src := g.entity, g.source
	if src.schema == nil { // its next stream has yet to arrive whole
		return
	}
	if !g.stirred && g.attachment == nil && !e.Related() {
		e.MoveGhost(positionAt(&g.base.Motion, tick, src.schema.quantum))
		return
	}
	base, a, attached := g.base, g.attachment, b.attach(g)
	if attached {
		base = state.Baseline{Motion: a.Local, Turn: a.LocalTurn}
	}
	pose := state.Pose{Position: positionAt(&base.Motion, tick, src.schema.quantum), Rotation: state.RotationOf(base.Turn)}
	if a != nil && a.Spins && attached == (a.Parent != 0) {
		pose.Rotation = state.SpinAt(&a.Spin, uint32(tick), e.Plane)
	}
	e.PlaceGhost(pose, g.teleport)
	g.stirred, g.teleport = false, false
}

// attach gives a ghost the parent that its source names, if this server has that, and reports whether it has one.
func (b *Border) attach(g *ghost) bool {
	var parent *state.Entity
	if g.attachment != nil {
		if h, spawned := b.server.Objects.ByID(g.attachment.Parent); spawned {
			parent = b.server.Objects.Entities[h]
		}
	}
	if e := g.entity; e.Parent() != parent {
		e.Mirror(func() {
			if e.SetParent(parent) != nil { // two zones disagree for a moment, as about which is the child
				_ = e.SetParent(nil)
			}
		})
	}
	return g.entity.Parent() != nil
}

// positionAt does not round to a quantum, as a client does. That would turn a straight line
// into steps, which cost corrections when they are encoded again for this server's clients.
func positionAt(m *wire.Motion, tick uint64, quantum float64) state.Vec3 {
	axis := func(i int) float64 {
		return (float64(m.Q[i]) + float64(m.V[i])*float64(int32(uint32(tick)-m.Since[i]))/256) * quantum
	}
	return state.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}.Clamped()
}
