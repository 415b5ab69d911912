package bot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/bot"
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/examples/arena/rules"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver/servertest"
)

// Each case changes the world between the record and the frame, which to the audit is the
// same as a frame that came out wrong.
func TestAuditFindsEachKindOfDifference(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(me, enemy *game.Player) error
		want   string
	}{
		"none":        {func(_, _ *game.Player) error { return nil }, ""},
		"field":       {func(me, _ *game.Player) error { me.Health.Set(7); return nil }, "Health:7"},
		"owner field": {func(me, _ *game.Player) error { me.Rapid.Set(7); return nil }, "Rapid:7"},
		"yaw":         {func(me, _ *game.Player) error { return me.SetYaw(0.05) }, "facing"},
		"position":    {func(me, _ *game.Player) error { return me.Teleport(me.Position().Add(identity.Vec3{Y: 0.03})) }, "not at"},
		"leak":        {func(_, enemy *game.Player) error { enemy.SetVisibility(identity.ForceShown); return nil }, "should not see"},
	} {
		t.Run(name, func(t *testing.T) {
			world, audit, client := newWorld(t)
			enemy := join(t, world).Conn.Player().(*game.Player)
			world.Update = func(time.Duration) {
				audit.Record(world.Server)
				require.NoError(t, c.tamper(client.Conn.Player().(*game.Player), enemy))
			}
			report := check(world, audit, client)
			require.Equal(t, 1, report.Copies)
			if c.want == "" {
				assert.Equal(t, bot.Report{Copies: 1, Objects: 4}, report, "the player, the crown and two bases")
			} else {
				assert.Equal(t, 1, report.Wrong)
				assert.ErrorContains(t, report.First, c.want)
			}
		})
	}
}

func TestAuditFindsAMissingObject(t *testing.T) {
	world, audit, client := newWorld(t)
	shot := &game.Shot{}
	shot.SetTeam(game.Blue)
	require.NoError(t, world.Spawn(shot))
	world.Update = func(time.Duration) {
		audit.Record(world.Server)
		shot.SetVisibility(identity.ForceHidden)
	}
	assert.ErrorContains(t, check(world, audit, client).First, "lacks shot")
}

func TestAuditDoesNotCountATickWithoutARecord(t *testing.T) {
	assert.Zero(t, check(newWorld(t)))
}

func newWorld(t *testing.T) (*servertest.World, *bot.Audit, *servertest.Client) {
	world := servertest.New(t, game.Schema, rules.Config())
	rules.Start(world.Server)
	return world, &bot.Audit{}, join(t, world)
}

func join(t *testing.T, world *servertest.World) *servertest.Client {
	client, err := world.JoinWith(servertest.Options{Config: netclient.Config{Credentials: []byte("Bot")}})
	require.NoError(t, err)
	return client
}

func check(world *servertest.World, audit *bot.Audit, client *servertest.Client) bot.Report {
	world.Step(1)
	audit.Check(client.Client)
	return audit.Report()
}
