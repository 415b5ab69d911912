package main

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
)

// A bot is a client that plays by what it would draw.
type bot struct {
	*netclient.Client
	random    *rand.Rand
	ceaseFire bool
	strafe    float64       // -1 or 1
	nextBomb  time.Duration // in the server's time

	shots, corrections, explained int
}

func newBot(schema *message.Schema, seed uint64, role Enlist) (*bot, error) {
	cl, err := netclient.New(schema, netclient.Config{
		Timeline: true,
		// After a stall the delay grows, and could pass what the server will rewind.
		Interpolation: netclient.Interpolation{MaxDelay: 180 * time.Millisecond},
	})
	if err != nil {
		return nil, err
	}
	b := &bot{Client: cl, random: rand.New(rand.NewPCG(seed, 0)), strafe: 1}
	cl.OnConnect(func() { _ = cl.Send(role) }) // Tick reports a connection that has failed
	netclient.Predict(cl, step, b.controls)
	netclient.OnLocalPlayer(cl, func(s *Soldier, local bool) {
		if local {
			netclient.OnChange(cl, &s.Shots, func(old, now int32) {
				b.shots += int(max(0, now-old)) // a game would play the bang here
			})
		}
	})
	netclient.OnCorrection(cl, func(_ *Soldier, c netclient.Correction) {
		if c.Cause == netclient.ChangedByServer || c.Cause == netclient.Teleported {
			b.explained++
		} else {
			b.corrections++
		}
	})
	return b, nil
}

// controls stands in for a keyboard and a mouse.
func (b *bot) controls(me *Soldier) (in Controls) {
	away := me.LocalPosition()
	if b.random.IntN(20) == 0 || away.X*b.strafe > 4 {
		b.strafe = -b.strafe
	}
	if in.Run.X = b.strafe; math.Abs(away.Z) > 1 {
		in.Run.Z = -away.Z
	}
	if target := b.target(me); target != nil && me.Reload.Get() == 0 && !b.ceaseFire {
		in.Fire = true
		in.Aim, _ = b.Interpolated(target)
	}
	return in
}

// target picks the enemy whose shield looks weakest, or now and then a drone.
func (b *bot) target(me *Soldier) (target identity.Object) {
	for d := range netclient.Objects[*Drone](b.Client) {
		if b.random.IntN(5) == 0 {
			return d
		}
	}
	weakest := float32(math.MaxFloat32)
	for s := range netclient.Objects[*Soldier](b.Client) {
		if shield := netclient.InterpolatedField(b.Client, s, &s.Shield); s.Team() != me.Team() && shield < weakest {
			target, weakest = s, shield
		}
	}
	return target
}

// frame is one turn of the client's loop.
func (b *bot) frame() error {
	if err := b.Tick(); err != nil {
		return err
	}
	if d, ok := b.LocalPlayer().(*Drone); ok {
		return b.fly(d)
	}
	return nil
}

// fly circles over the barges, and drops a bomb each second.
func (b *bot) fly(d *Drone) error {
	now := b.ServerTime()
	sin, cos := math.Sincos(0.75 * now.Seconds())
	if err := d.SetPosition(identity.Vec3{X: 8 * sin, Y: 6, Z: 8 * cos}); err != nil || now < b.nextBomb {
		return err
	}
	b.nextBomb = now + time.Second
	return b.Command(d, Drop{})
}
