package record

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// tickRate has a step that is the same float64 of seconds however a client works it out, so
// that a predicted step gives the same bits in every language.
const tickRate = 25

// A server is a real one, on the session's clock.
type server struct {
	*netserver.Server
	session *session
	name    string
	quantum float64
	conn    *netserver.Conn // the recorded client's latest
	other   *netserver.Conn // the latest bystander's
	update  func()
	stalled bool

	awaitsBystander bool
}

var quiet = slog.New(slog.DiscardHandler)

// serveSchema starts a server that the dialer of that name reaches.
func (s *session) serveSchema(name string, schema *message.Schema, config netserver.Config) *server {
	config.TickRate, config.Logger = cmp.Or(config.TickRate, tickRate), quiet
	inner, err := netserver.New(schema, config)
	s.must(err)
	sv := &server{Server: inner, session: s, name: name, quantum: cmp.Or(config.Quantum, 0.01)}
	probe.Of(inner).Now = s.clock
	inner.OnConnect(func(c *netserver.Conn) {
		if sv.awaitsBystander {
			sv.other = c
		} else {
			sv.conn = c
		}
	})
	s.every(time.Second/time.Duration(config.TickRate), func() {
		if sv.stalled {
			return
		}
		_ = inner.Tick(func(time.Duration) { // it fails once a scenario has closed the server
			if sv.update != nil {
				sv.update()
			}
		})
		probe.Of(inner).Handshakes.AwaitLogins()
	})
	s.servers[name], s.closers = sv, append(s.closers, inner.Close)
	return sv
}

// serve is serveSchema for the suite's game.
func (s *session) serve(name string, config netserver.Config) *server {
	sv := s.serveSchema(name, game.Schema, config)
	game.Serve(sv.Server)
	return sv
}

func (s *session) closeServers() {
	for _, stop := range s.closers {
		stop()
	}
}

// join connects the client, and gives it a player unless that is nil.
func (sv *server) join(player identity.Object) {
	s := sv.session
	s.do("connect", []string{sv.name})
	s.await("connect")
	if player != nil {
		s.must(sv.AddPlayerForConnection(sv.conn, player))
		s.await("player", id(player), true)
	}
}

// addBystander connects another client, which runs play in each of its frames.
func (sv *server) addBystander(player identity.Object, play func(c *netclient.Client)) {
	s := sv.session
	c, err := netclient.New(game.Schema, netclient.Config{})
	s.must(err)
	s.must(c.Connect(bystander{session: s, accept: func(_ wire.Hello, far transport.Conn) { sv.AcceptConn(far) }}))
	s.every(17*time.Millisecond, func() {
		if c.Tick() == nil && c.LocalPlayer() != nil {
			play(c)
		}
	})
	for sv.awaitsBystander = true; !c.IsConnected(); {
		s.frame()
	}
	sv.awaitsBystander = false
	s.must(sv.AddPlayerForConnection(sv.other, player))
}

// spawn puts o at a point of the XZ plane.
func spawn[O identity.Object](sv *server, o O, x, z float64) O {
	sv.session.must(identity.Of(o).SetPosition(identity.Vec3{X: x, Z: z}), sv.Spawn(o))
	return o
}

// transferTo starts to send the client to target, through a dialer of the name address.
func (sv *server) transferTo(target *server, address string, done func(error)) error {
	return sv.Transfer(sv.conn, netserver.Destination{Address: address, Route: target.name, Send: target.ReceiveTransfer}, done)
}

func id(o identity.Object) identity.NetID { return identity.Of(o).NetID() }

// walk moves o by a step in its own space.
func (s *session) walk(o identity.Object, x, y, z float64) {
	at := identity.Of(o)
	s.must(at.SetLocalPosition(at.LocalPosition().Add(identity.Vec3{X: x, Y: y, Z: z})))
}

// scramble changes a field of o. An interpolated one stays small, since it is compared with a tolerance.
func (s *session) scramble(o identity.Object) {
	f := game.Pick(s.Rand, game.Fields(o)...)
	switch {
	case !f.Interpolated:
		f.Scramble(s.Rand)
	case f.Kind == wire.KindVec3:
		f.Set(game.Notation(s.offset(5)))
	case f.Kind == wire.KindQuat:
		f.Set(game.Notation(s.rotation()))
	default:
		f.Set(float64(s.IntN(80)) / 8)
	}
}

func (s *session) offset(size float64) identity.Vec3 {
	return identity.Vec3{X: 2*s.Float64() - 1, Y: 2*s.Float64() - 1, Z: 2*s.Float64() - 1}.Scale(size)
}

func (s *session) rotation() identity.Quat {
	v := s.offset(1)
	n := identity.Vec3{X: v.Len(), Y: 0.6}.Len()
	return identity.Quat{X: v.X / n, Y: v.Y / n, Z: v.Z / n, W: 0.6 / n}
}

func note(serial int) any { return game.Notation(game.Note{Serial: int32(serial)}) }

func serial(n int) any { return map[string]int{"Serial": n} }
