package pack_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/kagami/kagami/internal/pack"
)

type shot struct {
	Angle  float32
	Damage int32
	Target uint64
	Crit   bool
}

type base struct{ ID uint16 }

// everything has a field of each form.
type everything struct {
	base
	Small   int8
	Big     uint64
	Ratio   float64
	Name    string `msgpack:"n,alias:name"`
	Note    string `msgpack:",omitempty"`
	Blob    []byte
	Hash    [4]byte
	Pair    [2]int16
	Shots   []shot
	Scores  map[int32]string
	Loose   map[any]int
	Next    *everything
	Extra   any
	When    time.Time
	Address netip.Addr
	Mood    mood
	Bag     bag
	Raw     verbatim
}

func sample() *everything {
	return &everything{
		base: base{ID: 300}, Small: -128, Big: math.MaxUint64, Ratio: 0.25, Name: "kagami",
		Blob: []byte{1, 2}, Hash: [4]byte{9, 8, 7, 6}, Pair: [2]int16{-300, 300},
		Shots:   []shot{{Angle: 1.5, Damage: -70000, Crit: true}},
		Scores:  map[int32]string{1: "a", -1: "b"},
		Loose:   map[any]int{"k": 1, true: 2},
		Next:    &everything{Note: "inner", Blob: []byte{}, Shots: []shot{}},
		Extra:   map[string]any{"list": []any{nil, "s", 0.5, float32(2), []byte{3}}},
		When:    time.Unix(1_700_000_000, 5).UTC(),
		Address: netip.MustParseAddr("192.0.2.1"),
		Mood:    mood{"calm"},
		Bag:     bag{map[string]string{"left": "sword"}},
		Raw:     verbatim{0x92, 1, 2},
	}
}

// mood encodes itself as text.
type mood struct{ word string }

var errAngry = errors.New("angry")

func (m *mood) MarshalText() ([]byte, error) {
	if m.word == "angry" {
		return nil, errAngry
	}
	return []byte(m.word), nil
}

func (m *mood) UnmarshalText(b []byte) error {
	switch m.word = string(b); m.word {
	case "angry":
		return errAngry
	case "panic":
		panic("asked to")
	}
	return nil
}

// bag encodes itself through the msgpack module.
type bag struct{ slots map[string]string }

func (b bag) EncodeMsgpack(e *msgpack.Encoder) error  { return e.Encode(b.slots) }
func (b *bag) DecodeMsgpack(d *msgpack.Decoder) error { return d.Decode(&b.slots) }

// verbatim is its own encoding, and keeps the slice that it is given.
type verbatim []byte

func (v verbatim) MarshalMsgpack() ([]byte, error)  { return v, nil }
func (v *verbatim) UnmarshalMsgpack(b []byte) error { *v = b; return nil }

func encode(t testing.TB, v any) []byte {
	t.Helper()
	b, err := pack.Append(nil, v)
	require.NoError(t, err)
	return b
}

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	require.NoError(t, err)
	return b
}

// nested returns a zero inside depth arrays.
func nested(depth int) []byte { return append(bytes.Repeat([]byte{0x91}, depth), 0) }

// repeated returns an array of n copies of an encoded value.
func repeated(n uint16, value ...byte) []byte {
	return append([]byte{0xdc, byte(n >> 8), byte(n)}, bytes.Repeat(value, int(n))...)
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
