package identity

import (
	"iter"
	"slices"

	"github.com/kagami/kagami/internal/state"
)

// SetParent attaches the object to another, or with nil detaches it. It stays where it is in the
// world, and from then on moves, turns, teleports and changes scene with its parent. Position and
// Rotation remain in world space. A despawn of either, or the child's own SetScene, detaches it.
//
// Both must be spawned on one server, in one scene. A cycle is refused, and so is an object with
// more than 32 ancestors. It panics on a client's copy.
func (i *extended) SetParent(parent Object) error {
	if isNil(parent) {
		return i.e.SetParent(nil)
	}
	return i.e.SetParent(&parent.identity().e)
}

// Parent returns the object that this one is attached to, or nil. On a client it is also nil
// while the client does not have the parent.
func (i *extended) Parent() Object {
	if parent := i.e.Parent(); parent != nil {
		o, _ := parent.Self.(Object)
		return o
	}
	return nil
}

// Children yields the objects that are attached to this one, in no particular order. The loop may
// attach, detach and despawn: it skips what is detached before its turn.
func (i *extended) Children() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, child := range slices.Clone(i.e.Children()) {
			if o, ok := child.Self.(Object); ok && child.Parent() == &i.e && !yield(o) {
				return
			}
		}
	}
}

// LocalPosition is Position in the parent's space. Without a parent the two are the same, as are
// all the other Local methods and their counterparts.
func (i *extended) LocalPosition() Vec3 { return Vec3(i.e.Local().Position) }

// SetLocalPosition is SetPosition in the parent's space.
func (i *extended) SetLocalPosition(p Vec3) error { return i.e.SetLocalPosition(state.Vec3(p)) }

// LocalRotation is Rotation in the parent's space.
func (i *extended) LocalRotation() Quat {
	local := i.e.Local()
	return Quat(local.Rotation.Quat(i.e.Plane))
}

// SetLocalRotation is SetRotation in the parent's space.
func (i *extended) SetLocalRotation(q Quat) error { return i.e.SetLocalQuat(state.Quat(q)) }

// LocalYaw is Yaw in the parent's space.
func (i *extended) LocalYaw() float64 {
	local := i.e.Local()
	return local.Rotation.Heading(i.e.Plane)
}

// SetLocalYaw is SetYaw in the parent's space.
func (i *extended) SetLocalYaw(radians float64) error { return i.e.SetLocalYaw(radians) }
