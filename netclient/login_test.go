package netclient_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

const tickLength = time.Second / 30

// slowLogin takes two seconds for the user "slow", and admits everyone under their own name.
func slowLogin(ctx context.Context, login netserver.Login) (any, error) {
	if string(login.Credentials) == "slow" {
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return string(login.Credentials), nil
}

var slowUser = netclient.Config{Credentials: []byte("slow")}

// playFor steps in time with the clock, and ticks the given clients too.
func (g *game) playFor(d time.Duration, clients ...*netclient.Client) {
	for range d / tickLength {
		time.Sleep(tickLength)
		synctest.Wait()
		g.Step(1)
		for _, c := range clients {
			_ = c.Tick() // the test asks again for the reason
		}
	}
}

func simulateBothWays(t *testing.T, config netserver.Config, test func(*testing.T, *game)) {
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		synctest.Test(t, func(t *testing.T) { test(t, newGame(t, host, config)) })
	})
}

func TestATwoSecondLoginDelaysNoTick(t *testing.T) {
	simulateBothWays(t, netserver.Config{Authenticate: slowLogin}, func(t *testing.T, g *game) {
		playing, waiting := g.joinRemote(), g.connect(slowUser, g.dialer())
		start, firstTick := time.Now(), playing.TickNumber()
		g.playFor(2*time.Second, waiting)
		require.Equal(t, 60*tickLength, time.Since(start))
		require.Equal(t, firstTick+60, playing.TickNumber())
		require.False(t, waiting.IsConnected())

		g.playFor(5*tickLength, waiting)
		h, _ := g.Spawned(waiting.LocalPlayer().(*hero).NetID())
		require.Equal(t, "slow", g.Owner(h).Session())
	})
}

func TestNothingIsSentOrHandledBeforeTheLoginSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, false, netserver.Config{Authenticate: slowLogin})
		handled := 0
		netserver.Handle(g.Server, func(*netserver.Conn, note) error { handled++; return nil })
		admitted := g.connectTapped(netclient.Config{})
		g.playFor(5*tickLength, admitted.Client)
		admitted.up.sent = [2][]byte{}
		g.ok(admitted.Send(note{}))
		call := admitted.up.sent[transport.Reliable]

		patient, eager := g.connectTapped(slowUser), g.connectTapped(slowUser)
		require.ErrorIs(t, patient.Send(note{}), netclient.ErrNotConnected)
		g.ok(eager.up.Send(transport.Reliable, call))
		g.Update = func(time.Duration) { g.ok(g.Broadcast(note{"news"})) }
		g.playFor(time.Second, patient.Client, eager.Client)
		require.Empty(t, patient.down.all())
		require.Empty(t, eager.down.all())
		require.ErrorIs(t, eager.Tick(), transport.ErrProtocol)

		g.playFor(2*time.Second, patient.Client)
		require.Contains(t, patient.down.all(), "news")
		require.Equal(t, 1, handled)
	})
}

func TestARefusalCarriesTheGamesCodeButNoOtherErrorsText(t *testing.T) {
	for name, c := range map[string]struct {
		verdict func() error
		want    transport.CloseError
	}{
		"refusal": {
			func() error { return fmt.Errorf("wrapped: %w", netserver.Refuse(403, "banned")) },
			transport.CloseError{Reason: transport.ErrRefused, Code: 403, Text: "banned"},
		},
		"failure": {func() error { return errors.New("the database is down") }, transport.CloseError{Reason: transport.ErrRefused}},
		"panic":   {func() error { panic("a bug") }, transport.CloseError{Reason: transport.ErrInternal}},
	} {
		t.Run(name+" in the login", func(t *testing.T) {
			config := netserver.Config{Authenticate: func(context.Context, netserver.Login) (any, error) { return nil, c.verdict() }}
			simulateBothWays(t, config, func(t *testing.T, g *game) {
				var heard journal
				g.OnConnect(func(*netserver.Conn) { heard.add("admitted") })
				_, err := g.JoinWith(servertest.Options{Host: g.host, Setup: heard.recordLife})
				requireClosed(t, c.want, err)
				require.Empty(t, heard.take())
			})
		})
		t.Run(name+" in the join", func(t *testing.T) {
			playBothWays(t, func(t *testing.T, g *game) {
				g.OnJoin(func(*netserver.Conn) error { return c.verdict() })
				_, err := g.JoinWith(servertest.Options{Host: g.host})
				requireClosed(t, c.want, err)
				require.Zero(t, g.Stats().Objects)
			})
		})
	}
}

