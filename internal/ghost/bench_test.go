package ghost_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// The world "field" of docs/performance.md, cut into four zones. Each object stays in its own.
const (
	zoneSide, zonePlayers, zoneObjects = 500.0, 250, 2500
)

type walker struct {
	identity.Identity
	Health  identity.Var[int32]
	Name    identity.Var[string]
	heading float64
}

// A sink is a client that joins, and then only takes bytes.
type sink struct{ inputs [][]byte }

func (*sink) Send(transport.Channel, []byte) error { return nil }
func (*sink) Flush()                               {}
func (*sink) Queued() int                          { return 0 }
func (*sink) Close(*transport.CloseError)          {}
func (*sink) RemoteAddr() net.Addr                 { return &net.UnixAddr{} }

func (s *sink) Receive() (p transport.Packet, ok bool, err error) {
	if ok = len(s.inputs) > 0; ok {
		p.Payload, s.inputs = s.inputs[0], s.inputs[1:]
	}
	return p, ok, nil
}

type fieldZone struct {
	*netserver.Server
	border *ghost.Border
	inbox  [][]byte
	corner identity.Vec3
	rng    *rand.Rand
	movers []*walker
	spent  []time.Duration // by tick
}

func newField(b *testing.B, reach float64) []*fieldZone {
	schema, zones, byName := message.NewSchema(), make([]*fieldZone, 4), map[string]*fieldZone{}
	require.NoError(b, identity.Register[walker](schema, "walker"))
	for i, area := range quadrants() {
		n := identity.NetID(i)
		server, err := netserver.New(schema, netserver.Config{Interest: interest.SpatialHash(50), Workers: 1, IDs: netserver.IDRange{First: n<<32 + 1, Last: (n + 1) << 32}})
		require.NoError(b, err)
		b.Cleanup(server.Close)
		z := &fieldZone{Server: server, corner: at(float64(i%2-1), float64(i/2-1)).Scale(zoneSide), rng: rand.New(rand.NewPCG(1, uint64(i)))}
		zones[i], byName[area.Name] = z, z
		z.border = probe.Of(server).StartGhosts(ghost.Config{
			Zones: quadrants(), Self: i, Address: area.Name, Range: reach, Margin: margin,
			Send: func(to string, payload []byte) { byName[to].inbox = append(byName[to].inbox, payload) },
		})
		z.border.SetRunning(true)
		z.OnJoin(func(c *netserver.Conn) error { return z.AddPlayerForConnection(c, z.newWalker(true)) })
		for range zonePlayers {
			z.AcceptConn(&sink{[][]byte{wire.Hello{Current: true}.Append(nil), {wire.InReady, 0}}})
		}
		for i := range zoneObjects - zonePlayers {
			require.NoError(b, z.Spawn(z.newWalker(i%2 == 0)))
		}
	}
	return zones
}

func (z *fieldZone) newWalker(moves bool) *walker {
	w := &walker{heading: z.rng.Float64() * 2 * math.Pi}
	_ = w.SetPosition(z.corner.Add(at(z.rng.Float64(), z.rng.Float64()).Scale(zoneSide)))
	w.Health.Set(100)
	if w.Name.Set(fmt.Sprint("e", z.rng.IntN(10000))); moves {
		z.movers = append(z.movers, w)
	}
	return w
}

func (z *fieldZone) move(dt time.Duration) {
	for i, w := range z.movers {
		phase := uint64(i) + z.TickNumber()
		if phase%90 == 0 {
			w.heading = z.rng.Float64() * 2 * math.Pi
		}
		sin, cos := math.Sincos(w.heading)
		p := w.Position().Sub(z.corner).Add(at(cos, sin).Scale(5 * dt.Seconds()))
		inside := at(min(max(p.X, 0), zoneSide), min(max(p.Z, 0), zoneSide))
		if inside != p {
			w.heading += math.Pi
		}
		_, _ = w.SetPosition(inside.Add(z.corner)), w.SetYaw(w.heading)
		if phase%100 == 0 {
			w.Health.Set((w.Health.Get() + 99) % 100)
		}
	}
}

func playField(b *testing.B, zones []*fieldZone, ticks int) {
	for range ticks {
		for _, z := range zones {
			start := time.Now()
			for _, payload := range z.inbox {
				if err := z.border.Receive(payload); err != nil {
					b.Fatal(err)
				}
			}
			z.inbox = z.inbox[:0]
			if err := z.Tick(z.move); err != nil {
				b.Fatal(err)
			}
			z.spent = append(z.spent, time.Since(start))
		}
	}
}

// BenchmarkField plays the same world with ghosts and without, by turns, and reports the figures of one
// zone. Its time is that of the median tick.
func BenchmarkField(b *testing.B) {
	const warmUp, turn = 90, 10
	worlds := [2][]*fieldZone{newField(b, 0), newField(b, 100)}
	var clientBytes [2]uint64
	for i, zones := range worlds {
		playField(b, zones, warmUp)
		require.Equal(b, zoneObjects, zones[0].Stats().Objects)
		clientBytes[i] = zones[0].Stats().BytesSent
	}
	linkBytes := worlds[1][0].border.Stats().BytesSent
	for b.Loop() {
		for _, zones := range worlds {
			playField(b, zones, turn)
		}
	}
	seconds := float64(b.N*turn) / rate
	for i, name := range [...]string{"alone", "ghosts"} {
		spent := slices.Sorted(slices.Values(worlds[i][0].spent[warmUp:]))
		b.ReportMetric(float64(spent[len(spent)/2].Microseconds()), "µs/tick-"+name)
		b.ReportMetric(float64(worlds[i][0].Stats().BytesSent-clientBytes[i])/zonePlayers/seconds, "B/s/client-"+name)
	}
	stats := worlds[1][0].border.Stats()
	b.ReportMetric(float64(stats.Ghosts), "ghosts")
	b.ReportMetric(float64(stats.BytesSent-linkBytes)/seconds, "link-B/s")
}
