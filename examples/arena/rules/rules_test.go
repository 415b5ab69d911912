package rules_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/examples/arena/rules"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

var second = rules.Config().TickRate

type match struct {
	*servertest.World
	t         *testing.T
	blue, red *player
}

type player struct {
	*servertest.Client
	body  *game.Player // the server's
	heard []game.Line
}

func newMatch(t *testing.T) *match {
	m := &match{World: servertest.New(t, game.Schema, rules.Config()), t: t}
	m.Update = rules.Start(m.Server).Update
	m.blue, m.red = m.join("blue"), m.join("red")
	return m
}

func named(name string) servertest.Options {
	return servertest.Options{Config: netclient.Config{Credentials: []byte(name)}}
}

func (m *match) join(name string) *player {
	p := &player{}
	p.Client = m.Join(func(cl *netclient.Client) {
		require.NoError(m.t, cl.SetLogin("", []byte(name)))
		netclient.Handle(cl, func(line game.Line) { p.heard = append(p.heard, line) })
	})
	p.body = p.Conn.Player().(*game.Player)
	return p
}

func (m *match) place(p *player, x, y float64) {
	require.NoError(m.t, p.body.Teleport(identity.Vec3{X: x, Y: y}))
	m.Step(2)
}

func (m *match) steer(p *player, in game.Input, ticks int) {
	require.NoError(m.t, p.Command(p.LocalPlayer(), in))
	m.Step(ticks)
}

func (m *match) say(p *player, text string) {
	require.NoError(m.t, p.Send(game.Say{Text: text}))
	m.Step(1)
}

func all[T identity.Object](m *match) []T { return slices.Collect(netserver.Objects[T](m.Server)) }

func TestFogHidesWhatIsFarOrBehindARockUnlessATeamMateSeesIt(t *testing.T) {
	m := newMatch(t)
	mate := m.join("mate")
	m.place(m.red, -9, 3)
	assert.False(t, m.blue.Sees(m.red.body), "too far")
	m.place(m.blue, -17, 3)
	assert.False(t, m.blue.Sees(m.red.body), "behind a rock")
	m.place(mate, -9, -2)
	assert.True(t, m.blue.Sees(m.red.body))
}

func TestShotPlayerIsHiddenUntilItReturnsAtHome(t *testing.T) {
	m := newMatch(t)
	mate := m.join("mate")
	m.place(m.blue, 0, 4)
	m.place(mate, 1.5, 4)
	m.place(m.red, -4, 4)
	m.steer(m.red, game.Input{Fire: true}, 3*second/2)
	m.steer(m.red, game.Input{}, 1)
	require.False(t, m.blue.body.Alive())
	assert.False(t, m.red.Sees(m.blue.body) || mate.Sees(m.blue.body))
	assert.Equal(t, 3, servertest.Copy(m.blue.Client, m.blue.body).Respawn.Get())
	assert.Equal(t, []game.Line{{Team: game.Red, Text: "red took out blue"}}, mate.heard)

	m.Step(3 * second)
	assert.Equal(t, game.MaxHealth, servertest.Copy(mate.Client, m.blue.body).Health.Get())
	assert.True(t, m.blue.body.Position().Within(game.Home(game.Blue), game.BaseRadius))
}

func TestCrownShowsThroughTheFogAndScoresAtHome(t *testing.T) {
	m := newMatch(t)
	crown := all[*game.Crown](m)[0]
	blueScore := func() int { return servertest.Copy(m.red.Client, all[*game.Base](m)[0]).Score.Get() }
	for _, want := range []int{1, 2, 3, 4, 5} {
		m.place(m.blue, 0, 0)
		m.place(m.blue, -10, 0)
		assert.False(t, m.red.Sees(m.blue.body))
		assert.InDelta(t, -10, servertest.Copy(m.red.Client, crown).Position().X, 0.01)
		m.place(m.blue, game.Home(game.Blue).X, 0)
		assert.Zero(t, crown.Position())
		assert.Equal(t, want, blueScore())
	}
	assert.Equal(t, "Blue wins the round!", m.red.heard[4].Text)

	m.place(m.blue, 0, 0)
	m.Step(4 * second)
	assert.Equal(t, game.CrownsToWin, blueScore(), "the winning point stays up")
	assert.Empty(t, all[*game.Crown](m))
	m.Step(second + 1)
	assert.Zero(t, blueScore())
	assert.Equal(t, identity.RefTo(m.blue.body), crown.Carrier.Get())
}

