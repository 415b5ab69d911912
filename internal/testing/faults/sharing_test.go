package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestPlayersOnEveryTransportShareOneWorld(t *testing.T) {
	r := newGame(t, time.Millisecond, netserver.Config{})
	players := []*player{r.admit(r.dial(r.Host(), netclient.Config{}))}
	for _, n := range all {
		r.listen(n)
		players = append(players, r.join())
	}
	for _, p := range players {
		r.play(p)
	}
	r.Close()
	for _, p := range players {
		var points int32
		netclient.OnDespawn(p.Client, func(a *avatar, _ netclient.Departure) { points += a.Score.Get() })
		for p.err == nil {
			p.err = p.Tick()
			time.Sleep(r.pace)
		}
		assert.ErrorIs(t, p.err, transport.ErrShutdown)
		assert.EqualValues(t, len(players), points)
	}
}

// routed returns two servers behind one listener. Stepping the first steps both.
func routed(t *testing.T, n network, limits netserver.Limits) (red, blue *rig, stop func()) {
	red, blue = newGame(t, n.pace, netserver.Config{}), newGame(t, 0, netserver.Config{})
	ln, dialer := n.listen(t)
	red.dialer, red.peers = dialer, []func(){blue.step}
	servers, done := map[string]*netserver.Server{"red": red.Server, "blue": blue.Server}, make(chan struct{})
	go func() {
		defer close(done)
		assert.NoError(t, netserver.Route(ln, limits, func(route string) *netserver.Server { return servers[route] }))
	}()
	stop = func() {
		assert.NoError(t, ln.Close())
		<-done
	}
	t.Cleanup(stop)
	return red, blue, stop
}

func TestOnePortLeadsToManyServers(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		red, blue, stop := routed(t, n, netserver.Limits{})
		enter := func(route string) *player { return red.dial(red.dialer, netclient.Config{Route: route}) }
		silent, garbled := red.dialRogue(), red.dialRogue()
		inRed, inBlue := red.admit(enter("red")), enter("blue")
		red.until("the blue avatar", func() bool { return inBlue.LocalPlayer() != nil })
		require.NoError(t, inRed.Send(say("rose")))
		require.NoError(t, inBlue.Send(say("violet")))
		red.play(inRed)
		red.play(inBlue)
		assert.Equal(t, [][]say{{"rose"}, {"violet"}}, [][]say{red.heard, blue.heard})

		assert.Equal(t, &transport.CloseError{Reason: transport.ErrRefused, Text: `there is no route "green"`}, red.end(enter("green")))
		garbled.send([]byte{wire.InHello, wire.Version, 0, 9})
		assert.ErrorIs(t, red.end(garbled), transport.ErrProtocol)

		blue.Close()
		assert.ErrorIs(t, red.end(inBlue), transport.ErrShutdown)
		assert.ErrorIs(t, red.end(enter("blue")), transport.ErrShutdown)
		red.play(inRed)
		stop()
		assert.ErrorIs(t, red.end(silent), transport.ErrShutdown)
	})
}

func TestRouterLimitsThoseWhoHaveNotSaidHello(t *testing.T) {
	simulate(t, inMemory, func(t *testing.T, n network) {
		r, _, _ := routed(t, n, netserver.Limits{Handshakes: 2, HandshakeTimeout: time.Second})
		silent, late, third := r.dialRogue(), r.dialRogue(), r.dialRogue()
		time.AfterFunc(time.Second-tick, func() { late.send(wire.Hello{Route: "red"}.Append(nil)) })
		r.endsAfter(time.Second, silent)
		assert.ErrorIs(t, third.err, transport.ErrFull)
		assert.Positive(t, late.received)
	})
}
