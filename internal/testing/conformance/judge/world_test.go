package judge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestALookIsComparedWithTheServer(t *testing.T) {
	world, walker := servertest.New(t, game.Schema, netserver.Config{}), new(game.Walker)
	client := world.Join()
	fixture.Must(t, world.AddPlayerForConnection(client.Conn, walker))
	world.Step(1)
	at, turn := []int{0, 0, 0}, []int{0, 0, 0, 1}
	look := []script.Item{
		script.Item{"status", map[string]any{"connected": true, "interrupted": false, "pending": 0, "scene": "", "player": 1, "tick": 5}}.Plain(),
		script.Item{"object", 1, map[string]any{
			"type": "walker", "owned": true, "team": 0, "scene": "", "parent": 0, "fields": map[string]any{"Health": 0, "Name": ""},
			"position": at, "drawnPosition": at, "rotation": turn, "drawnRotation": turn,
		}}.Plain(),
	}
	verdict := func(look []script.Item) error { return judge.World(world.Server, client.Conn, look, 0.01) }
	assert.NoError(t, verdict(look))
	assert.ErrorContains(t, verdict(look[:1]), "the list of objects")
	assert.ErrorContains(t, verdict(look[1:]), "status.connected")
	walker.Health.Set(1)
	assert.ErrorContains(t, verdict(look), "object 1.fields.Health is 0, not 1")
	fixture.Must(t, walker.SetPosition(identity.Vec3{Z: 0.02}))
	assert.ErrorContains(t, verdict(look), "object 1.drawnPosition[2]")
}
