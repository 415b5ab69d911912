package wire_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A row of a session in the docs: its name, its sender, and its bytes.
var vectorRow = regexp.MustCompile("(?m)^\\| ([a-z ]+) \\| (client|server|source|target|to source|to target) \\| (`[^|]*`) \\|")

type vector struct {
	name, sender string
	payload      []byte
}

func readPage(t testing.TB, name string) string {
	page, err := os.ReadFile("../../docs/" + name)
	require.NoError(t, err)
	return string(page)
}

func vectors(t testing.TB, name string) []vector { return vectorsIn(t, readPage(t, name)) }

func vectorsIn(t testing.TB, text string) (all []vector) {
	for _, row := range vectorRow.FindAllStringSubmatch(text, -1) {
		payload, err := hex.DecodeString(strings.NewReplacer("`", "", " ", "").Replace(row[3]))
		require.NoError(t, err, row[1])
		all = append(all, vector{row[1], row[2], payload})
	}
	return all
}

func documented(t testing.TB) map[string][]byte {
	byName := map[string][]byte{}
	for _, v := range vectors(t, "wire.md") {
		byName[v.name] = v.payload
	}
	return byName
}

// A tap is a client's connection that notes every payload.
type tap struct {
	transport.Conn
	released bool
	lines    []string
}

func line(sender string, payload []byte) string { return fmt.Sprintf("%s: % x", sender, payload) }

func (t *tap) Dial() (transport.Conn, error) {
	if t.released {
		return fixture.Released(t), nil
	}
	return t, nil
}

func (t *tap) Send(channel transport.Channel, payload []byte) error {
	t.lines = append(t.lines, line("client", payload))
	return t.Conn.Send(channel, payload)
}

func (t *tap) Receive() (packet transport.Packet, ok bool, err error) {
	if packet, ok, err = t.Conn.Receive(); ok {
		t.lines = append(t.lines, line("server", packet.Payload))
	}
	return packet, ok, err
}

type hero struct {
	identity.Identity `sync:"client"`
	HP                identity.Var[int32]
	Aim               identity.Var[float32]      `sync:"client"`
	Bag               identity.List[string]      `sync:"owner"`
	Keys              identity.Map[uint8, int16] `sync:"team"`
}

type (
	hit  struct{ N int }
	ping bool
)

func TestDocumentedSessionIsTheRealOne(t *testing.T) {
	for page, released := range map[string]bool{"wire.md": false, "wire-released.md": true} {
		var want []string
		for _, v := range vectors(t, page) {
			want = append(want, line(v.sender, v.payload))
		}
		synctest.Test(t, func(t *testing.T) {
			assert.Equal(t, strings.Join(want, "\n"), strings.Join(playSession(t, released), "\n"), page)
		})
	}
}

func playSession(t *testing.T, released bool) []string {
	schema := message.NewSchema()
	require.NoError(t, errors.Join(identity.Register[hero](schema, "hero"),
		message.Register[hit](schema, "hit"), message.RegisterUnreliable[ping](schema, "ping")))
	server, serverErr := netserver.New(schema, netserver.Config{})
	client, clientErr := netclient.New(schema, netclient.Config{Route: "eu", Version: "1.0", Credentials: []byte("pw")})
	require.NoError(t, errors.Join(serverErr, clientErr))
	defer server.Close()

	var conn *netserver.Conn
	player, other := new(hero), new(hero)
	player.HP.Set(100)
	player.Bag.Append("axe")
	server.OnJoin(func(c *netserver.Conn) error {
		conn = c
		return errors.Join(player.SetPosition(identity.Vec3{X: 1, Z: -2}), server.AddPlayerForConnection(c, player))
	})
	netserver.HandleCommand(server, func(_ *netserver.Conn, h *hero, m hit) error {
		h.HP.Set(h.HP.Get() - int32(m.N))
		return server.RPC(h, m)
	})
	netserver.HandleRequest(server, func(_ *netserver.Conn, m hit, reply func(ping, error)) {
		reply(true, map[int]error{0: &message.Error{Code: 4, Text: "no"}}[m.N])
	})
	netserver.ValidateMove(server, func(*netserver.Conn, *hero, netserver.Move) bool { return false })

	serverEnd, clientEnd := memory.Pipe()
	link := &tap{Conn: clientEnd, released: released}
	server.AcceptConn(serverEnd)
	require.NoError(t, client.Connect(link))
	mine := func() *hero { return client.LocalPlayer().(*hero) }
	wait := func() error { return nil }
	walk := func() error { return other.SetPosition(other.Position().Add(identity.Vec3{X: 0.1})) }
	request := func(m hit) error { return netclient.Request(client, m, func(ping, error) {}) }
	swerve := func() error {
		return errors.Join(other.SetPosition(other.Position().Add(identity.Vec3{X: 0.1, Z: 0.041})), other.SetYaw(1.2))
	}
	tilt := func() error { return other.SetRotation(identity.Quat{X: 0.61, Y: 0.01, W: 0.79}) }
	if released {
		swerve, tilt = nil, nil
	}
	for _, act := range []func() error{
		wait, wait,
		func() error { return client.Command(mine(), hit{7}) },
		func() error {
			mine().Aim.Set(0.5)
			return errors.Join(mine().SetPosition(identity.Vec3{X: 2}), client.Tick())
		},
		func() error { return errors.Join(request(hit{1}), request(hit{0})) },
		func() error { player.Bag.Set(0, "bow"); player.Keys.Set(3, -1); return server.Send(conn, ping(true)) },
		func() error { return errors.Join(other.SetYaw(math.Pi/2), server.Spawn(other)) },
		walk, walk, walk, swerve, wait,
		func() error {
			other.SetTeam(2)
			other.SetScene("a")
			return errors.Join(other.Teleport(identity.Vec3{Y: 1}), other.SetRotation(identity.Quat{X: 0.6, W: 0.8}))
		},
		tilt,
		func() error {
			return errors.Join(server.Destroy(other), server.AddViewpoint(conn, player), server.RemovePlayerForConnection(conn, netserver.KeepUnowned))
		},
		func() error { return server.ChangeScene(conn, "b") },
	} {
		if act == nil {
			continue
		}
		require.NoError(t, errors.Join(act(), server.Tick(nil)))
		time.Sleep(time.Millisecond)
		require.NoError(t, client.Tick())
	}
	return link.lines
}
