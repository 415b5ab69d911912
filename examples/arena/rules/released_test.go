package rules_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// The types with integers, as the first release's clients of the arena have them.
type (
	releasedPlayer struct {
		identity.Identity
		Name           identity.Var[string]
		Health         identity.Var[int]
		Rapid, Respawn identity.Var[int] `sync:"owner"`
	}
	releasedBase struct {
		identity.Identity
		Score identity.Var[int]
	}
)

func TestClientWithTheReleasedSchemaPlays(t *testing.T) {
	options := named("old")
	options.Schema = message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[releasedPlayer](options.Schema, "player"),
		identity.Register[releasedBase](options.Schema, "base"),
		message.Register[game.Input](options.Schema, "input"),
	))
	m := newMatch(t)
	client, err := m.JoinWith(options)
	require.NoError(t, err)
	me := client.LocalPlayer().(*releasedPlayer)
	start := me.Position().Y
	m.steer(&player{Client: client}, game.Input{Y: 1}, second)
	assert.InDelta(t, 9, me.Position().Y-start, 0.03)
	assert.Equal(t, game.MaxHealth, me.Health.Get())
}
