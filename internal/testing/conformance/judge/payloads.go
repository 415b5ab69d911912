package judge

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/wire"
)

// messages has those of rooms too.
var messages = func() *registry.Catalog {
	extended, _ := roomwire.Extend(game.Schema) // the game has none of their names
	catalog, _ := (*registry.Registry)(extended).Freeze()
	return catalog
}()

// comparePayloads accepts two payloads that mean the same to one of a recording's servers. The
// link does not tell which, since a transfer's target gets some that were made for its source.
func comparePayloads(want, got []byte, welcomes []*wire.Welcome) error {
	if bytes.Equal(want, got) {
		return nil
	}
	difference := errors.New("the payloads differ")
	for _, w := range welcomes {
		wanted, err := meaning(want, w)
		if err != nil {
			continue
		}
		sent, err := meaning(got, w)
		if err != nil {
			difference = fmt.Errorf("the payload is malformed: %w", err)
		} else if difference = compare("payload", wanted, sent, 0); difference == nil {
			break
		}
	}
	return difference
}

// meaning returns what a server makes of a client's payload, as a value to compare.
func meaning(payload []byte, w *wire.Welcome) (map[string]any, error) {
	r := wire.NewReader(payload)
	kind := r.Byte()
	m := map[string]any{"kind": kind}
	if w.WantsStamps() && (kind == wire.InCall || kind == wire.InUnreliableCall || kind == wire.InAck || kind == wire.InInput) {
		stamp := r.Stamp()
		m["stampTick"], m["stampBehind"] = stamp.Held, inexact{float64(stamp.Behind), 1}
	}
	switch kind {
	case wire.InAck:
		m["tick"], m["microseconds"] = r.Uvarint(), inexact{float64(r.Uvarint()), secondsTolerance * 1e6}
	case wire.InCall, wire.InUnreliableCall:
		c := r.Call()
		if c.Message >= uint64(len(w.Messages)) || messages.MessageNamed(w.Messages[c.Message]) == nil {
			return nil, fmt.Errorf("there is no message %d", c.Message)
		}
		name := w.Messages[c.Message]
		m["form"], m["message"], m["target"], m["body"] = c.Form, name, c.Target, decode(&r, c.Body, messages.MessageNamed(name).Go)
	case wire.InWrites:
		var writes []any
		for r.More() {
			writes = append(writes, write(&r, w))
		}
		m["writes"] = writes
	case wire.InStay:
		m["number"] = r.Uvarint()
		if len(r.Bytes()) > wire.MaxStayBytes {
			r.Failf("the reason has over %d bytes", wire.MaxStayBytes)
		}
	default:
		m["rest"] = fmt.Sprintf("%x", r.Rest())
	}
	return m, r.End()
}

func decode(r *wire.Reader, body []byte, t reflect.Type) any {
	value := reflect.New(t)
	r.Fail(pack.Decode(body, value.Interface(), pack.DefaultDepth))
	return game.Notation(value.Elem().Interface())
}

// write reads one write. Only an avatar has any, and its only packed field is an item.
func write(r *wire.Reader, w *wire.Welcome) map[string]any {
	id, slot, counter, value := r.Uvarint(), r.Uvarint(), r.Uvarint(), wire.NewReader(r.Bytes())
	m := map[string]any{"id": id, "slot": slot, "counter": counter}
	switch {
	case slot == wire.TransformSlot:
		move := state.ReadMove(&value, w.Quantum)
		q := move.Rotation.Quat(state.Plane(w.Plane))
		m["teleport"], m["rotation"] = move.Teleport, []any{q.X, q.Y, q.Z, q.W}
		m["to"] = inexact{[]any{move.Position.X, move.Position.Y, move.Position.Z}, w.Quantum / 8}
		m["timed"], m["time"] = move.Timed, inexact{float64(move.Time), 1}
	case avatarKind(w, slot-wire.FirstFieldSlot) == wire.KindPacked:
		m["value"] = decode(&value, value.Bytes(), reflect.TypeFor[game.Item]())
	default:
		m["value"] = fmt.Sprintf("%x", value.Rest())
	}
	r.Fail(value.End())
	return m
}

func avatarKind(w *wire.Welcome, field uint64) wire.Kind {
	for _, t := range w.Types {
		if t.Name == "avatar" && field < uint64(len(t.Fields)) {
			return t.Fields[field].Kind
		}
	}
	return wire.KindNone
}
