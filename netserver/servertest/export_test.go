package servertest

import "github.com/kagami/kagami/transport"

// Dialer returns what the client dials with.
func (c *Client) Dialer() transport.Dialer { return c.dialer }
