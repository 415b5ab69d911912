package state

import (
	"fmt"
	"slices"
)

// A ghost is a server's read-only copy of an object that another zone runs. To the server's
// clients it is an object like any other, with a baseline of its own.

// IsGhost reports whether the entity is a spawned ghost.
func (e *Entity) IsGhost() bool { return e.marks&ghost != 0 }

// MakeGhost follows Attach.
func (e *Entity) MakeGhost() {
	e.marks |= ghost | guarded
	for _, f := range e.Type.Held {
		e.Field(f).slot().guarded = true
	}
}

func (e *Entity) ghostError(what string) error {
	return fmt.Errorf("kagami: %s of %s %d was written, but that is a ghost: another zone runs it, so send it a call", what, e.Type.Name, e.ID)
}

// Mirror runs write, in which a ghost may be written.
func (e *Entity) Mirror(write func()) {
	defer func(was marks) { e.marks |= was }(e.marks & ghost)
	e.marks &^= ghost
	write()
}

// PlaceGhost is Place that may be a teleport.
func (e *Entity) PlaceGhost(local Pose, teleport bool) {
	if e.Place(local); !teleport {
		return
	}
	if e.touch(changedPosition | teleported); !e.Related() {
		return
	}
	if parent := e.Parent(); parent != nil && !parent.Teleporting() {
		e.family().localChanges |= teleported
	}
	e.carry(teleported, 0)
}

// MoveGhost is Place for a ghost that is not related, and has not turned.
func (e *Entity) MoveGhost(p Vec3) {
	if p != e.Position {
		e.Position = p
		e.touch(changedPosition)
	}
}

// dropGhostChildren precedes a change of scene, which is not this zone's to make for them.
func (e *Entity) dropGhostChildren() {
	for _, child := range slices.Backward(e.Children()) {
		if child.IsGhost() {
			child.reparent(nil)
		}
	}
}

// Double returns an unspawned object with copies of a spawned entity's settings and synced fields.
func (e *Entity) Double() (object any, double *Entity) {
	object, double = e.Type.New()
	double.Team, double.Scene, double.Visibility, double.ViewRange = e.Team, e.Scene, e.Visibility, e.ViewRange
	double.Lookout, double.Stays, double.FollowsOwner = e.Lookout, e.Stays, e.FollowsOwner
	double.visibleRange, double.marks, double.Type = e.visibleRange, e.marks&visibleRange, e.Type
	for _, f := range e.Type.Fields {
		double.Field(f).assign(f, e.Field(f))
	}
	return object, double
}

// Approach gives a ghost the team, the scene and the synced fields of an unspawned entity of its type.
func (e *Entity) Approach(next *Entity) {
	next.Type = e.Type
	e.Mirror(func() {
		if e.SetTeam(next.Team); e.Scene != next.Scene {
			e.LeaveFamily()
			e.SetScene(next.Scene)
		}
		for _, f := range e.Type.Fields {
			e.Field(f).assign(f, next.Field(f))
		}
	})
}

// Succeed attaches an unspawned entity in the place of old, which it detaches. The two agree, as
// after Double or Approach. It takes over old's pose, its family and all that was sent of it, so
// observers notice nothing. On an error nothing has changed.
func (e *Entity) Succeed(old *Entity, self any) error {
	w := old.World
	if err := e.join(w, old.Type, self, old.ID, old.Handle); err != nil {
		return err
	}
	for _, f := range e.Type.Fields {
		e.Field(f).inherit(f, old.Field(f))
	}
	e.Position, e.Rotation, e.trail, e.Baseline = old.Position, old.Rotation, old.trail, old.Baseline
	e.dirty, e.changed, e.queued = ^uint32(0), old.changed, old.queued
	if old.Related() {
		f := old.family()
		e.extra().family, e.marks, old.marks = f, e.marks|related, old.marks&^related
		if f.parent != nil {
			f.parent.family().children[f.at] = e
		}
		for _, child := range f.children {
			child.family().parent = e
		}
	}
	old.Detach()
	e.Invalidate()
	return nil
}
