//go:build js

package main

import (
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// A field is what the page needs to know once.
type field struct {
	HalfWidth, HalfHeight, Sight, PlayerRadius, BaseRadius float64
	MaxHealth, CrownsToWin, MaxName, MaxChat               int
	Rocks                                                  []game.Rock
}

func newField() field {
	return field{
		game.HalfWidth, game.HalfHeight, game.Sight, game.PlayerRadius, game.BaseRadius,
		game.MaxHealth, game.CrownsToWin, game.MaxName, game.MaxChat, game.Rocks,
	}
}

// A view is one frame: all that the client holds. What the fog covers never reached it.
type view struct {
	Me      identity.NetID
	Ping    int64 // milliseconds
	Sprites []sprite
}

type sprite struct {
	ID                            identity.NetID
	Kind, Name                    string
	Team                          identity.Team
	X, Y, Yaw                     float64
	Health, Rapid, Respawn, Score int32
}

func newView(cl *netclient.Client) view {
	v := view{Me: identity.Of(cl.LocalPlayer()).NetID(), Ping: cl.RTT().Milliseconds()}
	for o := range netclient.Objects[identity.Object](cl) {
		// The server's ticks and the screen's frames do not line up; Interpolated hides that.
		at, turn := cl.Interpolated(o)
		id := identity.Of(o)
		s := sprite{ID: id.NetID(), Team: id.Team(), X: at.X, Y: at.Y, Yaw: id.Plane().Yaw(turn)}
		switch o := o.(type) {
		case *game.Player:
			s.Kind, s.Name, s.Health = "player", o.Name.Get(), o.Health.Get()
			s.Rapid, s.Respawn = o.Rapid.Get(), o.Respawn.Get()
		case *game.Shot:
			s.Kind = "shot"
		case *game.Pickup:
			if s.Kind = "rapid"; o.Heals.Get() {
				s.Kind = "heal"
			}
		case *game.Crown:
			s.Kind = "crown"
		case *game.Base:
			s.Kind, s.Score = "base", o.Score.Get()
		}
		v.Sprites = append(v.Sprites, s)
	}
	return v
}
