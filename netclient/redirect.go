package netclient

import (
	"bytes"
	"fmt"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// handleRedirect starts the handshake again, where the server has said.
func (s *session) handleRedirect(body []byte) error {
	to, err := wire.ParseRedirect(body)
	if err != nil {
		return err
	}
	if s.redirects++; s.redirects > wire.MaxRedirects {
		return fmt.Errorf("the login was redirected over %d times", wire.MaxRedirects)
	}
	next, err := s.dialersTo(to.Address)
	if err != nil {
		return fmt.Errorf("%w: the server sends the client to %.64q, but %s", transport.ErrRefused, to.Address, err.Error())
	}
	if s.reason != nil { // the handler has closed the client
		return nil
	}
	s.link.Close(&transport.CloseError{Reason: transport.ErrTransferred})
	s.dialers, s.login.Route, s.login.Credentials = next, to.Route, bytes.Clone(to.Credentials)
	if err := s.dial(); err != nil {
		s.fallBack(&transport.CloseError{Reason: transport.ErrNetwork, Text: err.Error()})
	}
	return nil
}
