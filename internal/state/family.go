package state

import (
	"errors"
	"fmt"
	"math"
)

// MaxDepth is the most ancestors that an entity can have.
const MaxDepth = 32

// A family is an entity's place among parents and children. A child's local pose is what counts,
// and its Position and Rotation are derived whenever it or an ancestor moves.
type family struct {
	parent   *Entity
	children []*Entity
	at       int  // among the parent's children
	local    Pose // while it has a parent

	serverFamily
	clientFamily
}

// family returns that of an entity that is marked as related.
func (e *Entity) family() *family { return e.extras.family }

func (e *Entity) relate() *family {
	if e.marks&related == 0 {
		e.extra().family, e.marks = new(family), e.marks|related
	}
	return e.family()
}

// Related reports whether the entity has a parent or children, or had one a moment ago.
func (e *Entity) Related() bool { return e.marks&related != 0 }

// Parent returns the entity's parent, or nil.
func (e *Entity) Parent() *Entity {
	if !e.Related() {
		return nil
	}
	return e.family().parent
}

// Children returns the entity's children, in a list that the next change reuses.
func (e *Entity) Children() []*Entity {
	if !e.Related() {
		return nil
	}
	return e.family().children
}

// Pose returns the position and the rotation, in the world.
func (e *Entity) Pose() Pose { return Pose{e.Position, e.Rotation} }

// Local returns the pose in the parent's space, or without a parent in the world.
func (e *Entity) Local() Pose {
	if e.Parent() == nil {
		return e.Pose()
	}
	return e.family().local
}

// InWorld returns where the entity would be with another local pose.
func (e *Entity) InWorld(local Pose) Pose {
	if parent := e.Parent(); parent != nil {
		local = parent.Pose().Compose(local, e.Plane)
	}
	local.Position = local.Position.Clamped()
	return local
}

// SetParent attaches a server's entity where it is, or with nil detaches it there.
func (e *Entity) SetParent(parent *Entity) error {
	if e.World != nil && e.World.Remote || e.IsGhost() {
		e.Configure("parent")
	}
	if parent == e.Parent() {
		return nil
	}
	if parent != nil {
		if err := e.checkParent(parent); err != nil {
			return fmt.Errorf("kagami: SetParent: %w", err)
		}
	}
	e.reparent(parent)
	return nil
}

func (e *Entity) checkParent(parent *Entity) error {
	switch {
	case e.World == nil || parent.World == nil:
		return errors.New("spawn both objects first")
	case e.World != parent.World:
		return errors.New("the two objects are not on the same server")
	case e.Scene != parent.Scene:
		return fmt.Errorf("the %s is in the scene %q, and the %s in %q", e.Type.Name, e.Scene, parent.Type.Name, parent.Scene)
	}
	depth := e.height()
	for above := parent; above != nil; above = above.Parent() {
		if depth++; above == e {
			return fmt.Errorf("%s %d cannot be attached to itself or to one of its descendants", e.Type.Name, e.ID)
		}
	}
	if depth > MaxDepth {
		return fmt.Errorf("an object would have %d ancestors, and may have %d", depth, MaxDepth)
	}
	return nil
}

// height returns how many generations are below the entity.
func (e *Entity) height() (height int) {
	for _, child := range e.Children() {
		height = max(height, 1+child.height())
	}
	return height
}

// setLink changes the relation alone.
func (e *Entity) setLink(parent *Entity) {
	f := e.relate()
	if f.parent != nil {
		above := f.parent.family()
		last := len(above.children) - 1
		above.children[last].family().at = f.at
		above.children[f.at], above.children[last] = above.children[last], nil
		above.children = above.children[:last]
	}
	if f.parent = parent; parent != nil {
		above := parent.relate()
		f.at, above.children = len(above.children), append(above.children, e)
	}
}

// LeaveFamily detaches the entity and its children, which all stay where they are.
func (e *Entity) LeaveFamily() {
	if !e.Related() {
		return
	}
	detach := func(child *Entity) { child.reparent(nil) }
	if e.World == nil || e.World.Remote {
		detach = (*Entity).Orphan
	}
	f := e.family()
	for len(f.children) > 0 {
		detach(f.children[len(f.children)-1])
	}
	if f.parent != nil {
		detach(e)
	}
}

