package netclient_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A laggard is a server's end of a link, whose reliable channel can be held up.
type laggard struct {
	transport.Conn
	holding bool
	held    [][]byte
}

func (l *laggard) Send(channel transport.Channel, payload []byte) error {
	if l.holding && channel == transport.Reliable {
		l.held = append(l.held, bytes.Clone(payload))
		return nil
	}
	return l.Conn.Send(channel, payload)
}

// overtaken runs send while only unreliable payloads get through, and returns what the client
// hears once the rest has come, after wait.
func overtaken(t *testing.T, joined bool, wait time.Duration, send func(*game)) (heard []string) {
	synctest.Test(t, func(t *testing.T) {
		g := remoteGame(t)
		serverEnd, clientEnd := memory.Pipe()
		link := &laggard{Conn: serverEnd, holding: !joined}
		g.AcceptConn(link)
		c := &tapped{game: g, Client: g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return clientEnd }))}
		c.recordCalls(c.Client)
		c.recordLife(c.Client)
		c.step(2)
		c.take()

		link.holding = true
		send(g)
		c.step(1)
		require.Empty(t, c.take())
		time.Sleep(wait)
		link.holding = false
		for _, payload := range link.held {
			g.ok(link.Send(transport.Reliable, payload))
		}
		g.ok(c.Tick())
		heard = c.take()
	})
	return heard
}

func whisperToNewChest(texts ...string) func(*game) {
	return func(g *game) {
		c := spawnInView(g, &chest{})
		for _, text := range texts {
			g.ok(g.RPC(c, whisper{text}))
		}
	}
}

func TestAnUnreliableCallWaitsForWhatItHasOvertaken(t *testing.T) {
	require.Equal(t, []string{"spawn chest", "unreliable rpc a", "unreliable rpc b"},
		overtaken(t, true, 900*time.Millisecond, whisperToNewChest("a", "b")))
	require.Equal(t, []string{"connect", "whisper a"},
		overtaken(t, false, 900*time.Millisecond, func(g *game) { g.ok(g.Broadcast(whisper{"a"})) }))
}

func TestWaitingCallsAreBounded(t *testing.T) {
	require.Equal(t, []string{"spawn chest"}, overtaken(t, true, 1100*time.Millisecond, whisperToNewChest("a")))

	for padding, kept := range map[int]int{0: 4096, 500: 2000} {
		texts := make([]string, 5000)
		for i := range texts {
			texts[i] = fmt.Sprint(strings.Repeat(".", padding), i)
		}
		heard := overtaken(t, true, 0, whisperToNewChest(texts...))[1:]
		require.InEpsilon(t, kept, len(heard), 0.02)
		require.Equal(t, "unreliable rpc "+texts[len(texts)-1], heard[len(heard)-1], "the oldest are dropped")
	}
}
