package compat

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/compat/game"
	"github.com/kagami/kagami/netserver"
)

// busyTicks is how long the world goes on changing after the client's last command.
const busyTicks = 60

// A world is a server whose units walk, turn, change, die and are born around one client.
type world struct {
	*netserver.Server
	t      *testing.T
	random *rand.Rand
	units  []*game.Unit

	conn     *netserver.Conn
	player   *game.Unit
	commands int
	played   int // ticks since the last command
	want     *game.Report
}

func newWorld(t *testing.T) *world {
	schema, err := game.Schema()
	require.NoError(t, err)
	ids := netserver.IDRange{First: 1 << 52, Last: 1<<53 - 1} // far above any that a released server gave
	srv, err := netserver.New(schema, netserver.Config{Interest: interest.SpatialHash(20), TickRate: 100, IDs: ids})
	require.NoError(t, err)
	t.Cleanup(srv.Close)
	w := &world{Server: srv, t: t, random: rand.New(rand.NewPCG(1, 2)), player: &game.Unit{}}
	for range 200 {
		w.units = append(w.units, w.spawn())
	}
	w.player.SetTeam(1)
	srv.OnJoin(func(c *netserver.Conn) error {
		w.conn = c
		return srv.AddPlayerForConnection(c, w.player)
	})
	netserver.HandleCommand(srv, func(_ *netserver.Conn, u *game.Unit, m game.Count) error {
		w.commands++
		return srv.RPC(u, m)
	})
	netserver.HandleRequest(srv, func(_ *netserver.Conn, m game.Count, reply func(game.Count, error)) { reply(m, nil) })
	return w
}

func (w *world) spawn() *game.Unit {
	u := &game.Unit{}
	u.SetTeam(identity.Team(w.random.IntN(3)))
	at := identity.Vec3{X: w.random.Float64()*100 - 30, Z: w.random.Float64()*100 - 50}
	require.NoError(w.t, errors.Join(u.SetPosition(at), u.SetYaw(w.random.Float64()*6), w.Spawn(u)))
	return u
}

func (w *world) update(time.Duration) {
	if w.want != nil {
		return
	}
	for i, u := range w.units {
		turn := float64(i%2) * (w.random.Float64() - 0.5) // every other one walks straight
		require.NoError(w.t, errors.Join(u.SetYaw(u.Yaw()+turn), u.SetPosition(u.Position().Add(u.Facing().Scale(0.3)))))
	}
	for range 10 {
		w.change(w.units[w.random.IntN(len(w.units))])
	}
	w.change(w.player)
	i := w.random.IntN(len(w.units))
	require.NoError(w.t, w.Destroy(w.units[i]))
	w.units[i] = w.spawn()
	if w.commands < game.Calls {
		return
	}
	if w.played++; w.played == 2 {
		require.NoError(w.t, w.ChangeScene(w.conn, "town"))
	}
}

func (w *world) change(u *game.Unit) {
	n := w.random.IntN(100)
	u.Health.Set(int32(n))
	u.Gear.Set(game.Item{Name: "axe", Count: n})
	u.Target.Set(identity.RefTo(w.units[n]))
	u.Plans.Set(fmt.Sprint(n%5), int32(n))
	if u.Bag.Append(game.Item{Name: "coin", Count: n}); u.Bag.Len() > 3 {
		u.Bag.Delete(n % 3)
	}
	if !u.Tags.Add(uint8(n % 4)) {
		u.Tags.Delete(uint8(n % 4))
	}
}

// tick plays one tick. Once the world has been busy long enough, it stops and asks for the report.
func (w *world) tick() {
	require.NoError(w.t, w.Tick(w.update))
	if w.want != nil || w.played < busyTicks || !w.conn.Sees(w.player) {
		return
	}
	w.want = &game.Report{Scene: "town", Player: w.player.NetID(), Units: map[identity.NetID]game.Values{}}
	for n := range game.Calls {
		w.want.RPCs, w.want.Replies = append(w.want.RPCs, n+1), append(w.want.Replies, n+1)
	}
	cell := func(x float64) float64 { return math.Floor(x / 20) }
	for _, u := range append(w.units, w.player) {
		v, from := u.Values(), w.player.Position()
		if math.Abs(cell(v.Position.X)-cell(from.X)) > 1 || math.Abs(cell(v.Position.Z)-cell(from.Z)) > 1 {
			continue
		}
		if u != w.player {
			v.Bag = nil
		}
		if u.Team() != w.player.Team() {
			clear(v.Plans)
		}
		w.want.Units[u.NetID()] = v
	}
	require.NoError(w.t, w.Send(w.conn, game.Done{}))
}
