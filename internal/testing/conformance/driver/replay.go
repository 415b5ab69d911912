package driver

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/transport"
)

// ReplayFolder plays each recording in a folder, and writes its events beside it.
func ReplayFolder(dir string) error {
	names, err := script.Names(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := replayFile(dir, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func replayFile(dir, name string) error {
	recording, err := script.Read(dir, name)
	if err != nil {
		return err
	}
	replay, err := NewReplay(recording.Config)
	if err != nil {
		return err
	}
	events := make([][]script.Item, len(recording.Steps))
	for i, step := range recording.Steps {
		if events[i], err = replay.Play(step); err != nil {
			return err
		}
	}
	return script.WriteLines(filepath.Join(dir, name+".got"), events...)
}

// Epoch is the moment that a recording's times count from.
var Epoch = time.Unix(1e9, 0)

// A Replay is a client whose clock and links follow a recording.
type Replay struct {
	driver *driver
	now    time.Time
	links  []*link
	events []script.Item
}

// NewReplay returns a client that has yet to connect.
func NewReplay(config script.Config) (r *Replay, err error) {
	r = new(Replay)
	r.driver, err = newDriver(config, func(name string) transport.Dialer { return dialer{r, name} }, r.emit)
	return r, err
}

func (r *Replay) emit(event ...any) { r.events = append(r.events, event) }

// Play returns the events of a step.
func (r *Replay) Play(step script.Step) ([]script.Item, error) {
	r.now, r.events = Epoch.Add(step.At.Duration()), []script.Item{}
	for _, a := range step.Do {
		switch a.Name() {
		case "receive":
			l := r.link(a)
			l.packets = append(l.packets, transport.Packet{Channel: transport.Channel(a.Int(2)), Payload: a.Bytes(3), Arrived: Epoch.Add(a.Time(4))})
		case "end":
			r.link(a).end(&transport.CloseError{Reason: transport.Reason(a.Int(2)), Code: int32(a.Int(3)), Text: a.Text(4)})
		case "silence":
			r.link(a).silence = a.Time(2)
		default:
			if err := r.driver.do(a); err != nil {
				return nil, err
			}
		}
	}
	return r.events, nil
}

// link lets a client that has failed to dial play on, so that the comparison can say so.
func (r *Replay) link(a script.Item) *link {
	if a.Int(1) >= len(r.links) {
		return new(link)
	}
	return r.links[a.Int(1)]
}

type dialer struct {
	replay *Replay
	name   string
}

func (d dialer) Encrypted() bool { return strings.HasPrefix(d.name, "tls") }

func (d dialer) Dial() (transport.Conn, error) {
	r := d.replay
	l := &link{replay: r, number: len(r.links)}
	r.links = append(r.links, l)
	r.emit("dial", d.name)
	return l, nil
}

type link struct {
	replay  *Replay
	number  int
	packets []transport.Packet
	silence time.Duration
	reason  *transport.CloseError
}

// Now is the clock that netclient follows.
func (l *link) Now() time.Time { return l.replay.now }

func (l *link) Quality() transport.Quality { return transport.Quality{Silence: l.silence} }
func (*link) Flush()                       {}
func (*link) Queued() int                  { return 0 }
func (*link) RemoteAddr() net.Addr         { return nil }

func (l *link) Send(channel transport.Channel, payload []byte) error {
	if l.reason != nil {
		return l.reason
	}
	l.replay.emit("send", l.number, channel, fmt.Sprintf("%x", payload))
	return nil
}

func (l *link) Receive() (p transport.Packet, ok bool, err error) {
	switch {
	case len(l.packets) > 0:
		p, l.packets, ok = l.packets[0], l.packets[1:], true
	case l.reason != nil:
		err = l.reason
	}
	return p, ok, err
}

func (l *link) end(reason *transport.CloseError) {
	if l.reason == nil {
		l.reason = reason
	}
}

func (l *link) Close(reason *transport.CloseError) {
	if l.packets = nil; l.reason == nil {
		l.replay.emit("close", l.number, reason.Reason)
	}
	l.end(reason)
}
