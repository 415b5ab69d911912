package discovery_test

import (
	"context"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport/discovery"
)

// loopback returns settings with a port of their own, under which nothing leaves this machine.
func loopback(t *testing.T) discovery.Config {
	return discovery.Config{Port: ports.Reserve(t), Wait: 450 * time.Millisecond, Targets: []netip.Addr{netip.MustParseAddr("127.0.0.1")}}
}

func announce(t *testing.T, config discovery.Config, app string, game discovery.Game) *discovery.Announcer {
	a, err := config.Announce(app, game)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	return a
}

func find(t *testing.T, config discovery.Config) []discovery.Game {
	games, err := config.Find(t.Context(), "skirmish")
	require.NoError(t, err)
	return games
}

func TestAGameIsFoundAsLastUpdatedUntilItCloses(t *testing.T) {
	t.Parallel()
	config, game := loopback(t), discovery.Game{Name: `"鏡" <b>`, Version: "1.2", Players: 1, MaxPlayers: 8, Address: ":7777"}
	host := announce(t, config, "skirmish", game)
	game.Players = 2
	require.NoError(t, host.Update(game))
	require.Error(t, host.Update(discovery.Game{}))
	game.Address = "127.0.0.1:7777"
	assert.Equal(t, []discovery.Game{game}, find(t, config))

	require.NoError(t, host.Close())
	assert.Empty(t, find(t, config))
}

func TestHostsOnOneMachineShareThePortAndAddressesAreCompleted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux broadcasts on loopback")
	}
	t.Parallel()
	config := loopback(t)
	config.Targets = append(config.Targets, netip.MustParseAddr("127.255.255.255"))
	announce(t, config, "another app", discovery.Game{Address: "1"})
	var want []discovery.Game
	for i, c := range [][2]string{
		{" 7777 ", "127.0.0.1:7777"}, {"[::]:7777", "127.0.0.1:7777"}, {"KCP://0.0.0.0:7777", "kcp://127.0.0.1:7777"},
		{":8080/play", "ws://127.0.0.1:8080/play"}, {"https://example.com/play", "wss://example.com/play"}, {"192.0.2.1:7", "192.0.2.1:7"},
	} {
		name := string(rune('a' + i))
		announce(t, config, "skirmish", discovery.Game{Name: name, Address: c[0]})
		want = append(want, discovery.Game{Name: name, Address: c[1]})
	}
	assert.Equal(t, want, find(t, config))
}

func TestAnAnswerIsNeverLargerThanItsQuery(t *testing.T) {
	config := loopback(t)
	announce(t, config, "skirmish", discovery.Game{Name: "den", Address: "7777"})
	socket, err := net.DialUDP("udp4", nil, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: config.Port})
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.SetReadDeadline(time.Now().Add(10*time.Second)))
	ask := func(nonce string, size int) {
		query := `{"kagami_discovery":1,"app":"skirmish","nonce":"` + nonce + `"}`
		_, err := socket.Write([]byte(query + strings.Repeat(" ", size-len(query))))
		require.NoError(t, err)
	}
	answer := func() string {
		buffer := make([]byte, 2000)
		n, err := socket.Read(buffer)
		require.NoError(t, err)
		return string(buffer[:n])
	}
	ask("a", 1200)
	first := answer()
	assert.Regexp(t, `^{"kagami_discovery":1,"app":"skirmish","nonce":"a","host":"\w+",`+
		`"game":{"name":"den","version":"","players":0,"max_players":0,"address":"7777"}}$`, first)

	ask("b", len(first)-1)
	ask("<", len(first)) // which the answer has to escape
	ask("c", len(first))
	assert.Contains(t, answer(), `"nonce":"c"`)
}

func TestFindStopsWithItsContext(t *testing.T) {
	config := loopback(t)
	config.Wait = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := config.Find(ctx, "skirmish")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	config := loopback(t)
	for cause, game := range map[string]discovery.Game{
		"no host or port":       {},
		"missing port":          {Address: "example.com"},
		"can have port 0":       {Address: ":0"},
		"user and password":     {Address: "ws://me:secret@example.com"},
		"no control characters": {Address: "1", Name: "a\nb"},
		"must be UTF-8":         {Address: "1", Version: "\xff"},
		"must not be negative":  {Address: "1", Players: -1},
		"bytes too long":        {Address: "1", Name: strings.Repeat("a", 1200)},
	} {
		_, err := config.Announce("skirmish", game)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}
	for cause, change := range map[string]func(*discovery.Config){
		"the port 70000":      func(c *discovery.Config) { c.Port = 70000 },
		"is negative":         func(c *discovery.Config) { c.Wait = -1 },
		"not an IPv4 address": func(c *discovery.Config) { c.Targets = []netip.Addr{netip.IPv6Loopback()} },
	} {
		bad := config
		change(&bad)
		_, err := bad.Find(t.Context(), "skirmish")
		assert.ErrorContains(t, err, cause)
	}
	_, err := config.Find(t.Context(), "")
	require.ErrorContains(t, err, "the app's name has 0 bytes")
	_, err = config.Find(t.Context(), strings.Repeat("<", 128))
	assert.NoError(t, err, "the longest name, with every byte escaped")
}
