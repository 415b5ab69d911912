package discovery

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/kagami/kagami/transport/internal/setup"
)

const (
	// queries is how many times Find asks, since Wi-Fi does not repeat a lost broadcast.
	queries  = 3
	maxGames = 1024
	// maxPerAddress keeps one machine from filling the list.
	maxPerAddress = 256
)

// Find is [Config.Find] with the defaults.
func Find(ctx context.Context, app string) ([]Game, error) { return Config{}.Find(ctx, app) }

// Find returns the games that hosts of app announce, once each and by name, whatever their versions.
// It blocks for Config.Wait. If ctx ends sooner, it returns those found so far with the error.
func (c Config) Find(ctx context.Context, app string) ([]Game, error) {
	c, err := c.checked(app)
	if err == nil && len(c.Targets) == 0 {
		c.Targets, err = localTargets()
	}
	if err != nil {
		return nil, wrap(err)
	}
	socket, err := net.ListenUDP("udp4", nil)
	if err != nil {
		return nil, wrap(err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	s := search{socket: socket, app: app, nonce: rand.Text(), games: map[string]Game{}, counts: map[netip.Addr]int{}}
	for range queries {
		if err = s.ask(c.Targets, uint16(c.Port)); err == nil {
			err = s.collect(c.Wait / queries)
		}
		if err != nil {
			err = cmp.Or(ctx.Err(), wrap(err))
			break
		}
	}
	return slices.SortedFunc(maps.Values(s.games), func(a, b Game) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Address, b.Address))
	}), err
}

type search struct {
	socket     *net.UDPConn
	app, nonce string
	games      map[string]Game // by host id
	counts     map[netip.Addr]int
}

// ask fails only if no target could be asked: one network that is down must not hide the others.
func (s *search) ask(targets []netip.Addr, port uint16) error {
	query := padded(datagram{App: s.app, Nonce: s.nonce}.encode())
	var failures []error
	for _, target := range targets {
		if _, err := s.socket.WriteToUDPAddrPort(query, netip.AddrPortFrom(target.Unmap(), port)); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) < len(targets) {
		return nil
	}
	return errors.Join(failures...)
}

func (s *search) collect(wait time.Duration) error {
	buffer, err := make([]byte, readBytes), s.socket.SetReadDeadline(time.Now().Add(wait))
	for err == nil {
		var n int
		var from netip.AddrPort
		if n, from, err = s.socket.ReadFromUDPAddrPort(buffer); err == nil {
			s.add(buffer[:n], from.Addr().Unmap())
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

func (s *search) add(b []byte, from netip.Addr) {
	answer, ok := decode(b, s.app)
	if !ok || answer.Nonce != s.nonce || answer.Game == nil || answer.Game.check() != nil {
		return
	}
	if _, known := s.games[answer.Host]; known || len(s.games) == maxGames || s.counts[from] == maxPerAddress {
		return
	}
	var err error
	if answer.Game.Address, err = setup.Announced(answer.Game.Address, from); err == nil {
		s.games[answer.Host] = *answer.Game
		s.counts[from]++
	}
}

// localTargets lists this machine, and each network's own broadcast address: 255.255.255.255
// would leave by one interface only.
func localTargets() ([]netip.Addr, error) {
	addresses, err := net.InterfaceAddrs()
	return broadcastTargets(addresses), err
}

func broadcastTargets(addresses []net.Addr) []netip.Addr {
	targets := []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	for _, address := range addresses {
		network, err := netip.ParsePrefix(address.String())
		if err != nil || !network.Addr().Is4() || network.Bits() > 30 { // longer ones have no broadcast
			continue
		}
		ip := network.Addr().As4()
		for i, mask := range net.CIDRMask(network.Bits(), 32) {
			ip[i] |= ^mask
		}
		if target := netip.AddrFrom4(ip); !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}
