package roomclient

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/dialing"
	"github.com/kagami/kagami/transport"
)

// dialers are the ways to a lobby and its rooms. They remember which one the lobby has needed,
// so that a network that blocks the first does not cost its time-out again for each room.
type dialers struct {
	list   []transport.Dialer
	latest int
}

// A watchedDialer is one of the list, for the lobby's use.
type watchedDialer struct {
	*dialers
	index int
}

func (w watchedDialer) Dial() (transport.Conn, error) {
	w.latest = w.index
	return w.list[w.index].Dial()
}

func (w watchedDialer) Encrypted() bool { return !dialing.IsPlain(w.list[w.index]) }

func (d *dialers) watched() (list []transport.Dialer) {
	for i := range d.list {
		list = append(list, watchedDialer{d, i})
	}
	return list
}

// bestFirst starts with the lobby's dialer. If that is encrypted, it leaves out those that are not.
func (d *dialers) bestFirst() []transport.Dialer {
	list := slices.Concat(d.list[d.latest:], d.list[:d.latest])
	if !dialing.IsPlain(list[0]) {
		list = slices.DeleteFunc(list, dialing.IsPlain)
	}
	return list
}

// dialersTo returns the ways to the node of a room. Like a transfer, it never drops TLS.
func (c *Client) dialersTo(address string) ([]transport.Dialer, error) {
	own := c.dialers.bestFirst()
	if address == "" {
		return own, nil
	}
	var list []transport.Dialer
	err := errors.New("the client has no HandleTransfer")
	if c.dialersFor != nil {
		list, err = c.dialersFor(address)
	}
	switch {
	case err != nil:
	case len(list) == 0 || slices.Contains(list, nil):
		err = errors.New("HandleTransfer gave no dialer")
	case !dialing.IsPlain(own[0]) && slices.ContainsFunc(list, dialing.IsPlain):
		err = errors.New("HandleTransfer gave a dialer that would drop TLS")
	default:
		return list, nil
	}
	return nil, fmt.Errorf("kagami: the room is at %q: %w", address, err)
}
