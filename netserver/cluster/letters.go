package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

const (
	// letterTime is how long a message to a player looks for it.
	letterTime = 10 * time.Second
	// letterOverhead is what a waiting message counts for, besides its body. They may take bus.MaxBytes.
	letterOverhead = 4 << 10
)

// ErrOffline says that a user has no connection in any zone.
var ErrOffline = errors.New("kagami: cluster: the user is not connected")

// playerLetters are a node's messages to players. Each user's go one at a time, so that none
// overtakes another while the player crosses a border.
type playerLetters struct {
	mu     sync.Mutex
	queues map[string][]playerLetter
	bytes  int
}

type playerLetter struct {
	letter
	deadline time.Time
	done     func(error)
}

// SendToPlayer sends a message to a user's client, wherever its player is. It does not wait. One
// node's messages to a user arrive in order, and at most once.
//
// Unless SendToPlayer returns an error, done is called on another goroutine, if it is not nil. It gets
// nil once the user's zone has sent the message, or [ErrOffline]. After any other error that is unknown.
func (n *Node) SendToPlayer(user string, m any, done func(error)) error {
	l, err := n.compose(m)
	if err != nil {
		return err
	}
	ls := &n.letters
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.bytes >= bus.MaxBytes {
		return fmt.Errorf("%w: over %d bytes of messages to players are waiting", transport.ErrFull, bus.MaxBytes)
	}
	if l.User = user; ls.queues == nil {
		ls.queues = map[string][]playerLetter{}
	}
	queue, busy := ls.queues[user]
	ls.queues[user] = append(queue, playerLetter{l, time.Now().Add(letterTime), done})
	if ls.bytes += len(l.Body) + letterOverhead; !busy {
		go n.sendQueue(user)
	}
	return nil
}

func (n *Node) sendQueue(user string) {
	for l, ok := n.letters.next(user); ok; l, ok = n.letters.next(user) {
		if err := n.findPlayer(l); l.done != nil {
			l.done(err)
		}
	}
}

// next removes an empty queue.
func (ls *playerLetters) next(user string) (l playerLetter, ok bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	queue := ls.queues[user]
	if len(queue) == 0 {
		delete(ls.queues, user)
		return l, false
	}
	l, queue[0], ls.queues[user] = queue[0], l, queue[1:]
	ls.bytes -= len(l.Body) + letterOverhead
	return l, true
}

func (n *Node) findPlayer(l playerLetter) error {
	t := n.term.Load()
	if t == nil {
		return errNotJoined
	}
	ctx, cancel := context.WithDeadline(t.ctx, l.deadline)
	defer cancel()
	return keepTrying(ctx, func() (done bool, err error) {
		zone, stored, err := t.store.Locate(ctx, l.User, "")
		if err != nil {
			return true, err
		} else if zone == "" {
			return true, ErrOffline
		}
		// One with no answer may have been sent, so it is not tried again.
		switch answer, err := request[outcome](ctx, t, zoneAddress(zone), kindToPlayer, store.Encode(l.letter), letterTime); {
		case err != nil || answer.Sent:
			return true, err
		case answer.Refusal != "":
			return true, fmt.Errorf("kagami: cluster: the zone %q: %s", zone, answer.Refusal)
		case answer.Offline || stored && !answer.Moving:
			return true, ErrOffline
		}
		return false, nil
	})
}
