package record

import (
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

var calls = append(onTimeline(
	scenario{"calls", "Messages, commands and RPCs, on both channels.", nil, func(s *session) { playCalls(s, false) }},
	scenario{"stamps", "The server keeps a history, so calls and acknowledgements say what the client shows.", nil, func(s *session) { playCalls(s, true) }},
),
	scenario{"message-values", "Messages of every shape go to the server, and come back.", nil, func(s *session) {
		s.serve("a", netserver.Config{}).join(nil)
		for i := range 40 {
			var sent game.Everything
			if i > 0 {
				sent = game.Random[game.Everything](s.Rand)
			}
			s.do("send", "everything", game.Notation(sent))
			s.await("message", "everything", game.Notation(sent))
		}
	}},
	scenario{"requests", "Each request has exactly one outcome.", func(c *script.Config) { c.RequestTimeout = script.MicrosOf(time.Second) }, func(s *session) {
		sv := s.serve("a", netserver.Config{})
		s.do("request", 1)
		s.await("failed")
		sv.join(nil)
		for _, serial := range []int{game.Unanswered, 2, game.Refused, game.Failed} {
			s.do("request", serial)
		}
		s.await("reply", 2, note(2))
		s.await("failure", game.Refused, 7, "not today: 鏡")
		s.await("failure", game.Failed, 0, "out of order")
		s.await("unanswered", game.Unanswered, "timeout")
		sv.stalled = true
		s.do("request", 3)
		s.await("unanswered", 3, "timeout")
		sv.stalled = false // its reply comes too late
		s.do("request", 4)
		s.await("reply", 4)
		s.do("request", game.Unanswered)
		sv.conn.Kick(1, "")
		s.await("unanswered", game.Unanswered, "closed")
		s.await("disconnect", transport.ErrKicked)
	}},
)

func playCalls(s *session, history bool) {
	sv, player := s.serve("a", netserver.Config{Limits: netserver.Limits{MessageBytes: 256}}), new(game.Prop)
	if history {
		s.must(netserver.KeepHistory[identity.Object](sv.Server))
	}
	door := spawn(sv, new(game.Prop), 1, 0)
	sv.join(player)
	sv.update = func() { s.walk(door, 0.1, 0, 0) }
	s.do("send", "note", note(1))
	s.await("message", "note", note(1))
	s.do("send", "rumour", serial(2))
	s.await("message", "rumour", serial(2))
	s.do("command", id(player), "order", serial(3))
	s.await("rpc", id(player), "order", serial(3))
	s.do("command", id(player), "rumour", serial(4))
	s.await("rpc", id(player), "rumour", serial(4))
	s.do("command", id(door), "knock", serial(5))
	s.await("rpc", id(door), "knock", serial(5))
	s.do("request", 6)
	s.await("reply", 6)
	s.do("send", "shout", strings.Repeat("a", 300))
	s.await("failed")
	s.do("send", "shout", "still here")
	s.await("message", "shout", "still here")

	s.setLink(badLink) // on which an unreliable call overtakes its object's spawn
	for i := range 12 {
		s.must(sv.RPC(spawn(sv, new(game.Walker), 0, 0), game.Rumour{Serial: int32(i)}), sv.RPC(door, game.Note{Serial: int32(i)}))
		s.do("command", id(door), "knock", serial(i))
		s.run(0.08)
	}
	s.settle(sv)
}
