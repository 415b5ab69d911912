package netclient_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// askingGame has a login that asks each challenge in turn. The session is the answers.
func askingGame(t *testing.T, limits netserver.Limits, challenges ...string) *game {
	return newGame(t, false, netserver.Config{Limits: limits, Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
		var answers []string
		for _, challenge := range challenges {
			answer, err := login.Ask([]byte(challenge))
			if err != nil {
				return nil, err
			}
			answers = append(answers, string(answer))
		}
		return answers, nil
	}})
}

func answering(handler func(challenge []byte, answer func([]byte))) servertest.Options {
	return servertest.Options{Setup: func(c *netclient.Client) { c.HandleChallenge(handler) }}
}

func echo(challenge []byte, answer func([]byte)) { answer(challenge) }

func TestALoginMayTakeSeveralRounds(t *testing.T) {
	long := string(make([]byte, 32<<10))
	g := askingGame(t, netserver.Limits{}, "nonce", "", long)
	c, err := g.JoinWith(answering(func(challenge []byte, answer func([]byte)) {
		answer(challenge)
		answer([]byte("only the first call counts"))
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"nonce", "", long}, c.Conn.Session())
}

func TestALoginOfSeveralRoundsHasLimits(t *testing.T) {
	for name, c := range map[string]struct {
		challenges []string
		options    servertest.Options
		reason     transport.Reason
		text       string // in the client's error or the server's log
	}{
		"rounds":     {make([]string, 17), answering(echo), transport.ErrRefused, "16 times at most"},
		"challenge":  {[]string{string(make([]byte, 32<<10+1))}, answering(echo), transport.ErrRefused, "a challenge of 32769 bytes"},
		"no handler": {[]string{""}, servertest.Options{}, transport.ErrRefused, "has no HandleChallenge"},
		"answer": {[]string{""}, answering(func(_ []byte, answer func([]byte)) { answer(make([]byte, 32<<10+1)) }),
			transport.ErrTooLarge, "an answer of 32769 bytes"},
	} {
		g := askingGame(t, netserver.Limits{}, c.challenges...)
		_, err := g.JoinWith(c.options)
		assert.ErrorIs(t, err, c.reason, name)
		assert.Contains(t, fmt.Sprint(err, &g.log), c.text, name)
	}
}

func TestClientsThatNeverAnswerHoldNobodyUpAndTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := askingGame(t, netserver.Limits{Logins: 1}, "nonce")
		silent := g.connect(netclient.Config{}, g.dialer())
		silent.HandleChallenge(func([]byte, func([]byte)) {})
		_, err := g.JoinWith(answering(echo))
		require.NoError(t, err)
		require.NoError(t, silent.Tick())

		time.Sleep(20 * time.Second)
		g.Step(1)
		requireClosed(t, transport.CloseError{Reason: transport.ErrTimeout, Text: "the login took too long"}, silent.Tick())
	})
}

func TestAReleasedClientIsToldThatItCannotAnswerAChallenge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := askingGame(t, netserver.Limits{}, "nonce")
		client := g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(g.Server)) }))
		g.Step(1)
		synctest.Wait()
		g.Step(1)
		requireClosed(t, transport.CloseError{Reason: transport.ErrVersion, Text: "this client is too old to answer a login's challenge"}, client.Tick())
	})
}

func TestAnAnswerThatTheLoginHasStoppedWaitingForIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, false, netserver.Config{ResumeWindow: resumeWindow, Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			go login.Ask([]byte("optional")) //nolint:errcheck // the login goes on without it
			time.Sleep(time.Second)
			return nil, nil
		}})
		var answer func([]byte)
		client := g.connect(netclient.Config{}, g.dialer())
		client.HandleChallenge(func(_ []byte, a func([]byte)) { answer = a })
		g.Step(1)
		synctest.Wait()
		g.Step(1)
		require.NoError(t, client.Tick())
		time.Sleep(2 * time.Second)
		g.Step(1) // it admits the client, which has yet to hear of that
		answer([]byte("late"))
		for range 2 * ticksPerSecond {
			g.Step(1)
			require.NoError(t, client.Tick())
		}
		assert.NotNil(t, client.LocalPlayer(), "and the answer is not counted as input, which the client would refuse")
	})
}
