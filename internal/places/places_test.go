package places_test

import (
	"net"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/testing/seeded"
)

type textAddr string

func (textAddr) Network() string  { return "text" }
func (a textAddr) String() string { return string(a) }

func TestOnePeerHasOneKey(t *testing.T) {
	tcp := func(s string) net.Addr { return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(s)) }
	peers := [][]net.Addr{
		{nil, textAddr("memory"), textAddr("relay:7"), (*net.TCPAddr)(nil)},
		{tcp("192.0.2.1:1"), tcp("[::ffff:192.0.2.1]:2"), textAddr("192.0.2.1:3"), &net.IPAddr{IP: net.IPv4(192, 0, 2, 1)}},
		{tcp("192.0.2.2:1"), &net.UDPAddr{IP: net.IPv4(192, 0, 2, 2)}},
		{tcp("[2001:db8::1]:1"), tcp("[2001:db8::ffff:0:0:2%eth0]:1")},
		{tcp("[2001:db8:0:1::1]:1")},
	}
	for i, addrs := range peers {
		for _, addr := range addrs {
			assert.Equal(t, i > 0, places.KeyOf(addr).IsIP(), "%v", addr)
			for j, other := range peers {
				assert.Equal(t, i == j, places.KeyOf(addr) == places.KeyOf(other[0]), "%v and %v", addr, other[0])
			}
		}
	}
}

func TestTableAgreesWithAPlainList(t *testing.T) {
	type entry struct {
		key   places.Key
		value int
	}
	seeded.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 8).Draw(t, "limit")
		table := places.New[int](limit)
		var model []entry // oldest first
		held := map[places.Key]int{}
		remove := func(value int) bool {
			i := slices.IndexFunc(model, func(e entry) bool { return e.value == value })
			if i >= 0 {
				held[model[i].key]--
				model = slices.Delete(model, i, i+1)
			}
			return i >= 0
		}
		for range 100 {
			value := rapid.IntRange(1, 20).Draw(t, "value")
			if had := remove(value); rapid.IntRange(0, 3).Draw(t, "step") == 0 {
				require.Equal(t, had, table.Remove(value))
				continue
			}
			key := places.KeyOfIP(netip.AddrFrom4([4]byte{192, 0, 2, rapid.ByteMax(5).Draw(t, "peer")}))
			loser, want := 0, places.Added
			if len(model) == limit {
				want = places.Refused
				most := held[key]
				for _, e := range model {
					if held[e.key] > most {
						most, loser, want = held[e.key], e.value, places.Displaced
					}
				}
			}
			if want != places.Refused {
				remove(loser)
				model = append(model, entry{key, value})
				held[key]++
			}
			displaced, outcome := table.Add(key, value)
			require.Equal(t, want, outcome)
			require.Equal(t, loser, displaced)
			require.Equal(t, len(model), table.Len())
			require.Equal(t, held[key], table.Held(key))
		}
	})
}
