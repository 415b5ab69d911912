// Package game is the schema of the conformance suite. Its prop, unit and avatar, and its messages
// with a serial, match those of the random simulation, whose games the suite also plays.
package game

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient/codegen"
)

// A Prop has public fields only.
type Prop struct {
	identity.Identity
	Basics
}

// Basics are the fields that props, units and avatars share.
type Basics struct {
	Room   identity.Var[uint8]
	Friend identity.Var[AnyRef]
}

// A Unit has a field of every kind, and private ones.
type Unit struct {
	identity.Identity
	Basics
	Flag    identity.Var[bool]
	Tiny    identity.Var[int8]
	Short   identity.Var[int16]
	Long    identity.Var[int64]
	Port    identity.Var[uint16]
	Count   identity.Var[uint32]
	Huge    identity.Var[uint64]
	Speed   identity.Var[float32]
	Mass    identity.Var[float64]
	Name    identity.Var[string]
	Goal    identity.Var[identity.Vec3]
	Lean    identity.Var[identity.Quat]
	Held    identity.Var[Item]
	Blob    identity.Var[[]byte]
	Path    identity.List[int32]
	Stock   identity.Map[string, Item]
	Badges  identity.Set[int16]
	Own     Secrets `sync:"owner"`
	Allied  Secrets `sync:"team"`
	Targets identity.List[AnyRef]
}

// Secrets are private fields.
type Secrets struct {
	Gold  identity.Var[int32]
	Bag   identity.List[Item]
	Debts identity.Map[int16, int32]
	Words identity.Set[string]
}

// An Avatar is moved and written by its owner.
type Avatar struct {
	identity.Identity `sync:"client"`
	Basics
	Aim    identity.Var[int32]   `sync:"client"`
	Draft  identity.Var[string]  `sync:"client,owner"`
	Signal identity.Var[Item]    `sync:"client,team"`
	Bag    identity.List[Item]   `sync:"owner"`
	Token  identity.Var[uint64]  `sync:"client"`
	Zoom   identity.Var[float32] `sync:"client,interpolate"`
}

// A Pilot is predicted by [Step].
type Pilot struct {
	identity.Identity
	Fuel   identity.Var[int32]         `sync:"predicted"`
	Charge identity.Var[float64]       `sync:"predicted,interpolate"`
	Glow   identity.Var[float32]       `sync:"interpolate"`
	Gaze   identity.Var[identity.Vec3] `sync:"interpolate"`
	Bank   identity.Var[identity.Quat] `sync:"interpolate,team"`
}

// A Chest has the values and keys that a unit lacks.
type Chest struct {
	identity.Identity
	Keeper identity.Var[identity.Ref[*Pilot]]
	All    identity.Var[Everything]
	Tint   identity.Var[Color]
	Maybe  identity.Var[*int16]
	Longs  identity.List[int64]
	Points identity.List[identity.Vec3]
	Cells  identity.Map[Cell, float32]
	Labels identity.Map[bool, string]
	Codes  identity.Set[uint64]
}

// A Walker is an object of the workload town.
type Walker struct {
	identity.Identity
	Health identity.Var[int32]
	Name   identity.Var[string]
}

// Controls are the input of a [Pilot].
type Controls struct {
	Move  struct{ X, Z float64 }
	Boost bool
	Turn  int8
}

// Step moves a pilot, and reports whether it boosted. The conversions forbid a fused multiply-add.
func Step(p *Pilot, in Controls, dt time.Duration) (boosted bool) {
	at := p.LocalPosition()
	at.X += float64(in.Move.X * dt.Seconds())
	at.Z += float64(in.Move.Z * dt.Seconds())
	_ = p.SetLocalPosition(at) // the inputs are small
	if in.Turn != 0 {
		_ = p.SetLocalYaw(float64(in.Turn) * 0.25)
	}
	if boosted = in.Boost && p.Fuel.Get() > 0; boosted {
		p.Fuel.Set(p.Fuel.Get() - 1)
		p.Charge.Set(p.Charge.Get() + 0.5)
	}
	return boosted
}

// The messages, besides [Everything].
type (
	// A Note goes both ways, and is the reply to a Question.
	Note struct {
		Serial int32
		About  AnyRef
	}
	// A Rumour is unreliable.
	Rumour struct{ Serial int32 }
	// An Order is a command for owners.
	Order struct{ Serial int32 }
	// A Knock is a command for observers.
	Knock struct{ Serial int32 }
	// A Question is a request.
	Question struct{ Serial int32 }
	// A Shout is a message that is no struct.
	Shout string
)

// Schema is that of every client in the suite.
var Schema = func() *message.Schema {
	s := message.NewSchema()
	if err := errors.Join(
		identity.Register[Prop](s, "prop"), identity.Register[Unit](s, "unit"), identity.Register[Avatar](s, "avatar"),
		identity.Register[Pilot](s, "pilot"), identity.Register[Chest](s, "chest"), identity.Register[Walker](s, "walker"),
		message.Register[Note](s, "note"), message.RegisterUnreliable[Rumour](s, "rumour"),
		message.Register[Order](s, "order"), message.Register[Knock](s, "knock"), message.Register[Question](s, "question"),
		message.Register[Shout](s, "shout"), message.Register[Everything](s, "everything"),
	); err != nil {
		panic(err)
	}
	return s
}()

// Options are what a generator needs besides the [Schema].
var Options = []codegen.Option{codegen.Input[*Pilot, Controls](), codegen.As[Color, uint8]()}
