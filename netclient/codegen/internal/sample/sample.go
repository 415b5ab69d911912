// Package sample has a schema with every shape and many awkward names, for the tests of each writer.
package sample

import (
	"errors"
	"net/netip"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// A Hero is predicted from an [Input].
type Hero struct {
	identity.Identity
	HP     identity.Var[int32]
	Gold   identity.Var[uint64]  `sync:"owner"`
	Aim    identity.Var[float32] `sync:"client,interpolate"`
	Speed  identity.Var[float64] `sync:"predicted,name=speed"`
	Rank   identity.Var[Rank]
	Tint   identity.Var[Color]
	Home   identity.Var[identity.Vec3]
	Pet    identity.Var[identity.Ref[*Pet]]
	Target identity.Var[identity.Ref[identity.Object]]
	Maybe  identity.Var[*int16]
	Bag    identity.List[Item]               `sync:"owner"`
	Marks  identity.Map[Cell, identity.Quat] `sync:"team"`
	Tags   identity.Set[string]
	Stats  struct{ Armor, Luck identity.Var[uint8] }
	Secret identity.Var[string] `sync:"save"`
}

// A Pet has fields whose names a language or a client may have taken.
type Pet struct {
	identity.Identity `sync:"client"`
	A                 identity.Var[bool]   `sync:"name=position"`
	B                 identity.Var[int8]   `sync:"name=Position"`
	C                 identity.Var[string] `sync:"name=class"`
	D                 identity.Var[uint16] `sync:"name=__proto__"`
	E                 identity.Var[int]    `sync:"name=2 \"fast\"\n*/"`
	F                 identity.Var[uint32] `sync:"name=größe"`
	G                 identity.Var[bool]   `sync:"name=constructor"`
	H                 identity.Var[bool]   `sync:"name=Pet"`
}

// A Rank is a number in a field, and its text inside MessagePack.
type Rank uint8

// MarshalText writes a letter.
func (r Rank) MarshalText() ([]byte, error) { return []byte{'A' + byte(r)}, nil }

// UnmarshalText reads a letter.
func (r *Rank) UnmarshalText(b []byte) error {
	if len(b) != 1 {
		return errors.New("a rank is one letter")
	}
	*r = Rank(b[0] - 'A')
	return nil
}

// A Color has msgpack methods, and travels as a uint8.
type Color struct{ Gray uint8 }

// MarshalMsgpack writes a uint8.
func (c Color) MarshalMsgpack() ([]byte, error) { return []byte{0xcc, c.Gray}, nil }

// UnmarshalMsgpack reads a uint8.
func (c *Color) UnmarshalMsgpack(b []byte) error {
	c.Gray = b[len(b)-1]
	return nil
}

// A Cell is a key.
type Cell struct{ X, Y int16 }

// An Item contains itself.
type Item struct {
	Cell
	Name   string `msgpack:"name,alias:title"`
	Inside []Item `msgpack:",omitempty"`
	Next   *Item
	Local  func() `msgpack:"-"`
}

// A Pair is generic.
type Pair[A, B any] struct {
	First  A
	Second B
}

// Everything has each shape that MessagePack can hold.
type Everything struct {
	Blob    []byte
	Hash    [4]byte
	Corners [2]identity.Vec3
	Turn    identity.Quat
	Ranks   []Rank
	Address netip.Addr
	When    time.Time
	Wait    time.Duration
	Extra   any
	Owner   identity.Ref[*Hero]
	Scores  map[string]float32
	Grid    map[Cell][]bool
	Twice   **uint32
	Pair    Pair[Cell, []string]
	Inline  struct{ On bool }
}

// An Input moves a [Hero].
type Input struct {
	Move struct{ X, Z float64 }
	Keys [2]bool
	Slot uint8
	Turn int
}

// Ping is a message that is no struct.
type Ping bool

// Schema returns a new schema. It needs the options As[Color, uint8] and Input[*Hero, Input].
func Schema() *message.Schema {
	s := message.NewSchema()
	if err := errors.Join(
		identity.Register[Pet](s, "pet"),
		identity.Register[Hero](s, "hero"),
		message.RegisterUnreliable[Ping](s, "ping"),
		message.Register[Item](s, "item"),
		message.Register[Everything](s, "everything"),
		message.Register[string](s, "chat.line"),
		message.Register[identity.Vec3](s, "go to"),
		message.Register[struct{}](s, "nothing"),
	); err != nil {
		panic(err)
	}
	return s
}
