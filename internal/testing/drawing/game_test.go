package drawing

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	ms          = time.Millisecond
	frameLength = time.Second / 144
	runSpeed    = 5.0 // units a second
)

// A hero is moved by its owner, and a thing by the server.
type hero struct {
	identity.Identity `sync:"client"`
	Health            identity.Var[int32]
	Aim               identity.Var[float32] `sync:"client,interpolate"`
	Target            identity.Var[identity.Ref[*thing]]
}

type thing struct {
	identity.Identity
	Health identity.Var[int32]
	Log    identity.List[int32]
	Coins  identity.Var[int32] `sync:"owner"`
	Twin   identity.Var[identity.Ref[*thing]]
	Glow   identity.Var[float64]       `sync:"interpolate"`
	Scale  identity.Var[identity.Vec3] `sync:"interpolate"`
	Turret identity.Var[identity.Quat] `sync:"interpolate"`
	Fuel   identity.Var[float32]       `sync:"team,interpolate"`
}

type (
	note    struct{ Text string }
	whisper struct{ Text string } // unreliable
)

// A game gives each client a hero. Clients see all that is in their hero's scene.
type game struct {
	*netserver.Server
	t       *testing.T
	schema  *message.Schema
	players []*player
	update  func()

	tickLength time.Duration
	nextTick   time.Time
	start      time.Time
}

// play runs a test on synctest's clock.
func play(t *testing.T, config netserver.Config, test func(*game)) {
	synctest.Test(t, func(t *testing.T) {
		g := &game{t: t, schema: message.NewSchema(), nextTick: time.Now(), start: time.Now(), update: func() {}}
		require.NoError(t, errors.Join(
			identity.Register[hero](g.schema, "hero"), identity.Register[thing](g.schema, "thing"),
			identity.Register[walker](g.schema, "walker"), identity.Register[ship](g.schema, "ship"),
			message.Register[note](g.schema, "note"), message.RegisterUnreliable[whisper](g.schema, "whisper"),
		))
		if config.Interest == nil {
			config.Interest = interest.Scene()
		}
		var err error
		config.Logger = new(fixture.Log).Logger()
		g.Server, err = netserver.New(g.schema, config)
		require.NoError(t, err)
		t.Cleanup(func() { g.Close() })
		g.tickLength = g.Time()
		fixture.AddPlayers[hero](g.Server)
		test(g)
	})
}

func (g *game) ok(errs ...error) {
	g.t.Helper()
	fixture.Must(g.t, errs...)
}

func (g *game) seconds() float64 { return time.Since(g.start).Seconds() }

// A seat says how a player joins.
type seat struct {
	host, released bool
	link           linkmodel.Config
	config         netclient.Config
	wrap           func(transport.Conn) transport.Conn // the client's end of each dial
	setup          func(*player)                       // before it joins
	frameLength    time.Duration                       // 1/144 s by default
}

var jittery = seat{link: linkmodel.Config{Latency: 40 * ms, Jitter: 20 * ms}}

func roundTrip(d time.Duration) seat { return seat{link: linkmodel.Config{Latency: d / 2}} }

// A player is a client with its game loop.
type player struct {
	*netclient.Client
	seat
	game   *game
	conn   *netserver.Conn
	line   *linkmodel.Link
	hero   *hero // the server's
	events fixture.Events
	err    error
	// frame runs after each Tick, and then the cameras do.
	frame     func()
	cameras   []*camera
	nextFrame time.Time
}

func (g *game) join(s seat) *player {
	if s.frameLength == 0 {
		s.frameLength = frameLength
	}
	p := &player{seat: s, game: g, frame: func() {}, nextFrame: time.Now().Add(time.Duration(len(g.players)+1) * 1300 * time.Microsecond)}
	var err error
	p.line, err = linkmodel.New(s.link, time.Now)
	require.NoError(g.t, err)
	dialer := transport.Dialer(fixture.DialFunc(func() transport.Conn {
		client, server := p.line.Pair()
		if g.AcceptConn(server); s.released {
			return fixture.Released(client)
		}
		if s.wrap != nil {
			return s.wrap(client)
		}
		return client
	}))
	if s.host {
		dialer = g.Host()
	}
	g.OnConnect(func(c *netserver.Conn) {
		if p.conn == nil {
			p.conn = c
		}
	})
	p.Client, g.players = fixture.Connect(g.t, g.schema, s.config, dialer), append(g.players, p)
	if s.setup != nil {
		s.setup(p)
	}
	for p.LocalPlayer() == nil {
		g.run(frameLength)
		require.NoError(g.t, p.err)
	}
	p.hero = p.conn.Player().(*hero)
	return p
}

