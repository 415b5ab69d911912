package netclient_test

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	ms = time.Millisecond
	// oneWay is the latency of a replay's link.
	oneWay = 50 * ms
	// replaySpeed, in units a second, is a whole number of quanta a tick at each rate that is tested.
	replaySpeed = 19.2
)

// A replay plays the server's part, and the link's, so that a test says when each frame arrives.
// The client watches a runner, whose frames are in the released profile and carry no velocity.
type replay struct {
	transport.Conn // the way to a real server, which only admits the client
	t              *testing.T
	client         *netclient.Client
	runner         identity.Object
	random         *rand.Rand
	dt, frame      time.Duration
	rtt            time.Duration // as the server reports it

	// delay returns how much longer than oneWay the next frame takes. Frames keep their order.
	delay func() time.Duration
	// step is how far the runner goes in each tick, turn how far it turns, and teleport makes the next step one.
	step, turn int64
	teleport   bool
	absent     bool // frames are left out

	now, nextTick, nextFrame time.Time
	tick                     uint64
	origin                   time.Duration // the server's time when the runner was at 0
	unsent                   int64         // quanta
	queue                    []transport.Packet
}

type replayConfig struct {
	netclient.Interpolation
	tickRate, frameRate int // 30 and 144 by default
	seed                uint64
}

func newReplay(t *testing.T, config replayConfig) *replay {
	rate := cmp.Or(config.tickRate, 30)
	g := newGame(t, false, netserver.Config{TickRate: rate})
	id := spawnAt(g, &chest{}, identity.Vec3{}).NetID()
	r := &replay{
		Conn: fixture.Released(fixture.Pipe(g.Server)), t: t, random: rand.New(rand.NewPCG(config.seed, 0)), now: time.Unix(1, 0), rtt: 2 * oneWay,
		dt: time.Second / time.Duration(rate), frame: time.Second / time.Duration(cmp.Or(config.frameRate, 144)),
		delay: func() time.Duration { return 0 }, step: int64(math.Round(100 * replaySpeed / float64(rate))),
	}
	r.client = g.connect(netclient.Config{Interpolation: config.Interpolation}, dialFunc(func() transport.Conn { return r }))
	for r.runner == nil {
		r.now = r.now.Add(r.dt)
		g.Step(1)
		g.ok(r.client.Tick())
		r.runner, _ = r.client.Spawned(id)
	}
	r.tick = r.client.TickNumber()
	r.origin, r.nextTick, r.nextFrame = time.Duration(r.tick)*r.dt, r.now.Add(r.dt-oneWay), r.now
	return r
}

func (r *replay) Now() time.Time { return r.now }

func (r *replay) Send(channel transport.Channel, payload []byte) error {
	if r.runner != nil {
		return nil
	}
	return r.Conn.Send(channel, payload)
}

func (r *replay) Receive() (p transport.Packet, ok bool, err error) {
	if r.runner == nil {
		p, ok, err = r.Conn.Receive()
		p.Arrived = r.now
	} else if ok = len(r.queue) > 0 && !r.queue[0].Arrived.After(r.now); ok {
		p, r.queue = r.queue[0], r.queue[1:]
	}
	return p, ok, err
}

func (r *replay) playTick() {
	if r.tick, r.unsent = r.tick+1, r.unsent+r.step; r.absent {
		return
	}
	frame := binary.AppendUvarint([]byte{wire.OutFrameAt}, r.tick)
	frame = append(frame, byte(identity.Of(r.runner).NetID()), wire.ReleasedX|wire.ReleasedYaw|wire.ReleasedExtras)
	frame = append(binary.AppendVarint(binary.AppendVarint(frame, r.unsent), r.turn), 0)
	if r.teleport {
		frame[len(frame)-1] = wire.ExtraTeleport
	}
	frame = binary.AppendUvarint(append(frame, 0, wire.SectionRTT, 3), uint64(r.rtt.Microseconds()))
	arrived := r.nextTick.Add(oneWay + r.delay())
	if n := len(r.queue); n > 0 && arrived.Before(r.queue[n-1].Arrived) {
		arrived = r.queue[n-1].Arrived
	}
	r.queue, r.unsent, r.teleport = append(r.queue, transport.Packet{Payload: frame, Arrived: arrived}), 0, false
}

// watch plays on for d. The film's positions are scaled to runSpeed, and start from the server's time 0.
func (r *replay) watch(d time.Duration) (film []still) {
	for end := r.now.Add(d); r.now.Before(end); r.nextFrame = r.nextFrame.Add(r.frame) {
		for r.now = r.nextFrame; !r.nextTick.After(r.now); r.nextTick = r.nextTick.Add(r.dt) {
			r.playTick()
		}
		if err := r.client.Tick(); err != nil {
			r.t.Fatal(err)
		}
		f := still{now: time.Duration(r.tick+1)*r.dt - r.nextTick.Sub(r.now), estimate: r.client.ServerTime(), delay: r.client.InterpolationDelay()}
		f.position, f.rotation = r.client.Interpolated(r.runner)
		f.position.X = (f.position.X/replaySpeed + r.origin.Seconds()) * runSpeed
		film = append(film, f)
	}
	return film
}

// review watches for d, and requires that neither the runner nor ServerTime goes backwards.
func (r *replay) review(d time.Duration) review {
	r.t.Helper()
	film := r.watch(d)
	for i, f := range film[1:] {
		if f.estimate < film[i].estimate {
			r.t.Fatalf("ServerTime went back from %v to %v", film[i].estimate, f.estimate)
		}
	}
	review := reviewOf(film)
	review.widestStep *= float64(frameLength) / float64(r.frame)
	require.Zero(r.t, review.backwards)
	return review
}

// leastAge is the age of the picture on a link without jitter.
func (r *replay) leastAge() time.Duration { return oneWay + r.dt*5/4 }

// stall holds up the frames of the coming d until it is over.
func (r *replay) stall(d time.Duration) {
	usual := r.delay
	r.delay = func() time.Duration {
		r.delay = usual
		return d
	}
}

// lose gives the link 20 ms of jitter, and makes it lose a share of what it carries, at a cost each time.
func (r *replay) lose(share float64, cost time.Duration) {
	r.delay = func() time.Duration {
		d := time.Duration(r.random.Int64N(int64(20 * ms)))
		for r.random.Float64() < share {
			d += cost
		}
		return d
	}
}
