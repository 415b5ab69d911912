package game

import (
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
)

// An AnyRef refers to an object of any type.
type AnyRef = identity.Ref[identity.Object]

// An Item is a small struct.
type Item struct {
	Count int32
	Maker AnyRef
}

// A Cell is a struct that is a key.
type Cell struct{ X, Y int16 }

// A Tree contains itself.
type Tree struct {
	Label    string `msgpack:"label,alias:title"`
	Children []Tree `msgpack:"children,omitempty"`
}

// Everything has each shape that MessagePack can hold.
type Everything struct {
	Cell    // embedded
	Flag    bool
	Tiny    int8
	Long    int64
	Byte    uint8
	Count   uint32
	Huge    uint64
	Speed   float32
	Mass    float64
	Name    string
	Goal    identity.Vec3
	Lean    identity.Quat
	Keeper  identity.Ref[*Pilot]
	Blob    []byte
	Hash    [4]byte
	Pair    [2]int32
	Words   []string
	Scores  map[string]int64
	Grid    map[int16][]bool
	Maybe   *Item
	Tree    Tree
	When    time.Time
	Word    Word
	Tint    Color
	Unknown any
}

// A Word travels as its text.
type Word struct{ text string }

// WordOf returns the word with that text.
func WordOf(text string) Word { return Word{text} }

// MarshalText implements encoding.TextMarshaler.
func (w Word) MarshalText() ([]byte, error) { return []byte(w.text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Word) UnmarshalText(b []byte) error {
	w.text = string(b)
	return nil
}

// A Color has msgpack methods of its own, and travels as a uint8.
type Color struct{ Gray uint8 }

// MarshalMsgpack implements msgpack.Marshaler.
func (c Color) MarshalMsgpack() ([]byte, error) { return pack.Append(nil, c.Gray) }

// UnmarshalMsgpack implements msgpack.Unmarshaler.
func (c *Color) UnmarshalMsgpack(b []byte) error { return pack.Decode(b, &c.Gray, 1) }
