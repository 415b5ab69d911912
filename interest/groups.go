package interest

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/kagami/kagami/identity"
)

// Scene sees what is in the viewer's own scene.
func Scene() Manager { return scene{} }

type scene struct{}

func (scene) Sees(viewer, object *identity.Identity) bool { return viewer.Scene() == object.Scene() }
func (scene) Traits() Traits                              { return builtin }
func (scene) String() string                              { return "Scene" }

func (scene) Slack(*identity.Identity) float64 { return math.Inf(1) }

func (scene) AppendKeys(keys []Key, o *identity.Identity) []Key {
	return append(keys, Key{Name: o.Scene()})
}

func (s scene) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	return s.AppendKeys(keys, viewer), true
}

// Team sees the objects of the viewer's own team, and those with no team.
func Team() Manager { return team{} }

type team struct{}

func (team) Sees(viewer, object *identity.Identity) bool {
	return object.Team() == identity.NoTeam || object.Team() == viewer.Team()
}

func (team) Traits() Traits { return builtin }
func (team) String() string { return "Team" }

func (team) Slack(*identity.Identity) float64 { return math.Inf(1) }

func (team) AppendKeys(keys []Key, o *identity.Identity) []Key {
	return append(keys, Key{X: int64(o.Team())})
}

func (t team) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	return append(t.AppendKeys(keys, viewer), Key{X: int64(identity.NoTeam)}), true
}

// Groups sees the objects whose key, given by the game (a match, a room, a party), is among
// the viewer's. key returns the zero Key for an object that is in no group. watched appends
// a viewer's keys; if it is nil, a viewer watches its own group.
//
// Both are asked again when their object changes. If they read anything but synced fields
// and the Identity, call Invalidate on the object when that changes.
func Groups(key func(o *identity.Identity) Key, watched func(keys []Key, viewer *identity.Identity) []Key) Manager {
	g := &groups{key: key, watched: watched}
	g.scratch.New = func() any { return new([]Key) }
	if watched == nil {
		g.watched = g.AppendKeys
	}
	return g
}

type groups struct {
	key     func(*identity.Identity) Key
	watched func([]Key, *identity.Identity) []Key
	scratch sync.Pool // of *[]Key; several servers may share the manager
}

func (g *groups) Sees(viewer, object *identity.Identity) bool {
	key := g.key(object)
	if key == (Key{}) {
		return false
	}
	watched := g.scratch.Get().(*[]Key)
	defer g.scratch.Put(watched)
	*watched, _ = g.AppendWatched((*watched)[:0], viewer)
	return slices.Contains(*watched, key)
}

func (g *groups) Traits() Traits { return Traits{Pure: true, Exact: true} }
func (g *groups) String() string { return "Groups" }

func (g *groups) Validate() error {
	if g.key == nil {
		return errors.New("interest.Groups: the key function is nil")
	}
	return nil
}

func (g *groups) AppendKeys(keys []Key, o *identity.Identity) []Key {
	if key := g.key(o); key != (Key{}) {
		return append(keys, key)
	}
	return keys
}

func (g *groups) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	return append(keys, g.watched(keys[len(keys):], viewer)...), true
}
