package record

import (
	"errors"
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/netserver"
)

var transfers = append(onTimeline(
	scenario{"transfer", "The player moves to another server and back, while it talks, writes and has a request waiting.", nil, func(s *session) {
		playTransfer(s, new(game.Avatar))
	}},
	scenario{"transfer-predicted", "The same, with a predicted player.", nil, func(s *session) { playTransfer(s, new(game.Pilot)) }},
),
	scenario{"transfer-stay", "The client stays if it refuses the address, cannot reach it, or would drop TLS.", nil, func(s *session) {
		a, b := s.twoServers("tls-a", "b")
		a.join(new(game.Prop))
		for _, address := range []string{"nowhere", "tls-down", "b"} {
			var outcome error
			s.must(a.transferTo(b, address, func(err error) { outcome = err }))
			s.chatter(0, 12)()
			if !errors.Is(outcome, netserver.ErrCannotFollow) {
				s.fail("the transfer to %s ends with %v", address, outcome)
			}
		}
		s.settle(a)
	}},
	scenario{"transfer-broken", "Both links break once the client has followed.", nil, func(s *session) {
		a, b := s.twoServers("a", "b")
		a.join(new(game.Avatar))
		s.must(a.transferTo(b, "b", func(error) {}))
		s.await("dial", "b")
		for !strings.HasPrefix(s.await("send", 0, 0).Text(3), "0a") { // follow
			continue
		}
		s.pass(50 * time.Millisecond)
		s.breakLinks("")
		s.chatter(0, 5)()
		s.settle(b)
	}},
)

// twoServers returns servers with ranges of netIds. The second has run for longer, and keeps a history.
func (s *session) twoServers(first, second string) (a, b *server) {
	config := resumable
	config.IDs = netserver.IDRange{First: 1 << 33, Last: 1 << 34}
	b = s.serve(second, config)
	s.must(netserver.KeepHistory[identity.Object](b.Server))
	s.pass(12_345 * time.Millisecond)
	config.IDs = netserver.IDRange{First: 1, Last: 1000}
	a = s.serve(first, config)
	return a, b
}

func playTransfer(s *session, player identity.Object) {
	a, b := s.twoServers("a", "b")
	pet, local := spawn(a, new(game.Unit), 1, 1), spawn(a, new(game.Walker), 2, 2)
	pet.Own.Gold.Set(12)
	pet.SetFollowsOwner(true)
	a.update = func() { s.walk(local, 0.1, 0, 0) }
	stranger := spawn(b, new(game.Walker), 3, 3)
	b.update = func() { s.walk(stranger, 0, 0, 0.1) }
	a.join(player)
	s.must(a.AssignClientAuthority(pet, a.conn))
	s.do("input", 1.5, 0.1, false, 2)
	s.do("request", game.Unanswered)
	s.run(0.4)
	me := id(player)
	s.must(a.transferTo(b, "b", func(err error) { s.must(err) }))
	var echoes []func()
	for n := range 20 {
		if _, moves := player.(*game.Avatar); moves {
			s.do("move", me, []float64{0.1013 * float64(n), 0, 0})
			s.do("set", me, "Aim", n)
		}
		echoes = append(echoes, s.chatter(n, n+1))
	}
	for _, await := range echoes {
		await()
	}
	s.land(b)

	a.OnArrive(func(c *netserver.Conn) { s.must(identity.Of(c.Player()).Teleport(identity.Vec3{X: -20})) })
	s.servers["b"] = a // an empty address means the present dialer
	s.must(b.transferTo(a, "", func(err error) { s.must(err) }))
	s.await("transfer")
	s.breakLinks("")
	s.await("resume")
	s.settle(a)
}
