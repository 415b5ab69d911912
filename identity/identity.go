package identity

import (
	"fmt"
	"reflect"

	"github.com/kagami/kagami/internal/state"
)

// A NetID names a spawned object. A server counts them up, from 1 unless it is given a range, and
// never gives one to a second object.
type NetID uint64

// An Object is a pointer to a struct that embeds [Identity].
type Object interface {
	identity() *Identity
}

// Of returns the Identity of o, even if a field of o hides its methods. It panics if o is nil.
func Of(o Object) *Identity {
	if isNil(o) {
		panic(fmt.Sprintf("kagami: identity.Of was given a nil object (%T)", o))
	}
	return o.identity()
}

func isNil(v any) bool {
	r := reflect.ValueOf(v)
	return !r.IsValid() || r.Kind() == reflect.Pointer && r.IsNil()
}

// Identity makes the struct that embeds it replicable. Its zero value is an object at the
// origin that is not yet spawned.
//
// The position, rotation, scene and team reach observers; the other settings exist on the
// server only. A setter panics on a client's copy, unless it moves an object that the
// client owns and whose Identity is tagged `sync:"client"`, or a predicted one in its step.
// One that returns an error has changed nothing.
type Identity struct {
	depth1
}

// Every object embeds Identity, so a new method of it could clash with a member of another struct
// that a game embeds, such as the Parent of a scene node. Go prefers the shallower of the two. So
// the methods that came after the first release are those of extended, which is embedded deeply.
type (
	depth1   struct{ depth2 }
	depth2   struct{ depth3 }
	depth3   struct{ depth4 }
	depth4   struct{ extended }
	extended struct{ e state.Entity }
)

func (i *Identity) identity() *Identity { return i }

// Object returns the struct that embeds i, or nil if it was never spawned.
func (i *Identity) Object() Object {
	o, _ := i.e.Self.(Object)
	return o
}

// NetID returns the id of the object's latest spawn, or 0 if there was none.
func (i *Identity) NetID() NetID { return NetID(i.e.ID) }

// IsSpawned reports whether a server, or for a copy its client, has the object now.
func (i *Identity) IsSpawned() bool { return i.e.World != nil }

// Plane returns the ground plane of the server that spawned the object, and XZ before that.
func (i *Identity) Plane() Plane { return Plane(i.e.Plane) }

// Position returns where the object is: on a client, to within the server's quantum.
func (i *Identity) Position() Vec3 { return Vec3(i.e.Position) }

// SetPosition moves the object. It refuses NaN, and anything past [MaxCoordinate].
func (i *Identity) SetPosition(p Vec3) error { return i.e.SetPosition(state.Vec3(p)) }

// Teleport is SetPosition for a jump, which clients do not interpolate.
func (i *Identity) Teleport(p Vec3) error { return i.e.Teleport(state.Vec3(p)) }

// Rotation returns the object's rotation: on a client, to within half a degree.
func (i *Identity) Rotation() Quat { return Quat(i.e.Rotation.Quat(i.e.Plane)) }

// SetRotation turns the object to q, normalised. It refuses NaN and the zero Quat.
func (i *Identity) SetRotation(q Quat) error { return i.e.SetQuat(state.Quat(q)) }

// Yaw returns the rotation about the up axis, in radians. A client's may differ from
// the server's by whole turns.
func (i *Identity) Yaw() float64 { return i.e.Rotation.Heading(i.e.Plane) }

// SetYaw makes the rotation a turn about the up axis alone, which travels in a byte or two.
func (i *Identity) SetYaw(radians float64) error { return i.e.SetYaw(radians) }

// Facing returns the unit vector that the object looks along. See [Plane].
func (i *Identity) Facing() Vec3 { return Vec3(i.e.Rotation.Facing(i.e.Plane)) }

// Scene returns the name of the object's scene, which at first is "".
func (i *Identity) Scene() string { return i.e.Scene }

// SetScene puts the object in a scene.
func (i *Identity) SetScene(scene string) { i.e.SetScene(scene) }

