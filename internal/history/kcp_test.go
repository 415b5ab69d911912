package history_test

import (
	"math"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
)

// A score is of shots at the drawn centre of a strafing target.
type score struct {
	shots, hits, hitsWithout, exact int
	ages                            time.Duration
}

// shoot plays 100 shots over KCP, at 120 ms round trip, 20 ms of jitter and 5% loss each way.
func (s *score) shoot(t *testing.T, network *memnet.Network, seed uint64, every int) {
	const radius, frame, address = 0.5, time.Second / 144, "127.0.0.1:7777"
	random := rand.New(rand.NewPCG(seed, 0))
	srv, err := netserver.New(newSchema(t), netserver.Config{})
	require.NoError(t, err)
	t.Cleanup(srv.Close)
	keepHistories(t, srv)
	o, speed := fixture.SpawnAt(t, srv, &target{}, vec{Z: 15}), 6.0
	require.NoError(t, srv.SetRate(o, netserver.Rate{Every: every}))
	strafe := func(dt time.Duration) {
		if x := o.Position().X; random.IntN(20) == 0 || x*speed > 0 && math.Abs(x) > 5 {
			speed = -speed
		}
		fixture.Must(t, o.SetPosition(o.Position().Add(vec{X: speed * dt.Seconds()})))
	}
	goal := s.shots + 100
	netserver.Handle(srv, func(c *netserver.Conn, m shot) error {
		past := c.Rewind()
		s.shots, s.ages = s.shots+1, s.ages+past.Age()
		for r := range past.Along(vec{}, m.Aim, 100, radius) {
			if s.hits++; r.Position.Within(m.Aim, 0.05) {
				s.exact++
			}
		}
		if now, aim := o.Position(), m.Aim.Scale(1/m.Aim.Len()); now.Within(aim.Scale(now.Dot(aim)), radius) {
			s.hitsWithout++
		}
		return nil
	})

	link, err := linksim.New(linksim.Config{Latency: 60 * ms, Jitter: 20 * ms, Loss: 0.05, Seed: seed})
	require.NoError(t, err)
	listener, err := kcp.Config{ListenPacket: network.ListenPacket}.Listen(address)
	require.NoError(t, err)
	srv.Accept(listener)
	cl := fixture.Connect(t, newSchema(t), netclient.Config{}, kcp.Config{ListenPacket: func(kind, addr string) (net.PacketConn, error) {
		pc, err := network.ListenPacket(kind, addr)
		return link.PacketConn(pc), err
	}}.Dialer(address))

	nextTick, nextFrame, nextShot := time.Now(), time.Now().Add(time.Duration(random.Int64N(int64(frame)))), time.Now().Add(2*time.Second)
	for fired := 0; s.shots < goal; {
		if nextTick.Before(nextFrame) {
			time.Sleep(time.Until(nextTick))
			require.NoError(t, srv.Tick(strafe))
			nextTick = nextTick.Add(tick)
			continue
		}
		time.Sleep(time.Until(nextFrame))
		require.NoError(t, cl.Tick())
		nextFrame = nextFrame.Add(frame)
		for seen := range netclient.Objects[*target](cl) {
			if fired < 100 && time.Now().After(nextShot) {
				aim, _ := cl.Interpolated(seen)
				require.NoError(t, cl.Send(shot{aim}))
				fired, nextShot = fired+1, time.Now().Add(100*ms+time.Duration(random.Int64N(int64(300*ms))))
			}
		}
	}
}

func TestShotsHitOverABadLink(t *testing.T) {
	for _, every := range []int{1, 8} {
		var s score
		worst := 100
		for seed := range *seeds {
			before := s.hits
			fixture.Simulate(t, func(t *testing.T, network *memnet.Network) { s.shoot(t, network, seed, every) })
			worst = min(worst, s.hits-before)
		}
		t.Logf("sent every %d ticks: %d of %d hit (%d in the worst 100), %d within 0.05 units; %d would without rewinding; mean rewind %v",
			every, s.hits, s.shots, worst, s.exact, s.hitsWithout, (s.ages / time.Duration(s.shots)).Round(ms))
		assert.GreaterOrEqual(t, worst, 99)
		assert.GreaterOrEqual(t, s.exact, s.shots*99/100)
		assert.Less(t, s.hitsWithout, s.shots/2)
	}
}