func TestCarrierWhoLeavesDropsTheCrown(t *testing.T) {
	m := newMatch(t)
	m.place(m.blue, 0, 0)
	m.place(m.blue, -10, 0)
	m.blue.Close()
	m.Step(2)
	crown := all[*game.Crown](m)[0]
	assert.Zero(t, crown.Carrier.Get())
	assert.Equal(t, identity.Vec3{X: -10}, crown.Position())
}

func TestPickupsWorkOnceAndComeBack(t *testing.T) {
	m := newMatch(t)
	m.blue.body.Health.Set(1)
	pickups := all[*game.Pickup](m)
	for _, pickup := range pickups {
		m.place(m.blue, pickup.Position().X, pickup.Position().Y)
	}
	assert.Equal(t, game.MaxHealth, m.blue.body.Health.Get())
	assert.Positive(t, m.blue.body.Rapid.Get())
	assert.Empty(t, all[*game.Pickup](m))
	m.place(m.blue, -20, 0)
	m.Step(6 * second)
	assert.ElementsMatch(t, pickups, all[*game.Pickup](m))
}

func TestWalkingIsNoFasterAslantAndStopsAtRocksAndWalls(t *testing.T) {
	m := newMatch(t)
	m.place(m.blue, -30, -14)
	m.steer(m.blue, game.Input{X: 1, Y: 1}, second)
	assert.InDelta(t, 9, m.blue.body.Position().Sub(identity.Vec3{X: -30, Y: -14}).Len(), 0.01)
	m.steer(m.blue, game.Input{X: -1}, 2*second)
	assert.InDelta(t, game.PlayerRadius-game.HalfWidth, m.blue.body.Position().X, 0.01)
	rock := game.Rocks[0]
	m.place(m.red, rock.X-4, rock.Y)
	m.steer(m.red, game.Input{X: 1}, second)
	assert.InDelta(t, rock.X-rock.Radius-game.PlayerRadius, m.red.body.Position().X, 0.01)
}

func TestInputOutOfRangeIsKicked(t *testing.T) {
	m := newMatch(t)
	for _, bad := range []float64{math.NaN(), math.Inf(-1), 7} {
		for _, in := range []game.Input{{X: bad}, {Y: bad}, {Aim: bad}} {
			cheat := m.join("cheat")
			m.steer(cheat, in, 2)
			assert.ErrorIs(t, cheat.Tick(), transport.ErrKicked, "%+v", in)
		}
	}
}

func TestCarryingSlowsUntilTheCrownIsHome(t *testing.T) {
	m := newMatch(t)
	m.place(m.blue, 0, 0)
	m.steer(m.blue, game.Input{X: -1}, second)
	assert.InDelta(t, -5, m.blue.body.Position().X, 0.01)
	m.place(m.blue, game.Home(game.Blue).X, 0)
	m.steer(m.blue, game.Input{Y: 1}, second)
	assert.InDelta(t, 9, m.blue.body.Position().Y, 0.01)
}

func TestHeadlessClientIsSentOneEnemySquadAndNoShots(t *testing.T) {
	m := newMatch(t)
	var last *player
	for range 64 {
		last = m.join("extra")
	}
	mate := m.join("mate")
	m.place(m.red, -23, 0)
	m.place(last, -25, 2)
	m.steer(m.red, game.Input{Fire: true}, 1)
	shot := all[*game.Shot](m)[0]
	seen := func() []bool {
		return []bool{m.blue.Sees(m.red.body), m.blue.Sees(last.body), m.blue.Sees(mate.body), m.blue.Sees(shot)}
	}
	assert.Equal(t, []bool{true, true, true, true}, seen())
	require.NoError(t, m.blue.Command(m.blue.LocalPlayer(), game.Headless{}))
	m.Step(1)
	require.True(t, shot.IsSpawned())
	assert.Equal(t, []bool{true, false, false, false}, seen())
}
