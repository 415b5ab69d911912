package faults

import (
	"errors"
	"sync"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

type avatar struct {
	identity.Identity `sync:"client"`
	Score             identity.Var[int32]
	Aim               identity.Var[float32]       `sync:"client"`
	Stance            identity.Var[int8]          `sync:"client"`
	Motto             identity.Var[string]        `sync:"client"`
	Outfit            identity.Var[item]          `sync:"client,owner"`
	Mark              identity.Var[identity.Vec3] `sync:"client,team"`
}

type rock struct {
	identity.Identity
	Name identity.Var[string]
}

// A chest has a field of every kind that an avatar lacks.
type chest struct {
	identity.Identity
	Open   identity.Var[bool]
	I16    identity.Var[int16]
	I64    identity.Var[int64]
	U8     identity.Var[uint8]
	U16    identity.Var[uint16]
	U32    identity.Var[uint32]
	U64    identity.Var[uint64]
	Weight identity.Var[float64]
	Lid    identity.Var[identity.Quat]
	Keeper identity.Var[identity.Ref[*avatar]]
	Coins  identity.List[int32]
	Items  identity.List[item]        `sync:"owner"`
	Prices identity.Map[string, item] `sync:"team"`
	Seals  identity.Set[uint16]
}

type (
	item struct {
		Name string
		Tags []string
	}
	say     string // a message in both directions, an RPC, and a reply
	ask     string // a request
	whisper string // unreliable
	score   int32  // a command that adds to the avatar's Score
	tree    []tree
	trap    struct{} // its handlers panic
	// A roster can be far larger in memory than on the wire.
	roster struct{ Rows []row }
	row    struct {
		A, B, C, D, E string `msgpack:",omitempty"`
	}
)

// The numbers that the server gives the messages and the avatar's slots.
const (
	sayNumber = iota
	askNumber
	whisperNumber
	scoreNumber
	treeNumber
	trapNumber
	rosterNumber
)

const (
	transformSlot = iota
	scoreSlot
	aimSlot
	stanceSlot
	mottoSlot
	outfitSlot
)

var schema = sync.OnceValue(func() *message.Schema {
	s := message.NewSchema()
	must(errors.Join(
		identity.Register[avatar](s, "avatar"),
		identity.Register[rock](s, "rock"),
		identity.Register[chest](s, "chest"),
		message.Register[say](s, "say"),
		message.Register[ask](s, "ask"),
		message.RegisterUnreliable[whisper](s, "whisper"),
		message.Register[score](s, "score"),
		message.Register[tree](s, "tree"),
		message.Register[trap](s, "trap"),
		message.Register[roster](s, "roster"),
	))
	return s
})

func must(err error) {
	if err != nil {
		panic(err)
	}
}
