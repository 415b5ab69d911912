package discovery

import (
	"fmt"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport/internal/setup"
)

func TestEachNetworkIsAskedOnceAtItsBroadcastAddress(t *testing.T) {
	var addresses []net.Addr
	for _, text := range []string{"127.0.0.1/8", "192.168.1.20/24", "192.168.1.21/24", "10.1.2.3/22", "100.64.0.1/32", "fe80::1/64"} {
		ip, network, err := net.ParseCIDR(text)
		require.NoError(t, err)
		addresses = append(addresses, &net.IPNet{IP: ip, Mask: network.Mask})
	}
	assert.Equal(t, "[127.0.0.1 127.255.255.255 192.168.1.255 10.1.3.255]", fmt.Sprint(broadcastTargets(addresses)))
}

var neighbour = netip.MustParseAddr("192.0.2.9")

func newSearch() *search {
	return &search{app: "app", nonce: "n", games: map[string]Game{}, counts: map[netip.Addr]int{}}
}

func TestOnlySoundAnswersToThisSearchAreListed(t *testing.T) {
	const head = `{"kagami_discovery":1,"app":"app","nonce":"n","host":"h","game":`
	for answer, want := range map[string]string{
		head + `{"address":"7777","later":true}}`:       "192.0.2.9:7777",
		head + `{"address":"127.0.0.1:7777"}}`:          "",
		head + `{"address":"ws://LocalHost/"}}`:         "",
		head + `{"address":"7777","name":"\u001b[2J"}}`: "",
		head + `{"address":"7777","players":-1}}`:       "",
		head + `null}`: "",
		`{"kagami_discovery":1,"app":"app","nonce":"old","game":{"address":"7777"}}`:       "",
		`{"kagami_discovery":2,"app":"app","nonce":"n","host":"h","game":{"address":"1"}}`: "",
	} {
		s := newSearch()
		s.add([]byte(answer), neighbour)
		if assert.Equal(t, want != "", len(s.games) == 1, answer) {
			assert.Equal(t, want, s.games["h"].Address)
		}
	}
}

func TestOneMachineCannotFillTheList(t *testing.T) {
	s, from := newSearch(), neighbour
	for machine := range 5 {
		for i := range 300 {
			s.add(datagram{App: "app", Nonce: "n", Host: fmt.Sprint(machine, i), Game: &Game{Address: "7777"}}.encode(), from)
		}
		assert.Len(t, s.games, min(256*(machine+1), 1024))
		from = from.Next()
	}
}

func FuzzAnswer(f *testing.F) {
	for _, address := range []string{"7777", "kcp://[::]:1", "wss://example.com/a?b"} {
		f.Add(datagram{App: "app", Nonce: "n", Host: "h", Game: &Game{Name: "a", Address: address}}.encode())
	}
	f.Fuzz(func(t *testing.T, answer []byte) {
		s := newSearch()
		s.add(answer, neighbour)
		for _, game := range s.games {
			require.NoError(t, game.check())
			_, err := setup.Announced(game.Address, neighbour)
			require.NoError(t, err)
		}
	})
}
