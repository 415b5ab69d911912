package audit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/audit"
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
		tamper func(me, mate *game.Player) error
		want   string
	}{
		"none":        {func(_, _ *game.Player) error { return nil }, ""},
		"field":       {func(me, _ *game.Player) error { me.Health.Set(7); return nil }, "Health:7"},
		"owner field": {func(me, _ *game.Player) error { me.Respawn.Set(7); return nil }, "Respawn:7"},
		"yaw":         {func(_, mate *game.Player) error { return mate.SetYaw(0.05) }, "facing"},
		"position":    {func(_, mate *game.Player) error { return mate.Teleport(mate.Position().Add(identity.Vec3{Y: 0.03})) }, "not at"},
		"missing":     {func(_, mate *game.Player) error { mate.SetVisibility(identity.ForceHidden); return nil }, "lacks player"},
	} {
		t.Run(name, func(t *testing.T) {
			world, auditor, client := newWorld(t)
			join(t, world)
			mate := join(t, world).Conn.Player().(*game.Player)
			world.Update = func(time.Duration) {
				auditor.Record(world.Server)
				require.NoError(t, c.tamper(client.Conn.Player().(*game.Player), mate))
			}
			report := check(world, auditor, client)
			require.Equal(t, 1, report.Copies)
			if c.want == "" {
				assert.Equal(t, audit.Report{Copies: 1, Objects: 5}, report, "two players, the crown and two bases")
			} else {
				assert.Equal(t, 1, report.Wrong)
				assert.ErrorContains(t, report.First, c.want)
			}
		})
	}
}

func TestAuditFindsALeak(t *testing.T) {
	world, auditor, client := newWorld(t)
	enemy := join(t, world).Conn.Player().(*game.Player)
	world.Update = func(time.Duration) {
		auditor.Record(world.Server)
		enemy.SetVisibility(identity.ForceShown)
	}
	assert.ErrorContains(t, check(world, auditor, client).First, "should not see")
}

func TestAuditFindsAMisprediction(t *testing.T) {
	world, auditor, client := newWorld(t)
	auditor.Watch(client.Client)
	slower := func(p *game.Player, in game.Input, dt time.Duration) { game.Step(p, in, dt/2) }
	netclient.Predict(client.Client, slower, func(*game.Player) game.Input { return game.Input{Y: 1} })
	world.Step(20)
	assert.ErrorContains(t, auditor.Report().First, "mispredicted itself")
}

func TestACrowdIsComparedInSomeTicksOnly(t *testing.T) {
	world, auditor, client := newWorld(t)
	for range 40 {
		join(t, world)
	}
	world.Update = func(time.Duration) { auditor.Record(world.Server) }
	for range 24 {
		check(world, auditor, client)
	}
	assert.Equal(t, 12, auditor.Report().Copies)
	assert.Zero(t, auditor.Report().Wrong)
}

func TestAuditDoesNotCountATickWithoutARecord(t *testing.T) {
	assert.Zero(t, check(newWorld(t)))
}

func newWorld(t *testing.T) (*servertest.World, *audit.Audit, *servertest.Client) {
	world := servertest.New(t, game.Schema, rules.Config())
	rules.Start(world.Server)
	return world, &audit.Audit{}, join(t, world)
}

func join(t *testing.T, world *servertest.World) *servertest.Client {
	client, err := world.JoinWith(servertest.Options{Config: netclient.Config{Credentials: []byte("Bot")}})
	require.NoError(t, err)
	return client
}

func check(world *servertest.World, auditor *audit.Audit, client *servertest.Client) audit.Report {
	world.Step(1)
	auditor.Check(client.Client)
	return auditor.Report()
}
