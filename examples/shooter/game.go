package main

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

const (
	runSpeed   = 6 // units a second
	bodyRadius = 0.5
	reloadTime = 200 * time.Millisecond
)

const red, blue identity.Team = 1, 2

// A Barge carries one team round a lake.
type Barge struct{ identity.Identity }

// A Soldier is a player that its client predicts. It stands on its team's barge.
type Soldier struct {
	identity.Identity
	Push   identity.Var[identity.Vec3] `sync:"owner,predicted"` // a knock-back along the deck, which fades
	Reload identity.Var[time.Duration] `sync:"owner,predicted"`
	Shots  identity.Var[int32]         `sync:"predicted"`
	Shield identity.Var[float32]       `sync:"interpolate"` // from 0 to 1
}

// A Drone is a player that its client moves.
type Drone struct {
	identity.Identity `sync:"client"`
}

// A Bomb falls from a drone, and despawns at the height of the decks.
type Bomb struct{ identity.Identity }

// Enlist asks the server for a soldier or a drone.
type Enlist struct{ Pilot bool }

// Drop is a command to a Drone.
type Drop struct{}

// Controls are a soldier's input for one tick.
type Controls struct {
	Run  identity.Vec3 // along the deck
	Fire bool
	Aim  identity.Vec3 // the point under the crosshair
}

func newSchema() (*message.Schema, error) {
	schema := message.NewSchema()
	return schema, errors.Join(
		identity.Register[Barge](schema, "barge"),
		identity.Register[Soldier](schema, "soldier"),
		identity.Register[Drone](schema, "drone"),
		identity.Register[Bomb](schema, "bomb"),
		message.Register[Enlist](schema, "enlist"),
		message.Register[Drop](schema, "drop"),
	)
}

// step plays one tick of a soldier, on its client and on the server.
func step(s *Soldier, in Controls, dt time.Duration) {
	in.Run.Y = 0
	velocity := in.Run.Scale(runSpeed / max(1, in.Run.Len())).Add(s.Push.Get())
	_ = s.SetLocalPosition(s.LocalPosition().Add(velocity.Scale(dt.Seconds()))) // it fails only at the world's edge
	if s.Push.Set(s.Push.Get().Scale(0.8)); s.Push.Get().Len() < 0.1 {
		s.Push.Set(identity.Vec3{})
	}
	if s.Reload.Set(max(0, s.Reload.Get()-dt)); in.Fire && s.Reload.Get() == 0 {
		s.Reload.Set(reloadTime)
		s.Shots.Set(s.Shots.Get() + 1)
	}
}
