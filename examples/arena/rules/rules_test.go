package rules_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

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
	client, err := m.JoinWith(named(name))
	require.NoError(m.t, err)
	p := &player{Client: client, body: client.Conn.Player().(*game.Player)}
	netclient.Handle(client.Client, func(line game.Line) { p.heard = append(p.heard, line) })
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
	for _, want := range []int{1, 2, 3, 4, 0} {
		m.place(m.blue, 0, 0)
		m.place(m.blue, -10, 0)
		assert.False(t, m.red.Sees(m.blue.body))
		assert.InDelta(t, -10, servertest.Copy(m.red.Client, crown).Position().X, 0.01)
		m.place(m.blue, game.Home(game.Blue).X, 0)
		assert.Zero(t, crown.Position())
		for _, base := range all[*game.Base](m) {
			if base.Team() == game.Blue {
				assert.Equal(t, want, servertest.Copy(m.red.Client, base).Score.Get())
			}
		}
	}
	assert.Equal(t, "Blue wins the round!", m.red.heard[4].Text)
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

func TestBadNamesAreRefusedWithTheReason(t *testing.T) {
	m := newMatch(t)
	for name, want := range map[string]string{
		" ": "is empty", "a\xff": "not UTF-8", strings.Repeat("a", 17): "longer than 16",
		"a\x1b[2J": "control character", "a\u202eb": "control character",
	} {
		_, err := m.JoinWith(named(name))
		assert.ErrorContains(t, err, want)
	}
	longest := strings.Repeat("鏡", game.MaxName)
	assert.Equal(t, longest, m.join(" "+longest).body.Name.Get())
}

func TestChatIsCheckedAndRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // stops the rate limiter's clock
		m := newMatch(t)
		m.say(m.blue, strings.Repeat("a", game.MaxChat+1))
		m.say(m.blue, "two\nlines")
		longest := strings.Repeat("👑", game.MaxChat)
		for range 6 {
			m.say(m.blue, longest)
		}
		assert.Equal(t, slices.Repeat([]game.Line{{Name: "blue", Team: game.Blue, Text: longest}}, 5), m.red.heard)
		require.Len(t, m.blue.heard, 8)
		assert.Contains(t, m.blue.heard[0].Text, "longer than 120")
		assert.Contains(t, m.blue.heard[1].Text, "control character")
		assert.Contains(t, m.blue.heard[7].Text, "wait a second")
	})
}