// SetLocalPosition is SetPosition in the parent's space.
func (e *Entity) SetLocalPosition(p Vec3) error {
	if e.Parent() == nil || !p.Valid() {
		return e.SetPosition(p)
	}
	e.setLocal(Pose{p, e.family().local.Rotation})
	return nil
}

// SetLocalYaw is SetYaw in the parent's space.
func (e *Entity) SetLocalYaw(yaw float64) error {
	if e.Parent() == nil || !validYaw(yaw) {
		return e.SetYaw(yaw)
	}
	e.setLocal(Pose{e.family().local.Position, Rotation{Yaw: yaw}})
	return nil
}

// SetLocalQuat is SetQuat in the parent's space.
func (e *Entity) SetLocalQuat(q Quat) error {
	unit, ok := q.Unit()
	if e.Parent() == nil || !ok {
		return e.SetQuat(q)
	}
	e.setLocal(Pose{e.family().local.Position, Rotation{Tilted: true, Tilt: unit}})
	return nil
}

func (e *Entity) setLocal(local Pose) {
	differs := local.changesFrom(&e.family().local) != 0
	if e.marks&guarded != 0 {
		e.guardMove(differs)
	}
	if differs {
		e.Place(local)
	}
}

func (p *Pose) changesFrom(was *Pose) (c changes) {
	if p.Position != was.Position {
		c = changedPosition
	}
	a, b := &p.Rotation, &was.Rotation
	if a.Tilted != b.Tilted || a.Tilted && a.Tilt != b.Tilt || !a.Tilted && a.Yaw != b.Yaw {
		c |= changedRotation
	}
	return c
}

// Place sets the local pose exactly, and carries the descendants along. It checks no authority,
// and does not count as a write.
func (e *Entity) Place(local Pose) {
	if e.Parent() != nil {
		e.storeLocal(local)
		e.touch(0) // the pose in the world may round to what it was
	}
	if e.storeWorld(e.InWorld(local), 0); e.Related() {
		e.carry(0, 0)
	}
}

func (e *Entity) storeLocal(local Pose) {
	f := e.family()
	f.localChanges |= local.changesFrom(&f.local)
	if f.local = local; e.World != nil && !e.World.Remote {
		e.extendReach()
	}
}

// storeWorld reports whether it has changed anything.
func (e *Entity) storeWorld(to Pose, jump changes) bool {
	was := e.Pose()
	c := to.changesFrom(&was) | jump
	if c != 0 {
		e.Position, e.Rotation = to.Position, to.Rotation
		e.touch(c)
	}
	return c != 0
}

// moved follows a write to the Position or the Rotation.
func (e *Entity) moved(c changes) {
	if e.marks&related != 0 {
		e.moveFamily(c)
	}
}

// moveFamily leaves the part of the local pose that was not written exactly as it is.
func (e *Entity) moveFamily(c changes) {
	if f := e.family(); f.parent != nil {
		local, to := f.local, f.parent.Pose().Relative(e.Pose(), e.Plane)
		if c&changedPosition != 0 {
			local.Position = to.Position.Clamped()
		}
		if c&changedRotation != 0 {
			local.Rotation = to.Rotation
		}
		f.localChanges |= c & teleported
		e.storeLocal(local)
	}
	if e.World == nil || e.World.Remote { // a client's own children are not its to teleport
		c = 0
	}
	e.carry(c&teleported, 0)
}

// carry derives the descendants' poses. The depth is checked for a client, whose server may lie.
func (e *Entity) carry(jump changes, depth int) {
	children := e.family().children
	if len(children) == 0 || depth >= MaxDepth {
		return
	}
	pose := e.Pose()
	q := pose.Rotation.Quat(e.Plane)
	for _, child := range children {
		f := child.family()
		to := pose.compose(q, &f.local, e.Plane)
		if to.Position = to.Position.Clamped(); child.storeWorld(to, jump) {
			f.carried = true
			child.carry(jump, depth+1)
		}
	}
}

// moveFamilyTo follows an entity to another scene. Its parent stays behind.
func (e *Entity) moveFamilyTo(scene string) {
	if parent := e.Parent(); parent != nil && parent.Scene != scene {
		e.reparent(nil)
	}
	e.dropGhostChildren()
	for _, child := range e.Children() {
		child.SetScene(scene)
	}
}

func (v Vec3) length() float64 { return math.Sqrt(v.square()) }