func TestEitherSideGivesUpOnALoginThatTakesTooLong(t *testing.T) {
	for side, timeouts := range map[string]struct{ server, client time.Duration }{"server": {server: time.Second}, "client": {client: time.Second}} {
		t.Run(side, func(t *testing.T) {
			var cancelled atomic.Bool
			config := netserver.Config{Limits: netserver.Limits{LoginTimeout: timeouts.server}}
			config.Authenticate = func(ctx context.Context, _ netserver.Login) (any, error) {
				cancelled.Store(false)
				<-ctx.Done()
				cancelled.Store(true)
				return nil, ctx.Err()
			}
			simulateBothWays(t, config, func(t *testing.T, g *game) {
				c := g.connect(netclient.Config{ConnectTimeout: timeouts.client}, g.dialer())
				g.playFor(900*time.Millisecond, c)
				require.NoError(t, c.Tick())
				g.playFor(300*time.Millisecond, c)
				require.ErrorIs(t, c.Tick(), transport.ErrTimeout)
				require.True(t, cancelled.Load())
			})
		})
	}
}

func TestLoginsPastTheCapWaitTheirTurn(t *testing.T) {
	simulateBothWays(t, netserver.Config{Authenticate: slowLogin, Limits: netserver.Limits{Logins: 2}}, func(t *testing.T, g *game) {
		var clients []*netclient.Client
		for range 5 {
			clients = append(clients, g.connect(slowUser, g.dialer()))
		}
		for _, admitted := range []int{2, 4, 5} {
			g.playFor(2200*time.Millisecond, clients...)
			for i, c := range clients {
				require.Equal(t, i < admitted, c.IsConnected(), "client %d of the first %d", i, admitted)
			}
		}
	})
}

func TestAWrongVersionAndAFullServerSaySo(t *testing.T) {
	simulateBothWays(t, netserver.Config{Version: "2.0", Limits: netserver.Limits{Connections: 1}}, func(t *testing.T, g *game) {
		_, err := g.JoinWith(servertest.Options{Host: g.host, Config: netclient.Config{Version: "1.0"}})
		require.ErrorIs(t, err, transport.ErrVersion)
		require.Regexp(t, `2\.0.*1\.0`, err)
		g.joinRemote()
		_, err = g.JoinWith(servertest.Options{Host: g.host})
		require.ErrorIs(t, err, transport.ErrFull)
	})
}

func TestARefusedClientTriesAgainWithAnotherLogin(t *testing.T) {
	config := netserver.Config{Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
		if string(login.Credentials) != "right" {
			return nil, netserver.Refuse(1, "")
		}
		return login.Route, nil
	}}
	simulateBothWays(t, config, func(t *testing.T, g *game) {
		var routes []any
		g.OnConnect(func(c *netserver.Conn) { routes = append(routes, c.Session()) })
		c := g.connect(netclient.Config{Credentials: []byte("wrong")}, g.dialer())
		g.playFor(5*tickLength, c)
		require.ErrorIs(t, c.Tick(), transport.ErrRefused)

		g.ok(c.SetLogin("north", []byte("right")))
		require.Error(t, c.SetLogin("south", make([]byte, 1<<16)), "too long, so the last login stands")
		g.ok(c.Connect(g.dialer()))
		g.playFor(5*tickLength, c)
		require.Equal(t, []any{"north"}, routes)
	})
}
