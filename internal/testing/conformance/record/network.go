package record

import (
	"strings"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A dial is the simulated connection behind one of the client's links.
type dial struct {
	name           string
	near, far      transport.QualityReporter
	routed, closed bool
	broken         bool // it is about to fail, and what is on its way is lost
	silent         bool // the client was last told so
}

// carry passes on an event of a link.
func (s *session) carry(e script.Item) {
	switch e.Name() {
	case "dial":
		d := &dial{name: e.Text(1)}
		d.near, d.far = s.link.Pair()
		s.dials = append(s.dials, d)
	case "send":
		d := s.dials[e.Int(1)]
		if !d.routed {
			s.connect(d, e.Bytes(3))
		}
		if !d.broken {
			_ = d.near.Send(transport.Channel(e.Int(2)), e.Bytes(3)) // arrivals reports a failure
		}
	case "close":
		d := s.dials[e.Int(1)]
		d.closed = true
		d.near.Close(&transport.CloseError{Reason: transport.Reason(e.Int(2))})
	}
}

func (s *session) connect(d *dial, first []byte) {
	hello, err := wire.ParseHello(first)
	s.must(err)
	d.routed = true
	if server := s.route(d.name, hello); server != nil {
		server.AcceptConn(d.far)
	} else if !strings.HasSuffix(d.name, byHand) {
		d.broken = true
	}
}

// byHand ends the name of a dialer that no server answers. The scenario may do that itself.
const byHand = "by hand"

// arrivals returns the actions that give the client what has reached its links.
func (s *session) arrivals() (actions []script.Item) {
	for number, d := range s.dials {
		if d.broken && !d.closed {
			d.closed = true
			d.near.Close(&transport.CloseError{Reason: transport.ErrNetwork})
			actions = append(actions, script.Item{"end", number, transport.ErrNetwork, 0, ""})
		}
		for !d.closed {
			p, ok, err := d.near.Receive()
			if err != nil {
				reason := closure.Of(err)
				d.closed, actions = true, append(actions, script.Item{"end", number, reason.Reason, reason.Code, reason.Text})
			}
			if !ok {
				break
			}
			actions = append(actions, script.Item{"receive", number, p.Channel, script.Hex(p.Payload), script.MicrosOf(p.Arrived.Sub(driver.Epoch))})
		}
		if silence := d.near.Quality().Silence; !d.closed && (d.silent || silence > time.Second) {
			d.silent, actions = silence > time.Second, append(actions, script.Item{"silence", number, script.MicrosOf(silence)})
		}
	}
	return actions
}

// breakLinks makes the client's open links to a dialer's name fail, or all of them for "".
func (s *session) breakLinks(name string) {
	for _, d := range s.dials {
		d.broken = d.broken || name == "" || d.name == name
	}
}

func (s *session) setLink(config linkmodel.Config) {
	config.Seed = s.Uint64()
	s.must(s.link.Set(config))
}

// A ticker is something that ticks at a steady rate.
type ticker struct {
	next, period time.Duration
	tick         func()
}

func (s *session) every(period time.Duration, tick func()) {
	s.tickers = append(s.tickers, &ticker{s.now + period, period, tick})
}

// pass lets time pass for all but the client.
func (s *session) pass(d time.Duration) {
	for end := s.now + d; ; {
		var first *ticker
		for _, t := range s.tickers {
			if t.next <= end && (first == nil || t.next < first.next) {
				first = t
			}
		}
		if first == nil {
			s.now = end
			return
		}
		s.now, first.next = first.next, first.next+first.period
		first.tick()
	}
}

// A bystander is the dialer of a client that is not recorded.
type bystander struct {
	transport.QualityReporter
	*session
	accept func(hello wire.Hello, far transport.Conn)
	far    transport.Conn // until it is accepted
}

func (b bystander) Dial() (transport.Conn, error) {
	link, err := linkmodel.New(goodLink, b.clock)
	if err != nil {
		return nil, err
	}
	b.QualityReporter, b.far = link.Pair()
	return &b, nil
}

// Now is the clock that netclient follows.
func (b *bystander) Now() time.Time { return b.clock() }

func (b *bystander) Send(channel transport.Channel, payload []byte) error {
	if b.far != nil {
		hello, err := wire.ParseHello(payload)
		b.must(err)
		b.accept(hello, b.far)
		b.far = nil
	}
	return b.QualityReporter.Send(channel, payload)
}
