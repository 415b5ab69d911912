package netserver_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func debugGame(t *testing.T) (*game, *fixture.Log) {
	log := new(fixture.Log)
	return newGame(t, netserver.Config{Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))}), log
}

func TestADroppedCallIsLoggedWithItsTypeAndReason(t *testing.T) {
	send := func(_ *game, p *peer, _ *Unit) error { return p.Send(Say{}) }
	command := func(_ *game, p *peer, u *Unit) error { return p.Command(servertest.Copy(p.Client, u), Say{}) }
	forUnits := func(s *netserver.Server) {
		netserver.HandleCommand(s, func(*netserver.Conn, *Unit, Say) error { return nil })
	}
	for want, c := range map[string]struct {
		handle func(*netserver.Server)
		call   func(*game, *peer, *Unit) error
	}{
		`WARN .* reason="it has no handler"`:                            {func(*netserver.Server) {}, send},
		`WARN .* reason="it was sent with Send, but .* Command"`:        {forUnits, send},
		`INFO .* reason=".* does not own the object" object=unit netId`: {forUnits, command},
		`WARN .* reason="it was sent with Command, but .* Send"`: {func(s *netserver.Server) {
			netserver.Handle(s, func(*netserver.Conn, Say) error { return nil })
		}, command},
		`WARN .* reason=".* for this type of object" object=unit`: {func(s *netserver.Server) {
			netserver.HandleCommand(s, func(*netserver.Conn, *Hero, Say) error { return nil })
		}, command},
		`WARN .* reason="it was sent with Request`: {forUnits, func(_ *game, p *peer, _ *Unit) error {
			return netclient.Request(p.Client.Client, Say{}, func(Say, error) {})
		}},
		`DEBUG .* reason="the object is not spawned"`: {forUnits, func(g *game, p *peer, u *Unit) error {
			g.must(command(g, p, u))
			return g.Destroy(u)
		}},
	} {
		g, log := debugGame(t)
		c.handle(g.Server)
		alice := g.join("alice", 0)
		g.must(c.call(g, alice, g.show("wolf")))
		g.Step(1)
		assert.Regexp(t, want, log.String())
		assert.Contains(t, log.String(), "input=say")
	}
}

func TestDroppedCallsAreLoggedAtABoundedRate(t *testing.T) {
	const clients, each = 30, 100
	g, log := debugGame(t)
	for range clients {
		p := g.connect(netclient.Config{})
		for range each {
			g.must(p.Send(Say{}))
		}
	}
	g.Step(1)
	assert.EqualValues(t, clients*each, g.Stats().DroppedInputs)
	assert.InDelta(t, 25, strings.Count(log.String(), "conn=1 input=say"), 5)
	assert.InDelta(t, 450, strings.Count(log.String(), "input=say"), 50)
}
