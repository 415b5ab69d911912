package memory

import (
	"context"
	"math"
	"net"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/hub"
)

// A Listener accepts the connections that its Dialer opens.
type Listener struct{ hub *hub.Hub }

// Listen returns a new Listener.
func Listen() *Listener { return &Listener{hub.New(math.MaxInt)} }

// Dialer returns a dialler for l. Once l is closed, Dial fails with transport.ErrShutdown.
func (l *Listener) Dialer() transport.Dialer { return dialer{l.hub} }

// Accept implements transport.Listener.
func (l *Listener) Accept() (transport.Conn, error) { return l.hub.Accept() }

// Addr implements transport.Listener.
func (l *Listener) Addr() net.Addr { return addr{} }

// Close implements transport.Listener.
func (l *Listener) Close() error {
	l.hub.Close()
	return nil
}

// Shutdown implements transport.Shutdowner. It never has to wait.
func (l *Listener) Shutdown(context.Context) error { return l.Close() }

type dialer struct{ hub *hub.Hub }

func (d dialer) Dial() (transport.Conn, error) {
	seat, refusal := d.hub.Admit()
	if refusal != nil {
		return nil, refusal
	}
	client, server := newPipe(seat.Leave)
	seat.Offer(server)
	return client, nil
}
