package handshake

import (
	"context"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

var errNoRedirects = &transport.CloseError{Reason: transport.ErrVersion, Text: "this client is too old to follow a cluster's redirects and transfers"}

// RedirectAll makes the queue admit nobody. Each client that passes Authenticate is sent where
// find says. find runs on the login's goroutine, and does not count among the running logins.
func (q *Queue) RedirectAll(find func(ctx context.Context, c *Client, session any) (wire.Redirect, error)) {
	authenticate := q.config.Authenticate
	q.config.Authenticate = func(ctx context.Context, c *Client) (session any, err error) {
		if !c.Hello.Current {
			return nil, errNoRedirects
		}
		if authenticate != nil {
			if session, err = authenticate(ctx, c); err != nil {
				return nil, err
			}
		}
		q.running.setAside(1)
		defer q.running.setAside(-1)
		return find(ctx, c, session)
	}
	q.config.Admit = func(c *Client) {
		_ = c.Link.Send(transport.Reliable, c.Session.(wire.Redirect).Append(nil)) // the client then hears only the close
		c.Link.Close(&transport.CloseError{Reason: transport.ErrTransferred})
	}
}
