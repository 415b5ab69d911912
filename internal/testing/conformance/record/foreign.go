package record

import (
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

func foreignValues() []scenario {
	return []scenario{{"other-encoders", "MessagePack as other encoders write it. Each message must give the value that Go reads.", nil, func(s *session) {
		s.openByHand()
		for _, c := range []struct {
			body []byte
			want game.Everything
		}{
			{raw("c0"), game.Everything{}},
			{raw("de 0000"), game.Everything{}},
			{mapOf("Name", "c0", "Goal", "c0", "Hash", "c0", "When", "c0", "Long", "c0", "Scores", "c0", "Pair", "c0"), game.Everything{}},
			{mapOf("Later", raw("92", mapOf("a", "d6ff00000001"), "81 01 02"), "Byte", "d3 00000000000000ff"), game.Everything{Byte: 255}},
			{mapOf("Tiny", "ca c3000000", "Count", "cb 41efffffffe00000", "Long", "cb 42f0000000000000"), game.Everything{Tiny: -128, Count: 1<<32 - 1, Long: 1 << 48}},
			{mapOf("Long", "05", "Huge", "d0 07", "Keeper", "cf 0000000000000009"), game.Everything{Long: 5, Huge: 7, Keeper: 9}},
			{mapOf("Speed", "cb 3fb999999999999a", "Mass", "d3 fffffffffffffffe"), game.Everything{Speed: 0.1, Mass: -2}},
			{mapOf("Name", "c4 01 61", "Blob", "a1 62", "Word", "d9 01 63"), game.Everything{Name: "a", Blob: []byte("b"), Word: game.WordOf("c")}},
			{mapOf("Hash", "c4 01 07", "Pair", "dc 0001 08", "Words", "92 c0 a0"), game.Everything{Hash: [4]byte{7}, Pair: [2]int32{8}, Words: []string{"", ""}}},
			{mapOf("When", "c70c ff 000f4240 0000000000000002"), game.Everything{When: time.UnixMilli(2001)}},
			{mapOf("Tree", mapOf("title", "a1 61")), game.Everything{Tree: game.Tree{Label: "a"}}},
			{mapOf("goal", mapOf("x", "01", "y", "02", "z", "03"), "x", "04"), game.Everything{Goal: identity.Vec3{X: 1, Y: 2, Z: 3}, Cell: game.Cell{X: 4}}},
			{mapOf("count", "01", "Count", "02", "Byte", "03", "BYTE", "04"), game.Everything{Count: 2, Byte: 3}},
		} {
			s.feed(messageOf("everything", c.body))
			s.await("message", "everything", game.Notation(c.want))
		}
	}}}
}

var additions = []scenario{
	{"later-server", "A later server adds what the protocol lets it add, and the client skips that.", nil, func(s *session) {
		s.do("connect", []string{byHand})
		later := welcome(func(w *wire.Welcome) {
			withTicket(w)
			w.Types[0].Fields = append(w.Types[0].Fields, wire.FieldSpec{Name: "Later", Layout: wire.Layout{Kind: 77}})
		})
		later[2] |= 0x40 // a capability
		s.feed(raw("06", wire.Call{Message: 1, Body: mapOf("Serial", "01")}.Append(nil)), raw(later, "ff ff"))
		s.await("message", "rumour", serial(1)) // it had overtaken the welcome
		s.feed(
			frameOf(section(wire.SectionSpawns, spawnOf(1, "prop", "14 02 02 ab cd")), section(wire.SectionPlayer, "01 ff"),
				section(wire.SectionRTT, "e8 07 ff"), section(wire.SectionPending, "05 ff"), section(40, "ff"), section(200)),
			changeOf(9, "ff ff ff"), // an alias that it does not hold
			frameOf(section(wire.SectionCalls, wire.Call{Form: wire.FormObject, Target: 9, Body: raw("80")}.Append(nil),
				wire.Call{Form: wire.FormRequest, Target: 9, Body: raw("80")}.Append(nil))),
			raw("04 02"), raw("04"), raw("05", changeOf(1, "84 80 00 02")[1:]), // parts, and a mask that is longer than it need be
		)
		s.await("change", 1, "Room", 1, 2)
		s.never("disconnect")
	}},
	{"early-calls", "An unreliable RPC waits a second for its object.", nil, func(s *session) {
		early := func(target uint64) []byte {
			return raw("06", wire.Call{Form: wire.FormObject, Message: 1, Target: target, Body: raw("80")}.Append(nil))
		}
		s.openByHand()
		s.feed(early(8), early(9), frameOf(section(wire.SectionSpawns, spawnOf(8, "prop", "00"))))
		s.await("rpc", 8, "rumour")
		s.pass(time.Second)
		s.feed(frameOf(section(wire.SectionSpawns, spawnOf(9, "prop", "00"))))
		s.never("rpc")
	}},
	{"redirect", "A server sends the client elsewhere to log in.", withLogin, func(s *session) {
		redirect := func(address string) []byte {
			return raw(wire.Redirect{Address: address, Route: "zone", Credentials: []byte("token")}.Append(nil), "ff")
		}
		s.do("connect", []string{byHand})
		s.feed(redirect(""), redirect(byHand), welcome())
		s.await("close", 1, transport.ErrTransferred)
		s.await("connect")
		s.do("close")
		s.await("disconnect")
		s.do("connect", []string{byHand})
		s.feed(redirect("nowhere"))
		s.await("disconnect", transport.ErrRefused)
		s.do("connect", []string{byHand})
		for range wire.MaxRedirects + 1 {
			s.never("disconnect")
			s.feed(redirect(""))
		}
		s.await("disconnect", transport.ErrProtocol)
	}},
}
