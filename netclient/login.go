package netclient

import (
	"bytes"
	"fmt"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// SetLogin replaces Config.Route and Config.Credentials from the next Connect on: for a second
// try at a password, a refreshed token, or another room.
func (c *Client) SetLogin(route string, credentials []byte) error {
	hello := wire.Hello{Current: true, Route: route, GameVersion: c.config.Version, Credentials: bytes.Clone(credentials)}
	if size := len(hello.Append(nil)); size > wire.MaxHelloBytes {
		return fmt.Errorf("kagami: Config.Credentials, Route and Version take %d bytes, past %d", size, wire.MaxHelloBytes)
	}
	c.hello = hello
	return nil
}

// HandleChallenge sets the handler of what the server's login asks with Login.Ask. It calls
// answer, at once or later on the client's goroutine, with up to 32 KiB; only the first call
// counts. Without a handler, a challenge ends the connection with transport.ErrRefused.
func (c *Client) HandleChallenge(handler func(challenge []byte, answer func([]byte))) {
	c.onChallenge = handler
}

func (s *session) handleChallenge(challenge []byte) error {
	if s.challenges++; s.challenges > wire.MaxChallenges || len(challenge) > wire.MaxHelloBytes {
		return fmt.Errorf("%w: challenge %d of a login has %d bytes", transport.ErrTooLarge, s.challenges, len(challenge))
	}
	if s.onChallenge == nil {
		return &transport.CloseError{Reason: transport.ErrRefused, Text: "the server's login asks a challenge, and the client has no HandleChallenge"}
	}
	link, round := s.links, s.challenges
	s.onChallenge(bytes.Clone(challenge), func(answer []byte) {
		switch {
		case link != s.links || round != s.challenges || s.admitted:
		case len(answer) > wire.MaxHelloBytes:
			s.end(fmt.Errorf("%w: an answer of %d bytes, past %d", transport.ErrTooLarge, len(answer), wire.MaxHelloBytes))
		default:
			s.transmit(transport.Reliable, append([]byte{wire.InAnswer}, answer...))
		}
		round = 0
	})
	return nil
}
