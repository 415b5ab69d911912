package record

import (
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// The links of a transfer that is played by hand.
const (
	source = iota
	target
)

var failedTransfers = append(onTimeline(
	scenario{"transfer-called-off", "The source calls a transfer off after the client has followed, and gives it the world again.", nil, func(s *session) {
		s.follow()
		s.do("send", "note", note(1))
		s.feedLink(source, raw("02"))
		s.never("send", source, transport.Reliable)
		s.feedLink(source, raw("09 14 00",
			section(wire.SectionSpawns, spawnOf(aProp, "prop", "05 01 64 02"), spawnOf(anotherProp, "prop", "00")), section(wire.SectionTransfer, "01 00")))
		s.await("close", target)
		s.await("send", source, transport.Reliable)
		s.feedLink(source, raw("02"), raw("02"), raw("02"))
		s.run(0.3)
		s.never("transfer")
	}},
	scenario{"transfer-relayed", "The target passes on frames of the source's, and its first frame takes away an object and an ownership.", nil, func(s *session) {
		s.follow()
		s.feedLink(source, frameOf(section(wire.SectionAccess, "01 03"), section(wire.SectionPlayer, "01")))
		s.feedLink(target, raw("06 04 01 80"), wire.AppendRelayed(nil, 13, raw("63")), wire.AppendRelayed(nil, 14, changeOf(anotherProp, "04 02")),
			raw("09 e8 07 00", section(wire.SectionSpawns, spawnOf(aProp, "prop", "01 01 64"), spawnOf(aUnit, "walker", "00"))), raw("02"), raw("02"))
		s.await("change", anotherProp, "Room", 0, 1)
		s.await("despawn", anotherProp, 1)
		s.await("authority", aProp, false)
		s.await("transfer")
	}},
),
	scenario{"transfer-bad-target", "The client stays if the target refuses it, does not fit, sends nonsense, or says nothing.", nil, func(s *session) {
		s.openByHand(withTicket)
		for i, answer := range []func(link int){
			func(link int) {
				s.feed(wire.Resumed{}.Append(nil))
				s.end(link, transport.ErrNetwork)
			},
			func(int) { s.feed(welcome(withTicket, func(w *wire.Welcome) { w.TickRate++ })) },
			func(int) {
				s.feed(welcome(withTicket, func(w *wire.Welcome) { w.Types[0].Fields[0].Kind = wire.KindString }))
			},
			func(int) { s.feed(raw("63")) },
			func(int) { s.run(4.1) },
		} {
			s.sendAway(uint64(i + 1))
			answer(i + 1)
			if stay := s.await("send", source, transport.Reliable); stay.Bytes(3)[0] != wire.InStay {
				s.fail("%v is no stay", stay)
			}
		}
		s.never("disconnect")
	}},
	scenario{"transfer-lost", "The source has let the player go. The target falls silent, and then never answers.", nil, func(s *session) {
		s.follow()
		s.end(source, transport.ErrTransferred)
		s.step(script.Item{"silence", target, script.MicrosOf(3100 * time.Millisecond)}, script.Item{"tick"})
		s.await("close", target, transport.ErrTimeout)
		s.await("dial")
		s.await("disconnect", transport.ErrTimeout)
	}},
	scenario{"transfer-target-ends", "The source has let the player go, and the target shuts down.", nil, func(s *session) {
		s.follow()
		s.end(source, transport.ErrTransferred)
		s.end(target, transport.ErrShutdown)
		s.await("disconnect", transport.ErrShutdown)
	}},
	scenario{"transfer-source-ends", "The source shuts down while the client holds. The client waits for the target, in vain.", nil, func(s *session) {
		s.follow()
		s.end(source, transport.ErrShutdown)
		s.run(1.5)
		s.never("disconnect")
		s.await("disconnect", transport.ErrShutdown)
	}},
)

// sendAway has the source start a transfer, and lets the client dial.
func (s *session) sendAway(number uint64) {
	var sections wire.Sections
	sections.Transfer(&wire.Transfer{Number: number, Ticket: wire.Ticket{byte(number)}, Address: byHand, Route: "east", Timeout: time.Second})
	s.feedLink(source, sections.Flush(raw("02")))
	s.await("dial", byHand)
}

// follow takes a new client as far as holding its payloads.
func (s *session) follow() {
	s.openByHand(withTicket)
	s.sendAway(1)
	s.feed(welcome(withTicket))
	s.await("send", source, transport.Reliable, script.Hex(wire.AppendFollow(nil, 1, 12)))
}
