package faults

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A tap is a dialler that needs no goroutine, and records its last connection's traffic.
type tap struct {
	transport.Conn
	server   *netserver.Server
	up, down [][]byte
}

func (t *tap) Dial() (transport.Conn, error) {
	t.Conn = fixture.Pipe(t.server)
	return t, nil
}

func (t *tap) Send(channel transport.Channel, payload []byte) error {
	t.up = append(t.up, append([]byte(nil), payload...))
	return t.Conn.Send(channel, payload)
}

func (t *tap) Receive() (transport.Packet, bool, error) {
	packet, ok, err := t.Conn.Receive()
	if ok {
		t.down = append(t.down, append([]byte(nil), packet.Payload...))
	}
	return packet, ok, err
}

// A fuzz input holds several payloads, each after its length.
func joinPayloads(payloads ...[]byte) (input []byte) {
	for _, payload := range payloads {
		input = wire.AppendBytes(input, payload)
	}
	return input
}

func splitPayloads(input []byte) (payloads [][]byte) {
	for r := wire.NewReader(input); r.More(); {
		payloads = append(payloads, r.Bytes())
	}
	return payloads
}

// A stage is a game with a handler for every kind of input, in which a witness and a chest
// await one more client.
type stage struct {
	*rig
	witness *player
	chest   *chest
	tap     *tap
}

func newStage(t testing.TB) *stage { return newStageWith(t, 0, netserver.Config{}) }

func newStageWith(t testing.TB, pace time.Duration, config netserver.Config) *stage {
	config.Interest, config.Limits.Requests = interest.SpatialHash(50), 2
	r := newGame(t, pace, config)
	s := &stage{rig: r, chest: new(chest), tap: &tap{server: r.Server}}
	netserver.Handle(r.Server, func(c *netserver.Conn, m whisper) error { return r.Broadcast(m) })
	netserver.Handle(r.Server, func(c *netserver.Conn, m tree) error {
		if len(m) == 0 {
			return r.SetClientNotReady(c)
		}
		return r.ChangeScene(c, "cave")
	})
	netserver.HandleObserverCommand(r.Server, func(c *netserver.Conn, box *chest, m say) error {
		if m == "" {
			return r.RemoveClientAuthority(c.Player())
		}
		box.Items.Append(item{Name: string(m)})
		return errors.Join(r.RPC(box, m), r.AssignClientAuthority(box, c), r.AssignClientAuthority(c.Player(), c))
	})
	netserver.HandleRequest(r.Server, func(_ *netserver.Conn, m ask, reply func(say, error)) {
		if m != "" {
			reply(say(m), map[ask]error{"no": errors.New("no")}[m])
		}
	})
	netserver.ValidateMove(r.Server, func(_ *netserver.Conn, _ *avatar, to netserver.Move) bool { return to.Position.Y >= 0 })
	netserver.ValidateField(r.Server, func(a *avatar) *identity.Var[int8] { return &a.Stance },
		func(_ *netserver.Conn, _ *avatar, stance int8) bool { return stance >= 0 })
	require.NoError(t, r.Spawn(s.chest))
	s.witness = r.admit(r.dial(&tap{server: r.Server}, netclient.Config{}))
	r.dialer = s.tap
	return s
}

// record plays a session that uses the whole protocol. It returns what the client sent after
// its hello, and what the server sent.
func record(t testing.TB) (up, down [][]byte) {
	s := newStage(t)
	p, box := s.join(), s.chest
	a, served := p.avatar(), identity.Of(p.conn.Player())
	held, _ := p.Spawned(box.NetID())
	request := func(m ask) error { return netclient.Request(p.Client, m, func(say, error) {}) }
	walk := func() error { return box.SetPosition(box.Position().Add(identity.Vec3{X: 0.5, Z: 0.25})) }
	for _, act := range []func() error{
		func() error {
			a.Aim.Set(0.5)
			a.Stance.Set(-1)
			a.Motto.Set("onward")
			a.Outfit.Set(item{"cloak", []string{"red"}})
			a.Mark.Set(identity.Vec3{X: 1})
			return errors.Join(a.SetPosition(identity.Vec3{X: 3}), a.SetYaw(1), p.Command(a, score(5)), p.Command(held, say("key")))
		},
		func() error {
			box.SetTeam(1)
			served.SetTeam(1)
			box.Open.Set(true)
			box.I16.Set(-300)
			box.I64.Set(1 << 40)
			box.U8.Set(200)
			box.U16.Set(60000)
			box.U32.Set(1 << 31)
			box.U64.Set(1 << 63)
			box.Weight.Set(2.5)
			box.Lid.Set(identity.Quat{W: 1})
			box.Keeper.Set(identity.RefTo(p.conn.Player().(*avatar)))
			box.Coins.Append(1, 2, 3)
			box.Prices.Set("gem", item{Name: "gold"})
			box.Seals.Add(7)
			box.Seals.Add(8)
			return errors.Join(request("yes"), request("no"), request(""), p.Send(whisper("psst")), p.Send(say("hi")), s.Broadcast(say("ho")))
		},
		walk, walk, walk, walk,
		func() error {
			box.Coins.Set(0, 9)
			box.Coins.Delete(1)
			box.Items.Clear()
			box.Prices.Delete("gem")
			box.Seals.Clear()
			tilt := identity.Quat{X: 0.6, W: 0.8}
			return errors.Join(a.Teleport(identity.Vec3{Y: -1}), a.SetRotation(tilt), box.SetRotation(tilt), s.RemoveClientAuthority(box))
		},
		func() error { return s.ReplacePlayerForConnection(p.conn, new(avatar), netserver.KeepUnowned) },
		func() error { return errors.Join(walk(), p.Send(tree{{}})) },
		walk,
		func() error { box.Open.Set(false); return errors.Join(s.RPC(box, say("bye")), s.Destroy(box)) },
		func() error { return identity.Of(s.witness.conn.Player()).Teleport(identity.Vec3{X: 500}) },
	} {
		require.NoError(t, act())
		p.err = p.Tick()
		s.step()
	}
	require.NoError(t, p.err)
	return s.tap.up[1:], s.tap.down
}
