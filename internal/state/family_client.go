package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// clientFamily is what a client keeps of a family.
type clientFamily struct {
	spin *wire.Motion // stands in for the baseline's rotation
	// orphaned says that the baseline is in the space of a parent that the entity has lost. It
	// stays where it is until its next Link.
	orphaned bool
}

// Link says that a client's baseline is in the space of parent, or with nil in the world. The local
// pose keeps its numbers, so a Follow or a Rebase has to come next.
func (e *Entity) Link(parent *Entity) {
	if parent == nil && !e.Related() {
		return
	}
	f, local := e.relate(), e.Local()
	if f.orphaned {
		local = f.local
	}
	// One of the parent's ancestors may be e, if the record that ends that has yet to be applied.
	for above, depth := parent, 0; above != nil && depth <= MaxDepth; above, depth = above.Parent(), depth+1 {
		if above.Parent() == e {
			above.Orphan()
		}
	}
	e.setLink(parent)
	f.orphaned = false
	e.Place(local)
}

// Orphan says that a client's baseline is in the space of a parent that the client lacks.
func (e *Entity) Orphan() {
	e.setLink(nil)
	e.family().orphaned = true
}

// applySpin reports whether a record has changed the spin of a client's entity.
func (e *Entity) applySpin(r *wire.Relation) bool {
	if r == nil || r.Spin == nil && (!r.EndsSpin || e.Spin() == nil) {
		return false
	}
	e.relate().spin = r.Spin
	return true
}

// Spin returns that of a client's entity, or nil. What it points to never changes.
func (e *Entity) Spin() *wire.Motion {
	if !e.Related() {
		return nil
	}
	return e.family().spin
}

// Moving reports whether a client's entity moves or turns without a word from the server.
func (e *Entity) Moving() bool {
	return e.Motion.Moving() || e.Spin() != nil && e.Spin().Moving()
}

// Rebase takes the local pose of an entity that the client moves from its old space to its new one.
func (e *Entity) Rebase(r *wire.Rebase) {
	shift := Pose{Vec3{r.Position[0], r.Position[1], r.Position[2]}, Rotation{Yaw: r.Rotation[0]}}
	if r.Quaternion {
		shift.Rotation = Rotation{Tilted: true, Tilt: Quat{r.Rotation[0], r.Rotation[1], r.Rotation[2], r.Rotation[3]}}
	}
	local := shift.Compose(e.Local(), e.Plane)
	local.Position = local.Position.Clamped()
	e.Place(local)
}

// RebaseOf returns a shift as it travels.
func RebaseOf(shift Pose, sequence uint64) *wire.Rebase {
	r := &wire.Rebase{Sequence: sequence, Position: shift.Position.array(), Quaternion: shift.Rotation.Tilted}
	if r.Rotation[0] = math.Remainder(shift.Rotation.Yaw, 2*math.Pi); r.Quaternion {
		q := shift.Rotation.Tilt
		r.Rotation = [4]float64{q.X, q.Y, q.Z, q.W}
	}
	return r
}

// BaselinePose returns the local pose that the server has given a client's entity at tick.
func (e *Entity) BaselinePose(tick uint32, quantum float64) Pose {
	local := Pose{PositionAt(&e.Motion, tick, quantum), RotationOf(e.Turn)}
	if spin := e.Spin(); spin != nil {
		local.Rotation = SpinAt(spin, tick, e.Plane)
	}
	return local
}

// followRelated is Follow for a related entity.
func (e *Entity) followRelated(tick uint32, quantum float64) {
	if !e.family().orphaned {
		e.Place(e.BaselinePose(tick, quantum))
	}
}
