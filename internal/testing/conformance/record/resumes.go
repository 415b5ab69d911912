package record

import (
	"strings"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

var resumable = netserver.Config{ResumeWindow: 10 * time.Second}

var resumes = append(onTimeline(
	scenario{"resume", "The link breaks. What each side sent around that moment arrives once, in order.", nil, playResume},
	scenario{"resume-catch-up", "The link falls silent, and the world changes while the client is away.", nil, playCatchUp},
),
	scenario{"resume-expired", "No attempt succeeds within the window. The dialers take turns, with growing pauses.", nil, func(s *session) {
		s.serve("a", netserver.Config{ResumeWindow: 7 * time.Second})
		s.do("connect", []string{"a", "down", "down too", byHand})
		s.await("connect")
		delete(s.servers, "a")
		s.breakLinks("")
		s.await("interrupt", transport.ErrNetwork)
		s.do("request", 1)
		s.await("unanswered", 1, "closed")
		s.await("disconnect", transport.ErrNetwork)
	}},
	scenario{"resume-refused", "The server ends the session while the client is away.", nil, func(s *session) {
		sv := s.serve("a", resumable)
		sv.join(new(game.Prop))
		s.outage(sv, func() { sv.conn.Kick(9, "gone too long") })
		s.await("disconnect", transport.ErrKicked, 9, "gone too long")
	}},
	scenario{"resume-tls", "A session that has had an encrypted link resumes only on one.", nil, func(s *session) {
		sv := s.serve("tls-a", resumable)
		s.do("connect", []string{"a", "tls-a"})
		s.await("connect")
		s.servers["a"] = sv
		s.outage(sv, func() {})
		s.run(1.5)
		s.never("dial", "a")
		s.await("resume")
	}},
	scenario{"resume-overflow", "More waits for the server than the client may keep.", func(c *script.Config) { c.SendQueueBytes = 4000 }, func(s *session) {
		sv := s.serve("a", resumable)
		sv.join(nil)
		s.outage(sv, func() {
			for range 2 {
				s.do("send", "shout", strings.Repeat("a", 3000))
			}
			s.await("disconnect", transport.ErrTooSlow)
		})
	}},
)

// outage breaks the link, and lets no dial through for half a second after meanwhile.
func (s *session) outage(sv *server, meanwhile func()) {
	delete(s.servers, sv.name)
	s.breakLinks("")
	s.await("interrupt")
	meanwhile()
	s.run(0.5)
	s.servers[sv.name] = sv
}

// chatter sends a note in each of some frames, and returns a function that awaits their echoes.
func (s *session) chatter(from, to int) (awaitEchoes func()) {
	for n := from; n < to; n++ {
		s.do("send", "note", note(n))
		s.do("send", "rumour", serial(n))
		s.frame()
	}
	return func() {
		for n := from; n < to; n++ {
			s.await("message", "note", note(n))
		}
	}
}

func playResume(s *session) {
	sv, avatar := s.serve("a", resumable), new(game.Avatar)
	walker := spawn(sv, new(game.Walker), 0, 0)
	sv.update = func() {
		s.walk(walker, 0.1*s.Float64(), 0, 0.1)
		walker.Health.Set(walker.Health.Get() + 3)
	}
	sv.join(avatar)
	before := s.chatter(0, 6)
	s.do("request", 100)
	s.breakLinks("")
	s.do("set", id(avatar), "Aim", 4)
	after := s.chatter(6, 12)
	before()
	after()
	s.settle(sv)
	s.never("message", "note")
	s.breakLinks("")
	s.await("dial")
	s.breakLinks("") // the attempt fails too
	s.await("resume")
	s.settle(sv)
}

func playCatchUp(s *session) {
	sv, pilot := s.serve("a", resumable), new(game.Pilot)
	unit, doomed, ship := spawn(sv, new(game.Unit), 0, 0), spawn(sv, new(game.Prop), 1, 1), spawn(sv, new(game.Prop), 2, 2)
	unit.Name.Set("before")
	unit.Own.Bag.Append(game.Item{Count: 1})
	unit.Path.Append(1, 2, 3, 4)
	for _, key := range []string{"kept", "changed", "moved", "removed"} {
		unit.Stock.Set(key, game.Item{})
		unit.Own.Words.Add(key)
	}
	sv.join(pilot)
	s.must(sv.AssignClientAuthority(unit, sv.conn))
	sv.update = func() { s.walk(ship, 0.05, 0, 0) }
	s.fly(0.4)
	s.blind = true
	s.link.Cut()
	s.await("interrupt", transport.ErrTimeout)
	s.run(0.5)
	unit.Name.Set("")
	unit.Own.Bag.Append(game.Item{Count: 2})
	unit.Path.Delete(1)
	unit.Path.Delete(1)
	for _, key := range []string{"moved", "removed"} {
		unit.Stock.Delete(key)
		unit.Own.Words.Delete(key)
	}
	for _, key := range []string{"changed", "added", "moved"} {
		unit.Stock.Set(key, game.Item{Count: 3})
		unit.Own.Words.Add(key)
	}
	s.must(sv.Destroy(doomed), sv.RPC(unit, game.Note{Serial: 5}), unit.SetParent(ship))
	spawn(sv, new(game.Walker), 3, 3)
	s.run(0.5)
	s.blind = false
	s.link.Restore()
	s.await("resume")
	s.await("change", id(unit), "Name", "before", "")
	s.fly(0.5)
	s.land(sv)
}
