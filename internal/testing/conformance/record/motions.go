package record

import (
	"math"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

var bands = []netserver.Band{{Beyond: 5, Every: 2}, {Beyond: 10, Every: 8}, {Beyond: 25, Every: 32}}

var motions = append(onTimeline(
	scenario{"motion", "Objects walk, steer, stop, tumble and teleport, and fields are interpolated.", nil, func(s *session) {
		playMotion(s, netserver.Config{}, func(*server) { s.run(3) })
	}},
	scenario{"rates", "Far objects are updated less often, and change their rate as they move.", nil, func(s *session) {
		playMotion(s, netserver.Config{Rates: bands}, func(*server) { s.run(5) })
	}},
	scenario{"stalls", "The link is bad, the server stalls, and then the client does.", nil, playStalls},
	scenario{"leads", "Another client moves an object.", nil, playLeads},
	scenario{"parents", "Objects board a spinning ship and leave it, and so does the one that the client moves.", nil, func(s *session) {
		playParents(s, netserver.Config{})
	}},
),
	scenario{"motion-xy", "The plane is XY, with a coarse quantum and 50 ticks a second.", nil, func(s *session) {
		playMotion(s, netserver.Config{Plane: identity.XY, Quantum: 0.25, TickRate: 50}, func(*server) { s.run(2) })
	}},
	scenario{"parents-xy", "Parents on the plane XY, at slow rates.", nil, func(s *session) {
		playParents(s, netserver.Config{Plane: identity.XY, Rates: bands})
	}},
	scenario{"delay-recovers", "The delay grows on a bad link, and shrinks when ten good seconds have passed.", nil, func(s *session) {
		sv := s.serve("a", netserver.Config{})
		sv.join(new(game.Prop))
		s.setLink(badLink)
		s.run(3)
		s.setLink(goodLink)
		s.run(13)
		if delay := script.Arg[map[string]any](s.look()[0], 1)["delay"].(float64); delay > 0.1 {
			s.fail("the delay is still %v s", delay)
		}
	}},
	scenario{"extrapolation", "Objects go on when frames run out.", func(c *script.Config) {
		c.Extrapolation, c.Smoothness = script.MicrosOf(250*time.Millisecond), 0.5
	}, playStalls},
	scenario{"delay-bounds", "The delay keeps within its bounds.", func(c *script.Config) {
		c.MinDelay, c.MaxDelay, c.Smoothness = script.MicrosOf(130*time.Millisecond), script.MicrosOf(210*time.Millisecond), 1
	}, playStalls},
)

// playMotion keeps a crowd moving during play.
func playMotion(s *session, config netserver.Config, play func(sv *server)) {
	sv := s.serve("a", config)
	var crowd [7]*game.Walker
	for i := range crowd {
		crowd[i] = spawn(sv, new(game.Walker), 4*float64(i), -3)
	}
	pilot, tick := spawn(sv, new(game.Pilot), 0, 8), 0
	sv.update = func() {
		tick++
		t := float64(tick) / 10
		s.walk(crowd[0], 0.25, 0, 0.1)
		s.walk(crowd[1], 0.3*math.Cos(t), 0.05*math.Sin(3*t), 0.3*math.Sin(t))
		s.walk(crowd[2], 0.2*float64(tick/12%2), 0, 0)
		s.walk(crowd[3], 0.1*s.NormFloat64(), 0, 0.4*s.Float64())
		s.walk(crowd[4], 0, 0.1, -0.3)
		s.walk(crowd[6], -0.3, 0, 0.02*math.Sin(t))
		s.must(crowd[1].SetYaw(t), crowd[2].SetYaw(-0.01*float64(tick)), crowd[3].SetYaw(7*s.Float64()))
		s.must(crowd[5].SetRotation(identity.Quat{X: math.Sin(t/3) * 0.6, Y: math.Sin(t/3) * 0.8, W: math.Cos(t / 3)}))
		if tick%20 == 0 {
			s.must(crowd[4].Teleport(s.offset(30)), crowd[6].SetRotation(s.rotation()), pilot.Teleport(s.offset(4)))
		}
		pilot.Glow.Set(float32(math.Sin(t)))
		s.scramble(pilot)
	}
	sv.join(new(game.Prop))
	play(sv)
	s.settle(sv)
}

func playStalls(s *session) {
	playMotion(s, netserver.Config{}, func(sv *server) {
		s.run(0.5)
		s.setLink(badLink)
		s.run(2.5)
		s.setLink(goodLink)
		s.link.Cut()
		s.run(0.6)
		s.link.Restore()
		s.run(0.7)
		sv.stalled = true
		s.run(0.4)
		sv.stalled = false
		s.run(0.7)
		s.pass(2 * time.Second)
		s.run(0.5)
	})
}

func playLeads(s *session) {
	sv, theirs, moving := s.serve("a", netserver.Config{}), new(game.Avatar), true
	sv.join(new(game.Prop))
	sv.addBystander(theirs, func(c *netclient.Client) {
		switch own, t := identity.Of(c.LocalPlayer()), s.now.Seconds(); {
		case !moving:
		case t < 1.5:
			s.must(own.SetPosition(identity.Vec3{X: 3 * math.Sin(2*t), Z: 4 * t}), own.SetYaw(t))
		default:
			s.must(own.SetPosition(identity.Vec3{X: t, Z: 6}), own.SetRotation(identity.Quat{X: math.Sin(t), W: math.Cos(t)}))
		}
	})
	s.run(2.5)
	s.must(sv.RemovePlayerForConnection(sv.other, netserver.KeepUnowned), sv.AssignClientAuthority(theirs, sv.conn))
	s.await("authority", id(theirs), true)
	moving = false
	s.do("move", id(theirs), []float64{1, 0, 1})
	s.settle(sv)
}

func playParents(s *session, config netserver.Config) {
	sv, avatar := s.serve("a", config), new(game.Avatar)
	ship, crate, cat := spawn(sv, new(game.Prop), 2, 0), spawn(sv, new(game.Walker), 4, 1), spawn(sv, new(game.Walker), 4, 2)
	s.must(crate.SetParent(ship))
	sv.join(avatar)
	heading := 0.0
	sv.update = func() {
		heading += 0.03
		if ship.IsSpawned() {
			s.walk(ship, 0.12, 0, 0.05)
			s.must(ship.SetYaw(heading))
		}
		s.walk(cat, 0.02, 0, 0)
	}
	stroll := func(frames int) {
		for range frames {
			s.do("move", id(avatar), game.Notation(ship.Position().Add(identity.Vec3{X: 1, Z: math.Sin(s.now.Seconds())})))
			s.frame()
		}
	}
	s.run(0.5)
	s.must(cat.SetParent(crate), avatar.SetParent(ship))
	stroll(25)
	s.must(spawn(sv, new(game.Walker), ship.Position().X, 1).SetParent(ship), cat.SetParent(ship))
	s.run(0.4)
	s.must(ship.Teleport(identity.Vec3{X: -8}))
	s.run(0.4)
	s.must(avatar.SetParent(nil))
	stroll(15)
	ship.SetVisibility(identity.ForceHidden)
	s.run(0.5)
	ship.SetVisibility(identity.DefaultVisibility)
	s.must(ship.SetRotation(s.rotation()), avatar.SetParent(ship))
	stroll(10)
	s.must(sv.AssignClientAuthority(ship, sv.conn))
	s.run(0.3)
	s.must(crate.SetParent(nil), sv.Destroy(ship))
	s.run(0.4)
	s.settle(sv)
}
