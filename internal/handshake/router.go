package handshake

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// routePoll is how often Route looks for the hellos that it is waiting for.
const routePoll = 5 * time.Millisecond

// An Acceptor takes a connection whose handshake is yet to start.
type Acceptor func(transport.Conn)

// Route reads the hello of each of a listener's connections, and hands the connection to what
// find returns for its route, or refuses it if that is nil. It returns once the listener is closed.
func Route(listener transport.Listener, limits Limits, find func(route string) Acceptor) error {
	arrivals := make(chan transport.Conn)
	var failure error
	go func() {
		defer close(arrivals)
		var link transport.Conn
		for link, failure = listener.Accept(); failure == nil; link, failure = listener.Accept() {
			arrivals <- link
		}
	}()
	(&router{limits: limits, find: find, places: places.New[*routed](limits.Handshakes)}).run(arrivals)
	if errors.Is(failure, net.ErrClosed) {
		return nil
	}
	return failure
}

type router struct {
	limits  Limits
	find    func(route string) Acceptor
	waiting []*routed // with some that have lost their places
	places  *places.Table[*routed]
}

// A routed connection gives its server the hello that the router has read.
type routed struct {
	transport.Conn
	deadline time.Time
	hello    *transport.Packet
	refused  bool
}

func (r *routed) Receive() (transport.Packet, bool, error) {
	if hello := r.hello; hello != nil {
		r.hello = nil
		return *hello, true, nil
	}
	return r.Conn.Receive()
}

func (r *router) run(arrivals <-chan transport.Conn) {
	ticker := time.NewTicker(routePoll)
	defer ticker.Stop()
	for {
		var poll <-chan time.Time
		if len(r.waiting) > 0 {
			poll = ticker.C
		}
		select {
		case <-poll:
			r.waiting = slices.DeleteFunc(r.waiting, func(link *routed) bool {
				return link.refused || r.dispatch(link) && r.places.Remove(link)
			})
		case link, open := <-arrivals:
			if !open {
				for _, link := range r.waiting {
					link.Close(&transport.CloseError{Reason: transport.ErrShutdown})
				}
				return
			}
			r.arrive(&routed{Conn: link, deadline: time.Now().Add(r.limits.HandshakeTimeout)})
		}
	}
}

func (r *router) arrive(link *routed) {
	if !r.dispatch(link) {
		r.waiting = append(r.waiting, link)
		takePlace(r.places, r.limits, link, link, func(loser *routed, reason *transport.CloseError) {
			loser.refused = true
			loser.Close(reason)
		})
	}
}

// dispatch reports whether the router is done with a connection.
func (r *router) dispatch(link *routed) bool {
	packet, ok, err := link.Receive()
	switch {
	case ok:
		err = r.handOver(link, packet)
	case err == nil && time.Now().Before(link.deadline):
		return false
	case err == nil:
		err = errNoHello
	}
	if err != nil {
		link.Close(closure.Of(err))
	}
	return true
}

func (r *router) handOver(link *routed, packet transport.Packet) error {
	hello, err := wire.ParseHello(packet.Payload)
	if err != nil {
		return err
	}
	var accept Acceptor
	if panics.Contain(nil, func() { accept = r.find(hello.Route) }, "route", hello.Route) != nil {
		return &transport.CloseError{Reason: transport.ErrInternal}
	}
	if accept == nil {
		return fmt.Errorf("%w: there is no route %.64q", transport.ErrRefused, hello.Route)
	}
	link.hello = &packet
	accept(link)
	return nil
}
