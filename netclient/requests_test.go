package netclient_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// keepRequests returns the reply function of each request so far, by its text.
func (g *game) keepRequests() map[string]func(note, error) {
	replies := map[string]func(note, error){}
	netserver.HandleRequest(g.Server, func(_ *netserver.Conn, m knock, reply func(note, error)) { replies[m.Text] = reply })
	return replies
}

type outcome struct {
	reply string
	err   error
}

// ask sends a request, and returns where its outcomes will gather.
func (g *game) ask(m *member, text string) *[]outcome {
	var outcomes []outcome
	g.ok(netclient.Request(m.Client.Client, knock{text}, func(reply note, err error) {
		outcomes = append(outcomes, outcome{reply.Text, err})
	}))
	return &outcomes
}

func requireFailedOnce(t *testing.T, outcomes *[]outcome) error {
	t.Helper()
	require.Len(t, *outcomes, 1)
	require.Error(t, (*outcomes)[0].err)
	return (*outcomes)[0].err
}

func TestRepliesFindTheirRequestsInAnyOrderAndOnlyTheFirstCounts(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		replies, m, other := g.keepRequests(), g.join(), g.joinRemote()
		a, b, c := g.ask(m, "a"), g.ask(m, "b"), g.ask(other, "c")
		g.Step(1)
		replies["b"](note{"B"}, nil)
		replies["b"](note{}, errors.New("second thoughts"))
		replies["c"](note{"C"}, nil)
		g.Step(1)
		require.Empty(t, *a)
		replies["a"](note{"A"}, nil)
		g.Step(1)
		m.Close()
		require.Equal(t, [][]outcome{{{reply: "A"}}, {{reply: "B"}}, {{reply: "C"}}}, [][]outcome{*a, *b, *c})
		require.Zero(t, g.Stats().HandlerErrors)
	})
}

func TestRepliesMayComeFromOtherGoroutinesWhileTheServerTicks(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		var working sync.WaitGroup
		netserver.HandleRequest(g.Server, func(_ *netserver.Conn, m knock, reply func(note, error)) {
			for range 2 {
				working.Go(func() { reply(note(m), nil) })
			}
		})
		m := g.join()
		var asked []*[]outcome
		for i := range 100 {
			asked = append(asked, g.ask(m, fmt.Sprint(i)))
			g.Step(1)
		}
		working.Wait()
		g.Step(1)
		for i, outcomes := range asked {
			require.Equal(t, []outcome{{reply: fmt.Sprint(i)}}, *outcomes)
		}
	})
}

func TestAReplyKeepsItsPlaceAmongMessagesAndFollowsTheWrites(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		recordChanges(m, "coins", &copyOf(m, m.hero).Coins)
		netserver.HandleRequest(g.Server, func(c *netserver.Conn, _ knock, reply func(note, error)) {
			g.ok(g.Send(c, note{"before"}))
			reply(note{}, nil)
			g.ok(g.Send(c, note{"after"}))
			m.hero.Coins.Set(5)
		})
		g.ok(netclient.Request(m.Client.Client, knock{}, func(note, error) { m.add("reply") }))
		g.Step(1)
		require.Equal(t, []string{"coins 0>5", "note before", "reply", "note after"}, m.take())
	})
}

func TestAHandlersErrorReachesTheRequester(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		replies, m := g.keepRequests(), g.join()
		coded, plain := g.ask(m, "coded"), g.ask(m, "plain")
		g.Step(1)
		replies["coded"](note{"ignored"}, fmt.Errorf("buying: %w", &message.Error{Code: -7, Text: "sold out"}))
		replies["plain"](note{}, errors.New("closed"))
		g.Step(1)
		require.NoError(t, m.Tick())
		m.Close()
		require.Equal(t, []outcome{{err: &message.Error{Code: -7, Text: "sold out"}}}, *coded)
		require.Equal(t, []outcome{{err: &message.Error{Text: "closed"}}}, *plain)
	})
}

func TestARequestTimesOutOnceAndItsLateReplyIsIgnored(t *testing.T) {
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		synctest.Test(t, func(t *testing.T) {
			g := newGame(t, host, netserver.Config{})
			replies := g.keepRequests()
			m := g.joinWith(servertest.Options{Host: host, Config: netclient.Config{RequestTimeout: time.Second}})
			slow := g.ask(m, "slow")
			time.Sleep(time.Second - time.Millisecond)
			next := g.ask(m, "next")
			g.Step(1)
			require.Empty(t, *slow)

			time.Sleep(time.Millisecond)
			g.Step(1)
			replies["slow"](note{"late"}, nil)
			replies["next"](note{"in time"}, nil)
			g.Step(1)
			require.Equal(t, []outcome{{err: netclient.ErrRequestTimeout}}, *slow)
			require.Equal(t, []outcome{{reply: "in time"}}, *next)
		})
	})
}

func TestTheEndOfTheConnectionSettlesEveryRequest(t *testing.T) {
	for reason, end := range map[transport.Reason]func(*game, *member){
		transport.ErrKicked:   func(_ *game, m *member) { m.Conn.Kick(1, "") },
		transport.ErrShutdown: func(g *game, _ *member) { g.Close() },
	} {
		playBothWays(t, func(t *testing.T, g *game) {
			replies, m := g.keepRequests(), g.join()
			answered, open := g.ask(m, "answered"), g.ask(m, "open")
			g.Step(1)
			replies["answered"](note{"just in time"}, nil)
			end(g, m)
			replies["open"](note{"too late"}, nil)
			_ = g.Tick(nil) // fails after the shutdown
			require.ErrorIs(t, m.Tick(), reason)
			require.Equal(t, []outcome{{reply: "just in time"}}, *answered)
			require.ErrorIs(t, requireFailedOnce(t, open), reason)
		})
	}
}

func TestClosingSettlesEveryRequestAndRefusesNewOnes(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		open := g.ask(m, "open")
		m.Close()
		require.ErrorIs(t, requireFailedOnce(t, open), transport.ErrClosed)
		err := netclient.Request(m.Client.Client, knock{}, func(note, error) { t.Error("a request that was not sent had an outcome") })
		require.ErrorIs(t, err, netclient.ErrNotConnected)
	})
}

func TestARequestThatCannotBeAnsweredFailsAtOnce(t *testing.T) {
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		g := newGame(t, host, netserver.Config{Limits: netserver.Limits{Requests: 1}})
		m := g.join()
		unhandled := g.ask(m, "")
		g.Step(1)
		require.ErrorContains(t, requireFailedOnce(t, unhandled), "no handler")

		replies := g.keepRequests()
		var mistyped error
		g.ok(netclient.Request(m.Client.Client, knock{"first"}, func(_ clue, err error) { mistyped = err }))
		surplus := g.ask(m, "surplus")
		g.Step(1)
		require.ErrorContains(t, requireFailedOnce(t, surplus), "already waiting")

		replies["first"](note{}, nil)
		g.ask(m, "room again")
		g.Step(1)
		require.ErrorContains(t, mistyped, "not a clue")
		require.Contains(t, replies, "room again")
	})
}
