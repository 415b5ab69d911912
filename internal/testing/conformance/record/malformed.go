package record

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A fault is payloads, the last of which must end the connection.
type fault struct {
	name     string
	reason   transport.Reason
	payloads [][]byte
}

func bad(name string, payloads ...[]byte) fault { return fault{name, transport.ErrProtocol, payloads} }

func malformed() (scenarios []scenario) {
	add := func(group string, open func(*session), faults []fault) {
		for _, f := range faults {
			name := "malformed-" + group + "-" + strings.ReplaceAll(f.name, " ", "-")
			scenarios = append(scenarios, scenario{name, fmt.Sprintf("A %s with this fault: %s. It ends with %q.", group, f.name, f.reason), nil, func(s *session) {
				s.blind = true
				open(s)
				for _, payload := range f.payloads {
					s.never("disconnect")
					s.feed(payload)
				}
				if s.took([]any{"disconnect", f.reason}) == nil {
					s.fail("the events are %v", s.heard)
				}
				s.look()
			}})
		}
	}
	add("welcome", func(s *session) { s.do("connect", []string{byHand}) }, welcomeFaults())
	add("frame", func(s *session) { s.openByHand() }, frameFaults())
	add("value", func(s *session) { s.openByHand() }, valueFaults())
	add("resume", func(s *session) {
		s.openByHand(withTicket)
		s.breakLinks("")
		s.await("dial")
	}, []fault{
		bad("frame for an answer", raw("02")),
		bad("short ticket", raw("08 02 01 01 00")),
		bad("more received than sent", wire.Resumed{Ticket: wire.Ticket{2}, Received: 5}.Append(nil)),
	})
	for _, sc := range scenarios {
		if strings.HasSuffix(sc.name, "-cycle-of-parents") || strings.HasSuffix(sc.name, "-spawn-twice") {
			scenarios = append(scenarios, onTimeline(sc)[1])
		}
	}
	return append(scenarios, scenario{"malformed-truncated", "A welcome and a frame are cut short at each byte, on one connection after another.", nil, playTruncated})
}

func welcomeFaults() []fault {
	unit := game.Catalog.TypeNamed("unit").Index
	avatar := game.Catalog.TypeNamed("avatar").Index
	mismatch := func(name string, edit func(*wire.Welcome)) fault {
		return fault{name, transport.ErrSchema, [][]byte{welcome(edit)}}
	}
	return []fault{
		bad("empty", nil),
		bad("frame first", raw("02")),
		{"other version", transport.ErrVersion, [][]byte{raw("01 02", welcome()[2:])}},
		bad("no tick rate", welcome(func(w *wire.Welcome) { w.TickRate = 0 })),
		bad("high tick rate", welcome(func(w *wire.Welcome) { w.TickRate = 1001 })),
		bad("third plane", welcome(func(w *wire.Welcome) { w.Plane = 2 })),
		bad("no quantum", welcome(func(w *wire.Welcome) { w.Quantum = 0 })),
		bad("quantum not a number", welcome(func(w *wire.Welcome) { w.Quantum = math.NaN() })),
		bad("high input limit", welcome(func(w *wire.Welcome) { w.InputBytes = wire.MaxInputBytes + 1 })),
		bad("billions of types", raw(bytes.TrimSuffix(welcome(func(w *wire.Welcome) { w.Types, w.Messages = nil, nil }), raw("00 00")), "ff ff ff ff 0f")),
		bad("short ticket", raw(welcome(), "01 01 01")),
		mismatch("other kind", func(w *wire.Welcome) { w.Types[unit].Fields[0].Kind = wire.KindInt8 }),
		mismatch("other items", func(w *wire.Welcome) { w.Types[avatar].Fields[5].Value = wire.KindString }),
		mismatch("owner may not move", func(w *wire.Welcome) { w.Types[avatar].OwnerMoves = false }),
		mismatch("owner may not write", func(w *wire.Welcome) { w.Types[avatar].Fields[2].OwnerWrites = false }),
		{"17 challenges", transport.ErrTooLarge, slices.Repeat([][]byte{raw("07 01")}, wire.MaxChallenges+1)},
		{"long challenge", transport.ErrTooLarge, [][]byte{raw("07", make([]byte, wire.MaxHelloBytes+1))}},
		bad("short redirect", raw("0b 05 61")),
	}
}

