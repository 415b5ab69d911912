package game

import (
	"math"
	"time"

	"github.com/kagami/kagami/identity"
)

// The ticks from one shot to the next.
const (
	ReloadTicks      = 11
	RapidReloadTicks = 4
)

// Step plays one tick of a player. The server runs it, and so does a client that predicts.
// web/src/step.ts and the C# ArenaBot's Rules.cs have copies of it: change all three.
func Step(p *Player, in Input, dt time.Duration) {
	p.Reload.Set(max(p.Reload.Get()-1, 0))
	if p.Speed.Get() == 0 {
		return
	}
	// A client may send any finite input. Within these bounds the setters cannot fail.
	way := identity.Vec3{X: in.X, Y: in.Y}
	stride := way.Scale(p.Speed.Get() * dt.Seconds() / max(way.Len(), 1))
	_ = p.SetPosition(Confine(p.Position().Add(stride)))
	_ = p.SetYaw(min(max(in.Aim, -2*math.Pi), 2*math.Pi))

	if !in.Fire || p.Reload.Get() > 0 {
		return
	}
	p.Shots.Set(p.Shots.Get() + 1)
	p.Reload.Set(ReloadTicks)
	if left := p.Rapid.Get(); left > 0 {
		p.Rapid.Set(left - 1)
		p.Reload.Set(RapidReloadTicks)
	}
}
