package main

import (
	"errors"
	"math"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

const (
	gunRange    = 50
	damage      = 0.2
	recharge    = 0.25 // of a shield, each second
	fallSpeed   = 15
	blastRadius = 6
	blastPush   = 8
	maxBombs    = 8
	lakeRadius  = 8
	bargeTurn   = 0.25 // radians a second
)

// A battle is the server's side of the game.
type battle struct {
	*netserver.Server
	barges          [2]Barge
	soldiers, bombs int

	hits, rewinds int
	rewound       time.Duration // in all
}

func newBattle(schema *message.Schema) (*battle, error) {
	srv, err := netserver.New(schema, netserver.Config{})
	if err != nil {
		return nil, err
	}
	b := &battle{Server: srv}
	netserver.Handle(srv, b.enlist)
	netserver.HandleCommand(srv, b.drop)
	netserver.Predict(srv, func(s *Soldier, in Controls, dt time.Duration) {
		before := s.Shots.Get()
		if step(s, in, dt); s.Shots.Get() != before {
			b.shoot(s, in.Aim)
		}
	})
	return b, errors.Join(
		netserver.KeepHistory[*Soldier](srv), netserver.KeepHistory[*Drone](srv),
		b.sail(), srv.Spawn(&b.barges[0]), srv.Spawn(&b.barges[1]),
	)
}

// sail moves the barges, on opposite sides of the lake. Their soldiers go with them.
func (b *battle) sail() (err error) {
	for i := range b.barges {
		barge, angle := &b.barges[i], bargeTurn*b.Time().Seconds()+float64(i)*math.Pi
		sin, cos := math.Sincos(angle)
		err = errors.Join(err, barge.SetPosition(identity.Vec3{X: sin, Z: cos}.Scale(lakeRadius)), barge.SetYaw(angle))
	}
	return err
}

func (b *battle) enlist(c *netserver.Conn, m Enlist) error {
	if m.Pilot {
		return b.AddPlayerForConnection(c, &Drone{})
	}
	s, side := &Soldier{}, b.soldiers%2
	s.SetTeam([...]identity.Team{red, blue}[side])
	b.soldiers++
	if err := b.AddPlayerForConnection(c, s); err != nil {
		return err
	}
	if err := s.SetParent(&b.barges[side]); err != nil {
		return err
	}
	return respawn(s)
}

func respawn(s *Soldier) error {
	s.Shield.Set(1)
	s.Push.Set(identity.Vec3{})
	return s.Teleport(identity.Of(s.Parent()).Position())
}

// shoot judges a shot by what the shooter saw.
func (b *battle) shoot(s *Soldier, aim identity.Vec3) {
	past := b.Owner(s).Rewind()
	b.rewinds, b.rewound = b.rewinds+1, b.rewound+past.Age()
	for hit := range past.Along(s.Position(), aim.Sub(s.Position()), gunRange, bodyRadius) {
		if identity.Of(hit.Object).Team() == s.Team() {
			continue
		}
		if victim, ok := hit.Object.(*Soldier); ok {
			victim.Shield.Set(victim.Shield.Get() - damage)
		}
		b.hits++
		break
	}
}

func (b *battle) drop(_ *netserver.Conn, d *Drone, _ Drop) error {
	if b.bombs == maxBombs {
		return nil
	}
	b.bombs++
	bomb := &Bomb{}
	return errors.Join(bomb.SetPosition(d.Position()), b.Spawn(bomb))
}

func (b *battle) update(dt time.Duration) error {
	err := b.sail()
	for bomb := range netserver.Objects[*Bomb](b.Server) {
		at := bomb.Position()
		if at.Y <= 0 {
			err = errors.Join(err, b.explode(bomb))
			continue
		}
		at.Y = max(0, at.Y-fallSpeed*dt.Seconds())
		err = errors.Join(err, bomb.SetPosition(at))
	}
	for s := range netserver.Objects[*Soldier](b.Server) {
		if s.Shield.Get() <= 0 {
			err = errors.Join(err, respawn(s))
		}
		s.Shield.Set(min(1, s.Shield.Get()+recharge*float32(dt.Seconds())))
	}
	return err
}

// explode pushes the soldiers near a bomb away from it.
func (b *battle) explode(bomb *Bomb) error {
	for o := range b.Within(bomb.Scene(), bomb.Position(), blastRadius) {
		if s, ok := o.(*Soldier); ok {
			away := alongDeck(s, s.Position().Sub(bomb.Position()))
			s.Push.Set(away.Scale(blastPush / max(1, away.Len())))
		}
	}
	b.bombs--
	return b.Destroy(bomb)
}

// alongDeck takes a direction in the world to the space of a soldier's barge.
func alongDeck(s *Soldier, v identity.Vec3) identity.Vec3 {
	sin, cos := math.Sincos(identity.Of(s.Parent()).Yaw())
	return identity.Vec3{X: v.X*cos - v.Z*sin, Z: v.X*sin + v.Z*cos}
}
