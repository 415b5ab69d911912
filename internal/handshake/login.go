package handshake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A login is one call of Authenticate.
type login struct {
	cancel  context.CancelFunc
	expired <-chan struct{}
	verdict chan verdict
	running *counter
	// answer is the client's, until the login has its turn to go on.
	answer []byte

	mu        sync.Mutex
	rounds    int
	challenge []byte      // a payload that is yet to be sent
	answers   chan []byte // set while Ask waits
	ended     bool
}

type verdict struct {
	session any
	err     error
}

// A counter counts the logins that are running, but not those that wait for their clients.
type counter struct {
	mu    sync.Mutex
	count int
	aside int           // those of count that wait for a redirect's address, and hold nobody up
	idle  chan struct{} // closed when count falls to 0
}

func (c *counter) setAside(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aside += n
}

// busy returns how many logins count against the limit.
func (c *counter) busy() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count - c.aside
}

func (c *counter) add(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count += n; n > 0 && c.count == n {
		c.idle = make(chan struct{})
	} else if n < 0 && c.count == 0 {
		close(c.idle)
	}
}

// awaitIdle waits until the count is 0.
func (c *counter) awaitIdle() {
	c.mu.Lock()
	count, idle := c.count, c.idle
	c.mu.Unlock()
	if count > 0 {
		<-idle
	}
}

var (
	errLoginTimeout = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the login took too long"}
	errLoginOver    = errors.New("kagami: the client has gone, or its login has timed out or ended")
	errNoRounds     = &transport.CloseError{Reason: transport.ErrVersion, Text: "this client is too old to answer a login's challenge"}
)

// AwaitLogins waits until every authentication has returned, or waits for its client.
func (q *Queue) AwaitLogins() { q.running.awaitIdle() }

// Panics returns how many calls of Authenticate have panicked.
func (q *Queue) Panics() uint64 { return q.panics.Load() }

func (q *Queue) stepLogin(c *Client, now time.Time) (passed bool, err error) {
	l := c.login
	if l != nil {
		select {
		case v := <-l.verdict:
			if c.Session = v.session; v.err != nil {
				return false, Refusal(q.config.Logger, c.ID, c.Link, v.err)
			}
			return true, nil
		default:
			l.sendChallenge(c.Link)
		}
	}
	switch {
	case !now.Before(c.deadline):
		return false, errLoginTimeout
	case q.running.busy() >= q.config.Logins:
	case l == nil:
		q.startLogin(c, c.deadline.Sub(now))
	case l.answer != nil:
		l.goOn(l.answer)
		l.answer = nil
	}
	return false, nil
}

// startLogin calls Authenticate, which keeps its place among the running logins until it
// returns, even if its connection has gone.
func (q *Queue) startLogin(c *Client, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	l := &login{cancel: cancel, expired: ctx.Done(), verdict: make(chan verdict, 1), running: &q.running}
	c.login = l
	q.running.add(1)
	go func() {
		v := verdict{err: &transport.CloseError{Reason: transport.ErrInternal}}
		defer func() {
			if value := recover(); value != nil {
				panics.Log(q.config.Logger, value, "conn", c.ID)
				q.panics.Add(1)
			}
			l.goOn(nil)
			l.verdict <- v
			q.running.add(-1)
		}()
		if v.session, v.err = q.config.Authenticate(ctx, c); v.err != nil && ctx.Err() != nil {
			v.err = errLoginTimeout
		}
	}()
}

// Ask sends the client a challenge, and waits for its answer. It is for Authenticate to call.
// Meanwhile the login gives up its place, so that clients who never answer hold nobody up.
func (c *Client) Ask(challenge []byte) ([]byte, error) {
	switch {
	case !c.Hello.Current:
		return nil, errNoRounds
	case len(challenge) > wire.MaxHelloBytes:
		return nil, fmt.Errorf("kagami: a challenge of %d bytes, past %d", len(challenge), wire.MaxHelloBytes)
	}
	l := c.login
	answers, err := l.pause(challenge)
	if err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		if answer != nil {
			return answer, nil
		}
	case <-l.expired:
		l.goOn(nil)
	}
	return nil, errLoginOver
}

func (l *login) pause(challenge []byte) (answers <-chan []byte, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ended:
		return nil, errLoginOver
	case l.answers != nil:
		return nil, errors.New("kagami: another Ask is waiting for this client")
	case l.rounds == wire.MaxChallenges:
		return nil, fmt.Errorf("kagami: a login may ask %d times at most", wire.MaxChallenges)
	}
	l.rounds++
	l.challenge, l.answers = append([]byte{wire.OutChallenge}, challenge...), make(chan []byte, 1)
	l.running.add(-1)
	return l.answers, nil
}

// goOn hands a waiting Ask its answer. With nil it fails that Ask, and all later ones.
func (l *login) goOn(answer []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended = l.ended || answer == nil; l.answers != nil {
		l.running.add(1)
		l.answers <- answer
		l.answers, l.challenge = nil, nil
	}
}

func (l *login) sendChallenge(link transport.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.challenge != nil {
		_ = link.Send(transport.Reliable, l.challenge) // Receive reports a failure
		link.Flush()
		l.challenge = nil
	}
}

// readAnswer takes a payload that came after the hello. l may be nil.
func (l *login) readAnswer(payload []byte) error {
	if l == nil || !l.awaitsAnswer() || len(payload) == 0 || payload[0] != wire.InAnswer {
		return errors.New("input came before the welcome")
	}
	if size := len(payload) - 1; size > wire.MaxHelloBytes {
		return fmt.Errorf("%w: an answer of %d bytes, past %d", transport.ErrTooLarge, size, wire.MaxHelloBytes)
	}
	l.answer = bytes.Clone(payload)[1:]
	return nil
}

func (l *login) awaitsAnswer() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rounds > 0 && l.challenge == nil && l.answer == nil && (l.answers != nil || l.ended)
}

func (c *Client) endLogin() {
	if c.login != nil {
		c.login.cancel()
		c.login.goOn(nil)
	}
}