// A Team is a side in the game, numbered as the game likes.
type Team int32

// NoTeam is the team of an object that has none.
const NoTeam Team = 0

// Team returns the object's team.
func (i *Identity) Team() Team { return Team(i.e.Team) }

// SetTeam puts the object on a team. A connection is on the team of its player.
func (i *Identity) SetTeam(t Team) { i.e.SetTeam(int32(t)) }

// Visibility overrides interest management for one object.
type Visibility uint8

const (
	// DefaultVisibility leaves it to the interest manager.
	DefaultVisibility = Visibility(state.Default)
	// ForceHidden hides the object from all but its owner.
	ForceHidden = Visibility(state.ForceHidden)
	// ForceShown shows the object to every connection in the world.
	ForceShown = Visibility(state.ForceShown)
	// TeamOnly hides the object from connections whose player is not on its team, unless they
	// own it or it is pinned to them. For the team, the interest manager decides.
	TeamOnly = Visibility(state.TeamOnly)
	// PinnedOnly hides the object from all but its owner and the connections that it is pinned to.
	PinnedOnly = Visibility(state.PinnedOnly)
)

// Visibility returns the object's override.
func (i *Identity) Visibility() Visibility { return Visibility(i.e.Visibility) }

// SetVisibility sets the override. It panics on a value that is none of those above.
func (i *Identity) SetVisibility(v Visibility) {
	if v > PinnedOnly {
		panic(fmt.Sprintf("kagami: visibility %d is not DefaultVisibility, ForceHidden, ForceShown, TeamOnly or PinnedOnly", v))
	}
	i.e.Configure("visibility")
	i.e.Visibility = state.Visibility(v)
}

// ViewRange returns how far the object sees under interest.Distance, or 0 if that is not set.
func (i *Identity) ViewRange() float64 { return i.e.ViewRange }

// SetViewRange sets how far the object sees; 0 unsets it.
func (i *Identity) SetViewRange(r float64) error {
	return i.setRange("view range", r, func(r float64) { i.e.ViewRange = r })
}

// VisibleRange returns from how far the object is seen under interest.Distance,
// or 0 if that is not set.
func (i *Identity) VisibleRange() float64 { return i.e.VisibleRange() }

// SetVisibleRange sets from how far the object is seen; 0 unsets it.
func (i *Identity) SetVisibleRange(r float64) error {
	return i.setRange("visible range", r, i.e.SetVisibleRange)
}

func (i *Identity) setRange(name string, r float64, set func(float64)) error {
	if r >= 0 {
		i.e.Configure(name)
		set(r)
		return nil
	}
	return fmt.Errorf("kagami: %s %v: it must be a number that is not negative", name, r)
}

// IsLookout reports whether the object's team sees through it under interest.SharedVision.
func (i *Identity) IsLookout() bool { return i.e.Lookout }

// SetLookout makes the object a look-out for its team, or stops that.
func (i *Identity) SetLookout(on bool) {
	i.e.Configure("look-out flag")
	i.e.Lookout = on
}

// OutlivesOwner reports whether the object stays when its owner disconnects.
func (i *Identity) OutlivesOwner() bool { return i.e.Stays }

// SetOutlivesOwner makes the object stay, unowned, when its owner disconnects.
// Otherwise it is destroyed then.
func (i *Identity) SetOutlivesOwner(on bool) {
	i.e.Configure("outlives-owner flag")
	i.e.Stays = on
}

// FollowsOwner reports whether the object changes scene with its owner.
func (i *extended) FollowsOwner() bool { return i.e.FollowsOwner }

// SetFollowsOwner makes the object, such as a pet, go along when the server changes its owner's
// scene. Otherwise only the player does.
func (i *extended) SetFollowsOwner(on bool) {
	i.e.Configure("follows-owner flag")
	i.e.FollowsOwner = on
}

// Invalidate makes interest management read the object again in this tick. Call it after changing
// something that a key or a pure predicate depends on, other than through a setter or a synced field.
func (i *Identity) Invalidate() { i.e.Invalidate() }
