package netserver

import (
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/transport"
)

// Route shares one listener among many servers. It hands each connection to the server that
// find returns for the client's Config.Route, and refuses it if that is nil. Of limits it
// uses Handshakes, HandshakeTimeout and ConnectionsPerAddress. find runs on the caller's goroutine, and should be quick.
// A panic in it is logged, and refuses that one client.
//
// Route blocks. It returns nil once the listener is closed, which is the caller's to do, after the servers.
func Route(listener transport.Listener, limits Limits, find func(route string) *Server) error {
	config := Config{Limits: limits}
	if err := config.settle(); err != nil {
		return err
	}
	return handshake.Route(listener, config.Limits.ofHandshakes(), func(route string) handshake.Acceptor {
		if server := find(route); server != nil {
			return server.AcceptConn
		}
		return nil
	})
}
