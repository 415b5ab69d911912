package state

import "github.com/kagami/kagami/internal/wire"

// serverFamily is what a server keeps of a family for replication.
type serverFamily struct {
	// reach bounds how far from the entity a descendant has been, since it last had no children.
	reach float64
	// shift takes a pose from the space that the entity had at its last Settle to its present one.
	shift        Pose
	reparented   bool // since its last Settle
	listed       bool // it is in World.Reparented
	carried      bool // an ancestor has moved it since its last CommitLocal
	localChanges changes
	stream       *Entity
}

// reparent changes a server's entity's parent, and keeps its pose in the world.
func (e *Entity) reparent(parent *Entity) {
	f := e.relate()
	old, local := f.parent, e.Pose()
	if old != nil {
		f.shift = old.Pose().Compose(f.shift, e.Plane)
		old.listFamily()
	}
	if e.setLink(parent); parent != nil {
		f.shift, local = parent.Pose().Relative(f.shift, e.Plane), parent.Pose().Relative(local, e.Plane)
		local.Position = local.Position.Clamped()
		e.storeLocal(local)
		parent.listFamily()
	}
	f.reparented, f.localChanges = true, newborn
	e.listFamily()
	e.touch(0)
}

func (e *Entity) listFamily() {
	if f := e.family(); !f.listed {
		f.listed, e.World.Reparented = true, append(e.World.Reparented, e.Handle)
	}
}

// extendReach follows a change of the local pose.
func (e *Entity) extendReach() {
	for f := e.family(); f.parent != nil; f = f.parent.family() {
		reach := f.reach + f.local.Position.length()
		if reach <= f.parent.family().reach {
			return
		}
		if f.parent.family().reach = reach; f.parent.Spins() {
			f.parent.touch(0)
		}
	}
}

// Shift returns what takes a pose from the space that the entity had at its last Settle to its
// present one.
func (e *Entity) Shift() Pose {
	if !e.Related() {
		return Pose{}
	}
	return e.family().shift
}

// SettledLocal is Local in the space that the entity had at its last Settle.
func (e *Entity) SettledLocal() Pose {
	if !e.Related() || !e.family().reparented {
		return e.Local()
	}
	return e.Shift().Relative(e.Local(), e.Plane)
}

// Settle takes an entity off World.Reparented, and reports whether it has changed its own parent.
func (e *Entity) Settle() (reparented bool) {
	if !e.Related() { // its handle was listed for an entity that is gone
		return false
	}
	f := e.family()
	reparented = f.reparented
	if f.shift, f.reparented, f.listed = (Pose{}), false, false; len(f.children) == 0 {
		f.reach = 0
	}
	return reparented
}

// ForgetFamily frees what a settled entity keeps, if it has neither a parent nor children.
// It reports whether that is so.
func (e *Entity) ForgetFamily() bool {
	if e.Parent() != nil || len(e.Children()) > 0 {
		return false
	}
	if e.Related() {
		e.extras.family, e.marks = nil, e.marks&^related
	}
	return true
}

// TakeCarried reports whether an ancestor has moved a related entity since the last call.
func (e *Entity) TakeCarried() (carried bool) {
	f := e.family()
	carried, f.carried = f.carried, false
	return carried
}

// LocalStream returns an entity that stands for a child in its parent's space. It has a transform
// and its baseline, and nothing else.
func (e *Entity) LocalStream() *Entity {
	f := e.family()
	if f.stream == nil {
		f.stream = &Entity{World: e.World, Handle: e.Handle, Plane: e.Plane, queued: true}
	}
	return f.stream
}

// CommitLocal is Commit for a child's LocalStream.
func (enc *Encoder) CommitLocal(e *Entity, tick uint64) wire.Packed {
	f, stream := e.family(), e.LocalStream()
	if s := stream.standIn(); s == nil || !s.active {
		stream.Position, stream.Rotation = f.local.Position, f.local.Rotation
	}
	stream.changed, f.localChanges, enc.Whole = stream.changed|f.localChanges, 0, false
	_, update := enc.Commit(stream, tick)
	stream.queued = true // it is on no list
	return update
}

// StandInLocal is StandIn for a child's LocalStream.
func (e *Entity) StandInLocal(drawn Pose) {
	local, stream := e.Local(), e.LocalStream()
	stream.Position, stream.Rotation = local.Position, local.Rotation
	stream.StandIn(drawn)
}
