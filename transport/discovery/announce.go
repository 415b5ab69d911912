package discovery

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/transport/internal/setup"
)

// answersPerSecond is enough for hundreds of players who search at once.
const answersPerSecond = 2000

// An Announcer answers the clients that look for its app. Its methods may be called from any goroutine.
type Announcer struct {
	app, id string
	game    atomic.Pointer[Game]
	socket  *net.UDPConn
	serving sync.WaitGroup
	err     error // what ended serve
}

// Announce is [Config.Announce] with the defaults.
func Announce(app string, game Game) (*Announcer, error) { return Config{}.Announce(app, game) }

// Announce answers queries on every interface until Close. app names the program, the same in all
// its versions, so that other programs' clients do not list the game.
func (c Config) Announce(app string, game Game) (*Announcer, error) {
	c, err := c.checked(app)
	if err != nil {
		return nil, wrap(err)
	}
	a := &Announcer{app: app, id: rand.Text()}
	if err := a.Update(game); err != nil {
		return nil, err
	}
	// Given any multicast address, package net binds every interface to a port that others may share.
	if a.socket, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4allsys, Port: c.Port}); err != nil {
		return nil, wrap(err)
	}
	a.serving.Go(func() { a.err = a.serve() })
	return a, nil
}

// Update replaces what is announced. After an error the earlier game still is.
func (a *Announcer) Update(game Game) error {
	_, err := setup.Announced(game.Address, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	if err = errors.Join(game.check(), err); err != nil {
		return wrap(err)
	}
	if over := len(a.answer(strings.Repeat("n", maxTokenBytes), &game)) - datagramBytes; over > 0 {
		return wrap(fmt.Errorf("the game's name, version and address are %d bytes too long for one datagram", over))
	}
	a.game.Store(&game)
	return nil
}

func (a *Announcer) answer(nonce string, game *Game) []byte {
	return datagram{App: a.app, Nonce: nonce, Host: a.id, Game: game}.encode()
}

func (a *Announcer) serve() error {
	buffer, limiter := make([]byte, readBytes), rate.NewLimiter(answersPerSecond, answersPerSecond)
	for {
		n, from, err := a.socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return err
		}
		query, ok := decode(buffer[:n], a.app)
		if !ok || query.Game != nil {
			continue
		}
		// The sender's address may be forged, so an answer must not be larger than its query.
		if answer := a.answer(query.Nonce, a.game.Load()); len(answer) <= n && limiter.Allow() {
			_, _ = a.socket.WriteToUDPAddrPort(answer, from) // the client asks again
		}
	}
}

// Close stops answering. It returns the error, if any, that had stopped that before.
func (a *Announcer) Close() error {
	_ = a.socket.Close() // it fails only when repeated
	if a.serving.Wait(); errors.Is(a.err, net.ErrClosed) {
		return nil
	}
	return wrap(a.err)
}