func frameFaults() []fault {
	one := func(name string, tag byte, parts ...any) fault { return bad(name, frameOf(section(tag, parts...))) }
	attach := func(child, parent uint64) []byte { return raw(uvar(child), "03 00 20 01", uvar(parent)) }
	var chain, links []byte
	for id := uint64(10); id < 44; id++ {
		if chain = raw(chain, spawnOf(id, "prop", "00")); id > 10 {
			links = raw(links, attach(id, id-1))
		}
	}
	return []fault{
		bad("empty", nil),
		bad("unknown kind", raw("63")),
		bad("second welcome", welcome()),
		bad("late challenge", raw("07 01")),
		bad("tick repeats", raw("03 0b")),
		bad("tick too high", raw("03", uvar(1<<53))),
		bad("endless varint", raw("03 ff ff ff ff ff ff ff ff ff ff 01")),
		bad("wide aliases", raw("02 20")),
		bad("run cut short", raw("02 08 05")),
		bad("run of zeros", raw("02 08 03", make([]byte, 12))),
		bad("record too long", changeOf(aProp, "04 02 ff")),
		bad("unknown field", changeOf(aProp, "10 00")),
		bad("unknown extras", changeOf(aProp, "02 40")),
		bad("level 7", changeOf(aProp, "02 02 07")),
		bad("axis of form 3", changeOf(aProp, "01 03 00")),
		bad("sections out of order", frameOf(section(wire.SectionRTT, "01"), section(wire.SectionPlayer, "01"))),
		bad("section twice", frameOf(section(wire.SectionRTT, "01"), section(wire.SectionRTT, "01"))),
		bad("section of gigabytes", frameOf("03 ff ff ff ff 0f")),
		one("despawn of nothing", wire.SectionDespawns, uvar(9<<2)),
		one("spawn twice", wire.SectionSpawns, spawnOf(aProp, "prop", "00")),
		one("spawn of netId 0", wire.SectionSpawns, spawnOf(0, "prop", "00")),
		one("spawn of no type", wire.SectionSpawns, "09 00 7e 00"),
		one("access to nothing", wire.SectionAccess, "09 03"),
		one("private record of nothing", wire.SectionPrivate, "09 00"),
		one("correction of no slot", wire.SectionCorrections, "01 09 01"),
		one("player is nothing", wire.SectionPlayer, "09"),
		one("unknown message", wire.SectionCalls, wire.Call{Message: 99, Body: raw("80")}.Append(nil)),
		one("failure with no code", wire.SectionCalls, wire.Call{Form: wire.FormFailure}.Append(nil)),
		one("more received than sent", wire.SectionReceived, "09"),
		one("unknown relation", wire.SectionPrivate, "01 02 20 20"),
		one("parent is nothing", wire.SectionPrivate, attach(aProp, 9)),
		one("parent without a transform", wire.SectionPrivate, "01 02 20 01 03"),
		one("cycle of parents", wire.SectionPrivate, attach(aProp, anotherProp), attach(anotherProp, aProp)),
		bad("33 ancestors", frameOf(section(wire.SectionSpawns, chain), section(wire.SectionPrivate, links))),
		one("more inputs consumed than sent", wire.SectionPrediction, "02 00"),
		one("exact state without ownership", wire.SectionPrediction, "00 00 01 00 00"),
		one("transfer with a short ticket", wire.SectionTransfer, "01 01 01 00 00 01"),
		bad("unreliable call cut short", raw("06 04 05 80")),
	}
}

func valueFaults() []fault {
	field := func(name, field string, value ...any) fault {
		return bad(name, changeOf(aUnit, fieldOf("unit", field, value...)))
	}
	packed := func(name string, pairs ...any) fault { return bad(name, messageOf("everything", mapOf(pairs...))) }
	return []fault{
		field("bool of 2", "Flag", svar(2)),
		field("int8 of 128", "Tiny", svar(128)),
		field("uint32 below 0", "Count", svar(-1)),
		field("string of gigabytes", "Name", "ff ff ff ff 0f"),
		field("unknown edit", "Path", sized("04")),
		field("insert past the end", "Path", sized("01 02 00")),
		field("set past the end", "Path", sized("02 01 00")),
		field("remove past the end", "Path", sized("03 01")),
		field("item does not fit", "Path", sized("01 00", svar(1<<31))),
		field("insert into a set", "Badges", sized("01 00")),
		field("struct of the wrong kind", "Held", sized("01")),
		bad("no body", messageOf("note")),
		bad("bytes after the value", messageOf("note", "80 c0")),
		bad("array for a struct", messageOf("note", "90")),
		bad("number for a key", messageOf("note", "81 01 01")),
		packed("key twice", "Byte", "01", "Byte", "02"),
		packed("key twice in other cases", "byte", "01", "BYTE", "02"),
		packed("map key twice", "Scores", mapOf("a", "01", "a", "02")),
		packed("uint8 of 256", "Byte", "cd 0100"),
		packed("uint64 below 0", "Huge", "ff"),
		packed("int64 too high", "Long", "cf 8000000000000000"),
		packed("fraction for an integer", "Count", "ca 3fc00000"),
		packed("float32 too high", "Speed", "cb 7e37e43c8800759c"),
		packed("string for a number", "Mass", "a1 31"),
		packed("number for a bool", "Flag", "01"),
		packed("fixed array too long", "Pair", "93 01 02 03"),
		packed("fixed bytes too long", "Hash", "c4 05 0102030405"),
		packed("array of billions", "Words", "dd ffffffff"),
		packed("unused code", "Later", "c1"),
		packed("other extension", "Later", "d6 0d 00000000"),
		packed("time past its second", "When", "d7 ff ffffffff00000000"),
		packed("129 levels", "Later", raw(bytes.Repeat(raw("91"), 128), "c0")),
		packed("60000 levels", "Unknown", raw(bytes.Repeat(raw("91"), 60_000), "c0")),
	}
}

// playTruncated needs no verdict of its own, since a frame that is cut between its parts is whole.
func playTruncated(s *session) {
	s.blind = true
	end := func() {
		if s.took([]any{"disconnect", transport.ErrProtocol}) == nil {
			s.do("close")
			s.await("disconnect")
		}
	}
	short := welcome(func(w *wire.Welcome) { w.Types, w.Messages, w.Scene = w.Types[:1], w.Messages[:1], "a" })
	for n := range short {
		s.do("connect", []string{byHand})
		s.feed(short[:n])
		s.await("disconnect", transport.ErrProtocol)
	}
	frame := raw(changeOf(aUnit, "03 46 02 04 06 08 01 0c 02 01 61"), "00",
		section(wire.SectionDespawns, uvar(aProp<<2|wire.Destroyed)),
		section(wire.SectionSpawns, spawnOf(7, "walker", "0c 02 01 61")),
		section(wire.SectionAccess, "07 03"), section(wire.SectionPlayer, "07"), messageOf("note", "80")[2:])
	for n := range len(frame) + 1 {
		s.openByHand()
		if s.feed(frame[:n]); n == len(frame) {
			s.await("message", "note")
		}
		end()
	}
}
