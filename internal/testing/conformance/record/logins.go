package record

import (
	"context"
	"errors"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// askTwice admits the password pw on the route eu, if it sends each challenge back.
func askTwice(_ context.Context, login netserver.Login) (any, error) {
	if string(login.Credentials) != "pw" || login.Route != "eu" {
		return nil, netserver.Refuse(-401, "wrong password: 鏡")
	}
	for _, challenge := range []string{"\x00\xff", ""} {
		if answer, err := login.Ask([]byte(challenge)); err != nil || string(answer) != challenge {
			return nil, errors.New("a wrong answer")
		}
	}
	return nil, nil
}

func withLogin(c *script.Config) { c.Credentials, c.Route, c.Version = []byte("pw"), "eu", "1.0" }

var logins = []scenario{
	{"join", "The smallest session: connect, get a player, see it change, and close.", nil, func(s *session) {
		sv, player := s.serve("a", netserver.Config{}), new(game.Prop)
		s.do("ready")
		s.await("failed")
		sv.join(player)
		player.Room.Set(7)
		s.await("change", id(player), "Room", 0, 7)
		s.settle(sv)
		s.do("connect", []string{"a"})
		s.await("failed")
		s.do("close")
		s.await("despawn", id(player), 5)
		s.await("disconnect", transport.ErrClosed)
		s.frame()
	}},
	{"login", "A refusal, and then another login with two challenges. Only the first answer to each counts.", withLogin, func(s *session) {
		sv := s.serve("a", netserver.Config{Version: "1.0", Authenticate: askTwice})
		s.do("login", "eu", script.Hex("typo"))
		s.do("connect", []string{"a"})
		s.await("disconnect", transport.ErrRefused, -401, "wrong password: 鏡")
		s.do("login", "eu", script.Hex(make([]byte, 33<<10)))
		s.await("failed")
		s.do("login", "eu", script.Hex("pw"))
		s.do("connect", []string{"a"})
		for range 2 {
			challenge := s.await("challenge")
			s.run(0.1)
			s.do("answer", challenge[1])
			s.do("answer", "0bad")
		}
		s.await("connect")
		s.settle(sv)
	}},
	{"login-no-handler", "A challenge ends a client that has no handler for it.", func(c *script.Config) {
		withLogin(c)
		c.Challenges = false
	}, func(s *session) {
		s.serve("a", netserver.Config{Authenticate: askTwice})
		s.do("connect", []string{"a"})
		s.await("disconnect", transport.ErrRefused)
	}},
	{"login-long-answer", "An answer is over 32 KiB.", withLogin, func(s *session) {
		s.serve("a", netserver.Config{Authenticate: askTwice})
		s.do("connect", []string{"a"})
		s.await("challenge")
		s.step(script.Item{"answer", script.Hex(make([]byte, 32<<10+1))}, script.Item{"tick"})
		s.await("disconnect", transport.ErrTooLarge)
	}},
	{"login-version", "The server has another version of the game.", withLogin, func(s *session) {
		s.serve("a", netserver.Config{Version: "2.0"})
		s.do("connect", []string{"a", "a"})
		s.await("disconnect", transport.ErrVersion)
	}},
	{"login-timeout", "Nobody answers.", func(c *script.Config) { c.ConnectTimeout = script.MicrosOf(time.Second) }, func(s *session) {
		s.do("connect", []string{byHand})
		s.await("disconnect", transport.ErrTimeout)
	}},
	{"fallback", "Dialers are tried in order, and none may drop TLS.", nil, func(s *session) {
		sv := s.serve("a", netserver.Config{})
		s.do("connect", []string{"tls-down", "a"})
		s.await("failed")
		s.do("connect", []string{"down", "down too"})
		s.await("disconnect", transport.ErrNetwork)
		s.do("connect", []string{"down", "tls-down", "a"})
		s.await("connect")
		s.settle(sv)
	}},
	{"endings", "A kick after a last message, a broken link, and a shutdown. The client connects again after each.", nil, func(s *session) {
		sv := s.serve("a", netserver.Config{})
		spawn(sv, new(game.Prop), 1, 2)
		sv.join(new(game.Unit))
		s.must(sv.Send(sv.conn, game.Shout("goodbye")))
		sv.conn.Kick(42, "too loud")
		s.await("message", "shout", "goodbye")
		s.await("disconnect", transport.ErrKicked, 42, "too loud")
		s.do("send", "note", note(1))
		s.await("failed")
		sv.join(new(game.Avatar))
		s.breakLinks("")
		s.await("disconnect", transport.ErrNetwork)
		sv.join(new(game.Prop))
		sv.Close()
		s.await("disconnect", transport.ErrShutdown)
	}},
}
