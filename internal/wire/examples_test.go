package wire_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

var examples = map[string]func(*stage){
	"A challenge and a resume":   playResume,
	"Prediction and stamps":      playPrediction,
	"Rates and spawns that wait": playRates,
	"Parents and leads":          playParents,
	"A redirect":                 playRedirect,
	"A transfer":                 playTransfer,
}

func TestTheExamplesAreRealSessions(t *testing.T) {
	for heading, play := range examples {
		t.Run(heading, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStage(t)
				play(s)
				assert.Equal(t, lines(vectorsUnder(t, heading)), lines(s.rows))
			})
		})
	}
}

func TestEveryKindAndSectionHasAnExample(t *testing.T) {
	shown := map[string]bool{}
	for _, v := range append(vectors(t, "wire.md"), vectors(t, "wire-examples.md")...) {
		if v.sender == "client" || strings.HasPrefix(v.sender, "to ") {
			shown[fmt.Sprint("client's kind ", v.payload[0])] = true
			continue
		}
		shown[fmt.Sprint("server's kind ", v.payload[0])] = true
		for tag := range sectionsOf(v.payload) {
			shown[fmt.Sprint("section ", tag)] = true
		}
	}
	large := append(append([]byte{wire.OutFrame}, make([]byte, wire.FragmentBytes-1)...), 0xab, 0xcd)
	for part := range wire.Fragments(large) {
		assert.Contains(t, readPage(t, "wire-examples.md"), fmt.Sprintf("| `% x` | %d |", part[:3], len(part)))
		shown[fmt.Sprint("server's kind ", part[0])] = true
	}
	all := map[string]bool{}
	for what, last := range map[string]int{"client's kind ": wire.InSwitched, "server's kind ": wire.OutRedirect, "section ": wire.SectionCount - 1} {
		for n := range last {
			all[fmt.Sprint(what, n+1)] = true
		}
	}
	assert.Equal(t, all, shown)
}

func vectorsUnder(t *testing.T, heading string) []vector {
	_, rest, found := strings.Cut(readPage(t, "wire-examples.md"), "\n## "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ := strings.Cut(rest, "\n## ")
	return vectorsIn(t, section)
}

func lines(rows []vector) string {
	var all strings.Builder
	for _, v := range rows {
		all.WriteString(line(v.sender, v.payload) + "\n")
	}
	return all.String()
}

func playResume(s *stage) {
	server := s.addServer(netserver.Config{
		ResumeWindow: time.Minute,
		Authenticate: func(_ context.Context, login netserver.Login) (any, error) { return login.Ask([]byte("2+2")) },
	})
	s.client.HandleChallenge(func(_ []byte, answer func([]byte)) { answer([]byte("4")) })
	netclient.Handle(s.client, func(hit) {})
	s.step(5, s.client.Connect(s.dialer(server, "server", "client")))
	s.step(1, s.client.Send(hit{1}), s.client.Send(ping(true)))

	s.links[0].Close(&transport.CloseError{Reason: transport.ErrNetwork})
	player := identity.Of(s.conn.Player())
	fixture.Must(s.t, server.Tick(nil), player.SetPosition(identity.Vec3{X: 1}), server.Send(s.conn, hit{2}), server.Tick(nil))
	s.step(3, s.client.Tick(), s.client.Send(hit{3}))
}

func playRedirect(s *stage) {
	gateway, zone := s.addServer(netserver.Config{}), s.addServer(netserver.Config{})
	probe.Of(gateway).Handshakes.RedirectAll(func(context.Context, *handshake.Client, any) (wire.Redirect, error) {
		return wire.Redirect{Address: "a", Route: "b", Credentials: []byte("c")}, nil
	})
	s.client.HandleTransfer(func(string) ([]transport.Dialer, error) {
		return []transport.Dialer{s.dialer(zone, "target", "to target")}, nil
	})
	s.step(2, s.client.Connect(s.dialer(gateway, "source", "to source")))
}

func playPrediction(s *stage) {
	type stick struct {
		X    float64
		Jump bool
	}
	step := func(r *runner, in stick, _ time.Duration) {
		_ = r.SetPosition(r.Position().Add(identity.Vec3{X: in.X}))
	}
	server := s.addServer(netserver.Config{})
	netserver.Predict(server, step)
	netclient.Predict(s.client, step, func(*runner) stick { return stick{0.5, true} })
	s.step(4, netserver.KeepHistory[*runner](server), s.client.Connect(s.dialer(server, "server", "client")))
	s.step(1, s.client.Send(hit{1}), s.client.Send(ping(true)), identity.Of(s.conn.Player()).Teleport(identity.Vec3{Z: 2}))
}

func playRates(s *stage) {
	server := s.addServer(netserver.Config{SpawnsPerTick: 1})
	s.join(s.dialer(server, "server", "client"))
	near := fixture.SpawnAt(s.t, server, new(runner), identity.Vec3{X: 1})
	fixture.SpawnAt(s.t, server, new(runner), identity.Vec3{X: 9})
	s.step(2, server.SetRate(near, netserver.Rate{Every: 2}))
	for i := range 8 {
		s.step(1, near.SetPosition(identity.Vec3{X: 1, Z: 0.05 * float64(i*i)}))
	}
}

func playParents(s *stage) {
	server := s.addServer(netserver.Config{})
	s.join(s.dialer(server, "server", "client"))
	ship, mine := identity.Of(s.conn.Player()), fixture.SpawnAt(s.t, server, new(kite), identity.Vec3{Z: 10})
	s.step(1, server.AssignClientAuthority(mine, s.conn), ship.SetPosition(identity.Vec3{Z: 1}))
	s.step(2, mine.SetParent(s.conn.Player()))
	s.step(1, ship.SetYaw(math.Pi/2))
	s.step(2, mine.SetParent(nil))
	held, _ := s.client.Spawned(mine.NetID())
	for range 2 {
		s.step(1, identity.Of(held).SetPosition(identity.Of(held).Position().Add(identity.Vec3{Y: 0.5})), s.client.Tick())
	}
	s.step(1)
}

func playTransfer(s *stage) {
	source := s.addServer(netserver.Config{IDs: netserver.IDRange{First: 1, Last: 99}})
	target := s.addServer(netserver.Config{IDs: netserver.IDRange{First: 100, Last: 199}})
	for range 20 {
		require.NoError(s.t, target.Tick(nil))
	}
	s.client.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		if address != "b" {
			return nil, errors.New("no")
		}
		return []transport.Dialer{s.dialer(target, "target", "to target")}, nil
	})
	netclient.Handle(s.client, func(hit) {})
	target.OnArrive(func(c *netserver.Conn) { assert.NoError(s.t, identity.Of(c.Player()).Teleport(identity.Vec3{X: 5})) })
	s.join(s.dialer(source, "source", "to source"))
	s.step(4, source.Transfer(s.conn, netserver.Destination{Address: "a", Send: target.ReceiveTransfer}, nil))
	s.step(4, source.Transfer(s.conn, netserver.Destination{Address: "b", Route: "eu", Send: target.ReceiveTransfer}, nil))
	s.step(3, s.client.Send(hit{1}), source.Send(s.conn, hit{2}))
}