// run plays on for d.
func (g *game) run(d time.Duration) {
	for end := time.Now().Add(d); ; {
		next, due := g.nextTick, (*player)(nil)
		for _, p := range g.players {
			if p.nextFrame.Before(next) {
				next, due = p.nextFrame, p
			}
		}
		if !next.Before(end) {
			time.Sleep(time.Until(end))
			return
		}
		if time.Sleep(time.Until(next)); due != nil {
			due.draw()
			continue
		}
		g.nextTick = next.Add(g.tickLength)
		g.ok(g.Tick(func(time.Duration) { g.update() }))
	}
}

// inTick runs f in the server's next tick, plays on until that is over, and returns its time.
func (g *game) inTick(f func()) time.Duration {
	usual, at := g.update, g.Time()
	g.update = func() { usual(); f() }
	g.run(time.Until(g.nextTick) + 1)
	g.update = usual
	return at
}

func (p *player) draw() {
	p.nextFrame, p.err = p.nextFrame.Add(p.frameLength), p.Tick()
	p.frame()
	for _, c := range p.cameras {
		if o, ok := p.Spawned(c.id); ok {
			position, rotation := p.Interpolated(o)
			c.film = append(c.film, still{position, rotation, p.game.seconds()})
		}
	}
}

// drawnTime returns the server's time of the moment that p draws.
func (p *player) drawnTime() time.Duration { return p.ServerTime() - p.InterpolationDelay() }

func copyOf[O identity.Object](p *player, o O) O {
	p.game.t.Helper()
	held, ok := identity.RefTo(o).Get(p)
	require.True(p.game.t, ok, "the client lacks the object")
	return held
}

func (p *player) sees(o identity.Object) bool {
	_, ok := p.Spawned(identity.Of(o).NetID())
	return ok
}

// drive makes p move h along X at runSpeed, in each frame in which it owns h.
func (p *player) drive(h *hero) {
	p.frame = func() {
		if own, ok := identity.RefTo(h).Get(p); ok && p.Owns(own) {
			p.game.ok(own.SetPosition(own.Position().Add(identity.Vec3{X: runSpeed * p.frameLength.Seconds()})))
		}
	}
}

// runner spawns a thing that the server moves along X at runSpeed.
func (g *game) runner() *thing {
	o, usual := fixture.SpawnAt(g.t, g.Server, new(thing), identity.Vec3{}), g.update
	g.update = func() {
		usual()
		g.ok(o.SetPosition(identity.Vec3{X: runSpeed * g.Time().Seconds()}))
	}
	return o
}

// A camera records how a player draws one object.
type camera struct {
	id   identity.NetID
	film []still
}

type still struct {
	position identity.Vec3
	rotation identity.Quat
	at       float64 // in seconds
}

func (p *player) watch(o identity.Object) *camera {
	c := &camera{id: identity.Of(o).NetID()}
	p.cameras = append(p.cameras, c)
	return c
}

// A review sums up the film of an object that goes along X. Its speeds are multiples of runSpeed.
type review struct {
	frames, still    int
	slowest, fastest float64
	uneven           int // the frames whose speed is over a tenth off
}

func (c *camera) review() review {
	r := review{frames: len(c.film) - 1, slowest: math.Inf(1)}
	for i, f := range c.film[1:] {
		speed := (f.position.X - c.film[i].position.X) / (f.at - c.film[i].at) / runSpeed
		if r.slowest, r.fastest = min(r.slowest, speed), max(r.fastest, speed); math.Abs(speed) < 0.05 {
			r.still++
		}
		if math.Abs(speed-1) > 0.1 {
			r.uneven++
		}
	}
	return r
}

func (r review) String() string {
	return fmt.Sprintf("of %d frames, %d still and %d uneven; speed %.2f to %.2f", r.frames, r.still, r.uneven, r.slowest, r.fastest)
}

func (r review) requireSpeed(t *testing.T, slowest, fastest float64) {
	t.Helper()
	require.GreaterOrEqual(t, r.slowest, slowest, r.String())
	require.LessOrEqual(t, r.fastest, fastest, r.String())
}

func angleBetween(a, b identity.Quat) float64 {
	return 2 * math.Acos(min(math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W), 1))
}
