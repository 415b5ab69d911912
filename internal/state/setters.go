package state

import (
	"fmt"

	"github.com/kagami/kagami/internal/wire"
)

// Configure precedes a write to a setting that only a server may change.
func (e *Entity) Configure(setting string) {
	if e.World != nil && e.World.Remote {
		panic(fmt.Sprintf("kagami: the %s of a %s was set on a client: only the server sets it, so send a command", setting, e.Type.Name))
	}
	if e.IsGhost() {
		panic(e.ghostError("the " + setting).Error())
	}
	if w := e.World; w != nil && w.Linked {
		w.Reconfigured = append(w.Reconfigured, e.Handle)
	}
	e.Invalidate()
}

// SetTeam puts the entity on a team.
func (e *Entity) SetTeam(team int32) {
	if e.Configure("team"); team != e.Team {
		e.Team, e.changed = team, e.changed|changedTeam
	}
}

// SetScene puts the entity in a scene.
func (e *Entity) SetScene(scene string) {
	if e.Configure("scene"); scene != e.Scene {
		if w := e.World; w != nil && w.SceneChanging != nil {
			w.SceneChanging(e, scene)
		}
		e.Scene, e.changed = scene, e.changed|changedScene
		e.moveFamilyTo(scene)
	}
}

// SetPosition moves the entity.
func (e *Entity) SetPosition(p Vec3) error {
	if !p.Valid() {
		return positionError(p)
	}
	if e.marks&guarded != 0 {
		e.guardMove(p != e.Position)
	}
	if p != e.Position {
		e.Position = p
		e.touch(changedPosition)
		e.moved(changedPosition)
	}
	return nil
}

// Teleport moves the entity without a path between the two places.
func (e *Entity) Teleport(p Vec3) error {
	if !p.Valid() {
		return positionError(p)
	}
	if e.marks&guarded != 0 {
		e.guardMove(true)
	}
	e.Position = p
	e.touch(changedPosition | teleported)
	e.moved(changedPosition | teleported)
	return nil
}

func positionError(p Vec3) error {
	return fmt.Errorf("kagami: position %v: each coordinate must be a number within ±%g", p, MaxCoordinate)
}

// SetYaw turns the entity about the up axis.
func (e *Entity) SetYaw(yaw float64) error {
	if !validYaw(yaw) {
		return fmt.Errorf("kagami: yaw %v: it must be a number within ±%g", yaw, MaxCoordinate)
	}
	if r := &e.Rotation; e.turning(r.Tilted || yaw != r.Yaw) {
		r.Yaw, r.Tilted = yaw, false
		e.moved(changedRotation)
	}
	return nil
}

// SetQuat turns the entity freely.
func (e *Entity) SetQuat(q Quat) error {
	unit, ok := q.Unit()
	if !ok {
		return fmt.Errorf("kagami: rotation %v: a quaternion needs finite parts and a length", q)
	}
	if r := &e.Rotation; e.turning(!r.Tilted || unit != r.Tilt) {
		r.Tilt, r.Tilted = unit, true
		e.moved(changedRotation)
	}
	return nil
}

// turning precedes a write of the rotation, and returns differs.
func (e *Entity) turning(differs bool) bool {
	if e.marks&guarded != 0 {
		e.guardMove(differs)
	}
	if differs {
		e.touch(changedRotation)
	}
	return differs
}

func (e *Entity) guardMove(differs bool) {
	if e.World.stepping == e {
		return
	}
	if e.IsGhost() {
		panic(e.ghostError("the transform").Error())
	}
	if e.LocallyOwned && !e.Type.OwnerMoves {
		panic(fmt.Sprintf("kagami: a predicted %s was moved on a client outside its step", e.Type.Name))
	}
	if e.World.Remote && !e.LocallyOwned {
		panic(fmt.Sprintf("kagami: a %s was moved on a client that has no authority to: own it and tag its Identity `sync:\"client\"`, or send a command", e.Type.Name))
	}
	if differs {
		e.World.Written(e, wire.TransformSlot)
	}
}
