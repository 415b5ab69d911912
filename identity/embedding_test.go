package identity_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// sceneNode is a released game's own, and has every name that Identity has gained since.
type sceneNode struct {
	Parent, SetParent, Children, FollowsOwner, SetFollowsOwner, IsReplaying                 string
	LocalPosition, SetLocalPosition, LocalRotation, SetLocalRotation, LocalYaw, SetLocalYaw string
}

var releasedMethods = []string{
	"Facing", "Invalidate", "IsLookout", "IsSpawned", "NetID", "Object", "OutlivesOwner", "Plane", "Position", "Rotation",
	"Scene", "SetLookout", "SetOutlivesOwner", "SetPosition", "SetRotation", "SetScene", "SetTeam", "SetViewRange",
	"SetVisibility", "SetVisibleRange", "SetYaw", "Team", "Teleport", "ViewRange", "Visibility", "VisibleRange", "Yaw",
}

func TestAGamesEmbeddedMembersComeBeforeLaterMethods(t *testing.T) {
	type (
		sprite   struct{ sceneNode }
		body     struct{ sprite }
		actor    struct{ body }
		creature struct{ actor }
	)
	type shallow struct {
		identity.Identity
		sceneNode
	}
	type deep struct {
		identity.Identity
		creature
	}
	require.NoError(t, identity.Register[deep](message.NewSchema(), "deep"))

	// These compile only if the selectors mean the game's fields.
	s, d := &shallow{}, &deep{}
	s.Parent, d.Parent = "root", "root"
	assert.Nil(t, identity.Of(s).Parent())
	assert.Nil(t, identity.Of(d).Parent())

	for method := range reflect.TypeFor[*identity.Identity]().Methods() {
		if slices.Contains(releasedMethods, method.Name) {
			continue
		}
		_, listed := reflect.TypeFor[sceneNode]().FieldByName(method.Name)
		assert.True(t, listed, "add %s to sceneNode", method.Name)
		_, promoted := reflect.TypeOf(d).MethodByName(method.Name)
		assert.False(t, promoted, "%s hides the game's member: make it a method of extended", method.Name)
	}
}
