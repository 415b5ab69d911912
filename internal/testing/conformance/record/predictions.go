package record

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

var predictions = append(onTimeline(
	scenario{"prediction", "The client predicts its pilot, and is corrected only when the server has a reason.", nil, playPrediction},
	scenario{"prediction-parent", "Two pilots are predicted on a bad link with stamps, and one boards a ship.", nil, playTwoPilots},
),
	scenario{"prediction-tolerance", "A small correction is taken, but not reported.", func(c *script.Config) { c.PredictionTolerance = 0.5 }, func(s *session) {
		sv, pilot := s.serve("a", netserver.Config{}), new(game.Pilot)
		sv.join(pilot)
		s.fly(0.5)
		s.walk(pilot, 0.2, 0, 0)
		s.fly(0.5)
		s.never("correction")
		s.walk(pilot, 2, 0, 0)
		s.await("correction", id(pilot), netclient.ChangedByServer)
		s.land(sv)
	}},
)

// fly plays random inputs for a while.
func (s *session) fly(seconds float64) {
	for range int(seconds / 0.1) {
		s.steer()
		s.run(0.09)
	}
}

// steer has floats that change when they are rounded to float32.
func (s *session) steer() {
	s.do("input", 8*s.Float64()-4, game.Pick(s.Rand, 0, 0.1, -3.3), s.IntN(3) == 0, s.IntN(13))
}

func (s *session) land(sv *server) {
	s.do("input", 0, 0, false, 0)
	s.settle(sv)
}

func playPrediction(s *session) {
	sv, pilot := s.serve("a", netserver.Config{}), new(game.Pilot)
	pilot.Fuel.Set(1000)
	sv.join(pilot)
	s.fly(1.5)
	s.never("correction")
	s.do("input", 1, 0, true, 0)
	s.await("message", "note")
	pilot.Fuel.Set(20)
	s.await("correction", id(pilot), netclient.ChangedByServer)
	s.fly(0.5)
	s.must(pilot.Teleport(identity.Vec3{X: 40}))
	s.await("correction", id(pilot), netclient.Teleported)
	s.do("input", 2, 1, false, 3)
	s.link.Cut()
	s.run(1.6)
	s.link.Restore()
	s.fly(1.5)
	s.must(sv.RemovePlayerForConnection(sv.conn, netserver.KeepUnowned))
	s.await("authority", id(pilot), false)
	s.fly(0.3)
	s.must(sv.AddPlayerForConnection(sv.conn, pilot))
	s.fly(0.5)
	s.land(sv)
}

func playTwoPilots(s *session) {
	sv, pilot := s.serve("a", netserver.Config{}), new(game.Pilot)
	s.must(netserver.KeepHistory[*game.Prop](sv.Server))
	ship, wingman := spawn(sv, new(game.Prop), 1, 0), spawn(sv, new(game.Pilot), 0, 5)
	sv.update = func() {
		s.walk(ship, 0.1, 0, 0)
		s.must(ship.SetYaw(ship.Yaw() + 0.02))
	}
	wingman.Fuel.Set(5)
	s.setLink(badLink)
	sv.join(pilot)
	s.fly(0.6)
	s.must(sv.AssignClientAuthority(wingman, sv.conn), pilot.SetParent(ship))
	s.fly(1.5)
	s.must(pilot.SetParent(nil), sv.Destroy(wingman))
	s.fly(0.8)
	s.land(sv)
}
