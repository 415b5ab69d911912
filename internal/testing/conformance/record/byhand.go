package record

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// These helpers make payloads that no Go server sends.

// raw joins bytes, and strings of hex that may have spaces.
func raw(parts ...any) (b []byte) {
	for _, part := range parts {
		if text, ok := part.(string); ok {
			decoded, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
			if err != nil {
				panic(err)
			}
			part = decoded
		}
		b = append(b, part.([]byte)...)
	}
	return b
}

func uvar(n uint64) []byte { return binary.AppendUvarint(nil, n) }

func svar(n int64) []byte { return wire.AppendVarint(nil, n) }

func sized(parts ...any) []byte { return wire.AppendBytes(nil, raw(parts...)) }

func section(tag byte, parts ...any) []byte { return raw([]byte{tag}, sized(parts...)) }

// frameOf returns the next tick's frame, with sections alone.
func frameOf(sections ...any) []byte { return raw("02 00", raw(sections...)) }

// changeOf returns the next tick's frame, with one record.
func changeOf(alias uint64, record ...any) []byte {
	body := raw(uvar(alias), raw(record...))
	return raw("02 08", uvar(uint64(len(body))<<1), body)
}

// spawnOf returns the spawn of an object whose alias is its netId.
func spawnOf(id uint64, typeName string, record ...any) []byte {
	return raw(uvar(id), "00", uvar(uint64(game.Catalog.TypeNamed(typeName).Index)<<1), raw(record...))
}

// fieldOf returns a record with the value of one field.
func fieldOf(typeName, field string, value ...any) []byte {
	i := slices.IndexFunc(game.Catalog.TypeNamed(typeName).Fields, func(f *state.FieldInfo) bool { return f.Name == field })
	return raw(uvar(1<<(wire.FirstFieldBit+i)), raw(value...))
}

// messageOf returns the next tick's frame, with one message.
func messageOf(name string, body ...any) []byte {
	return frameOf(section(wire.SectionCalls, wire.Call{Message: uint64(game.Catalog.MessageNamed(name).Index), Body: raw(body...)}.Append(nil)))
}

// mapOf returns a MessagePack map of short keys, each followed by its value as raw takes it.
func mapOf(pairs ...any) []byte {
	b := []byte{0x80 | byte(len(pairs)/2)}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0].(string)
		b = raw(b, []byte{0xa0 | byte(len(key))}, []byte(key), pair[1])
	}
	return b
}

// welcome returns the welcome of a server that has the suite's game, after any edits.
func welcome(edits ...func(w *wire.Welcome)) []byte {
	w := &wire.Welcome{Current: true, TickRate: tickRate, Quantum: 0.01, InputBytes: 64 << 10, Tick: 10}
	for _, t := range game.Catalog.Types {
		w.Types = append(w.Types, t.Spec())
	}
	w.Messages = names(game.Catalog.Messages)
	for _, edit := range edits {
		edit(w)
	}
	return w.Append(nil)
}

func names(messages []*registry.Message) (list []string) {
	for _, m := range messages {
		list = append(list, m.Name)
	}
	return list
}

// feed gives each payload to the client's latest link, a tick apart.
func (s *session) feed(payloads ...[]byte) {
	for _, payload := range payloads {
		s.feedLink(len(s.dials)-1, payload)
	}
}

func (s *session) feedLink(link int, payloads ...[]byte) {
	for _, payload := range payloads {
		s.pass(time.Second/tickRate + time.Duration(s.IntN(999))*time.Microsecond)
		actions := []script.Item{{"receive", link, transport.Reliable, script.Hex(payload), script.MicrosOf(s.now) - 77}, {"tick"}}
		if !s.blind {
			actions = append(actions, script.Item{"look"})
		}
		s.step(actions...)
	}
}

// end closes one of the client's links from the far side.
func (s *session) end(link int, reason transport.Reason) {
	s.dials[link].closed = true
	s.step(script.Item{"end", link, reason, 0, ""}, script.Item{"tick"})
}

func withTicket(w *wire.Welcome) { w.Ticket, w.ResumeWindow = wire.Ticket{1}, 2*time.Second }

// The objects that openByHand spawns.
const (
	aProp = iota + 1
	aUnit
	anotherProp
)

// openByHand connects the client to nobody, and gives it a welcome and some objects.
func (s *session) openByHand(edits ...func(w *wire.Welcome)) {
	s.do("connect", []string{byHand})
	s.feed(welcome(edits...), frameOf(section(wire.SectionSpawns,
		spawnOf(aProp, "prop", "00"), spawnOf(aUnit, "unit", fieldOf("unit", "Path", sized("01 00 0e"))), spawnOf(anotherProp, "prop", "00"),
	)))
	s.await("spawn", anotherProp)
}
