package handshake

import (
	"context"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/transport"
)

// A login is one call of Authenticate.
type login struct {
	cancel  context.CancelFunc
	verdict chan verdict
}

type verdict struct {
	session any
	err     error
}

var errLoginTimeout = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the login took too long"}

// AwaitLogins waits until no authentication is running.
func (q *Queue) AwaitLogins() { q.loginsDone.Wait() }

// Panics returns how many calls of Authenticate have panicked.
func (q *Queue) Panics() uint64 { return q.panics.Load() }

func (q *Queue) stepLogin(c *Client, now time.Time) (passed bool, err error) {
	if c.login != nil {
		select {
		case v := <-c.login.verdict:
			if c.Session = v.session; v.err != nil {
				return false, Refusal(q.config.Logger, c.ID, c.Link, v.err)
			}
			return true, nil
		default:
		}
	}
	switch {
	case !now.Before(c.deadline):
		return false, errLoginTimeout
	case c.login == nil && q.logins.Load() < int64(q.config.Logins):
		q.startLogin(c, c.deadline.Sub(now))
	}
	return false, nil
}

// startLogin calls Authenticate, which keeps its place among the running logins until it
// returns, even if its connection has gone.
func (q *Queue) startLogin(c *Client, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	l := &login{cancel: cancel, verdict: make(chan verdict, 1)}
	c.login = l
	q.logins.Add(1)
	q.loginsDone.Go(func() {
		v := verdict{err: &transport.CloseError{Reason: transport.ErrInternal}}
		defer func() {
			if value := recover(); value != nil {
				panics.Log(q.config.Logger, value, "conn", c.ID)
				q.panics.Add(1)
			}
			q.logins.Add(-1)
			l.verdict <- v
		}()
		if v.session, v.err = q.config.Authenticate(ctx, c); v.err != nil && ctx.Err() != nil {
			v.err = errLoginTimeout
		}
	})
}

func (c *Client) endLogin() {
	if c.login != nil {
		c.login.cancel()
	}
}
