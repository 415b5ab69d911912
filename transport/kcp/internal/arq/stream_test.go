package arq

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/testing/seeded"
)

// Frames that share a datagram with their repeats, and frames that cannot.
const smallFrame, largeFrame = 60, 700

func eachFrame(t *testing.T, test func(t *testing.T, frame int)) {
	for _, frame := range []int{smallFrame, largeFrame} {
		t.Run(fmt.Sprint(frame, " bytes"), func(t *testing.T) { test(t, frame) })
	}
}

func lossy(loss float64) path {
	p := typical
	p.loss = loss
	return p
}

// cleanBytes is what a game sends in ticks ticks, if nothing is sent twice.
func cleanBytes(frame, ticks int) float64 { return float64(ticks * (frame + 2*HeaderSize + headers)) }

func TestCleanLinkCarriesEachFrameOnce(t *testing.T) {
	eachFrame(t, func(t *testing.T, frame int) {
		n := newGame(t, typical, frame, 1)
		n.run(30 * tick)
		sent := n.run(1000 * tick)
		assert.Equal(t, 1000, sent.datagrams)
		assert.Equal(t, 1000, n.client.datagrams)
		assert.LessOrEqual(t, float64(sent.offered), cleanBytes(frame, 1000))
		assert.Zero(t, sent.backlog)
		figures := n.server.Figures()
		assert.InDelta(t, 120*ms, figures.RTT, float64(8*ms))
		assert.InDelta(t, 7*ms, figures.Jitter, float64(5*ms))
		assert.Zero(t, figures.Loss)
	})
}

func TestANewLinkRepeatsSmallFramesForAWhile(t *testing.T) {
	start := func(p path, frame int, seed byte) *network {
		n := newGame(t, p, frame, seed)
		n.server.Stream = New()
		n.run(10 * tick)
		return n
	}
	stalled := 0
	for seed := range byte(20) {
		n := start(typical, smallFrame, seed)
		if n.loss = 0.05; n.run(60*tick).delay(1) > 170*ms {
			stalled++
		}
	}
	assert.Less(t, stalled, 5)

	once := func(n *network) bool { return float64(n.run(30*tick).offered) <= cleanBytes(n.frame, 30) }
	assert.True(t, once(start(typical, largeFrame, 1)))
	assert.True(t, once(start(path{latency: 20 * ms}, smallFrame, 1)))
	n := start(typical, smallFrame, 1)
	assert.False(t, once(n))
	n.run(firstRepeats)
	assert.True(t, once(n))
}

func TestRepeatsHideLossAndStopWithIt(t *testing.T) {
	eachFrame(t, func(t *testing.T, frame int) {
		n := newGame(t, lossy(0.05), frame, 1)
		n.run(300 * tick)
		sent := n.run(3000 * tick)
		assert.Less(t, sent.delay(0.99), 110*ms, "a resend takes over 170 ms")
		assert.Less(t, float64(sent.offered), 2.5*cleanBytes(frame, 3000))
		assert.InDelta(t, 0.05, n.server.Figures().Loss, 0.03)

		n.loss = 0
		n.run(40 * time.Second)
		assert.LessOrEqual(t, float64(n.run(100*tick).offered), cleanBytes(frame, 100))
		assert.Zero(t, n.server.Figures().Loss)
	})
}

func TestNoiseIsNotTakenForCongestion(t *testing.T) {
	for seed := range byte(3) {
		assert.Less(t, newGame(t, lossy(0.2), 2000, seed).run(time.Minute).delay(1), time.Second)
	}
}

func TestStreamCatchesUpAtOnceAfterAGap(t *testing.T) {
	eachFrame(t, func(t *testing.T, frame int) {
		for _, gap := range []time.Duration{200 * ms, 400 * ms, time.Second, 5 * time.Second} {
			for seed := range byte(8) {
				n := newGame(t, typical, frame, seed)
				n.run(2*time.Second + time.Duration(seed)*17*ms)
				if seed%2 == 0 {
					n.loss = 1
				} else {
					n.heldUntil = n.now + gap
				}
				n.run(gap)
				assert.InDelta(t, gap, n.server.backlog, float64(200*ms))
				n.loss = 0
				n.run(600 * ms)
				after := n.run(2 * time.Second)
				assert.LessOrEqual(t, after.delay(1), 85*ms, "gap %v, seed %d", gap, seed)
				assert.LessOrEqual(t, n.client.delay(1), 85*ms, "gap %v, seed %d", gap, seed)
				assert.Zero(t, after.backlog)
				assert.InDelta(t, 120*ms, n.server.Figures().RTT, float64(10*ms))
			}
		}
	})
}

func TestNarrowLinkIsOfferedWhatItCarries(t *testing.T) {
	const rate = 8000
	for name, tc := range map[string]struct {
		path
		most float64
	}{
		"deep queue":      {path{queue: 2 * time.Second}, 1.05},
		"queue":           {path{queue: 200 * ms}, 1.2},
		"queue and noise": {path{queue: 200 * ms, loss: 0.05}, 1.2},
		"shallow queue":   {path{queue: 50 * ms}, 1.25},
		"policer":         {path{bucket: 3000}, 1.35},
	} {
		t.Run(name, func(t *testing.T) {
			tc.latency, tc.jitter, tc.rate = typical.latency, typical.jitter, rate
			n := newGame(t, tc.path, largeFrame, 1)
			n.run(10 * time.Second)
			sent := n.run(time.Minute)
			assert.Less(t, float64(sent.offered)/60/rate, tc.most)
			assert.Greater(t, float64(sent.delivered)/60/rate, 0.7)
			assert.Less(t, n.server.Figures().RTT, 700*ms)
			assert.InDelta(t, sent.delay(1), sent.backlog, float64(2*time.Second))

			n.rate = 0
			n.run(30 * time.Second)
			assert.Less(t, n.run(time.Second).delay(0.5), 85*ms, "the link is wide again")
		})
	}
}

func TestRepeatsStopOnALinkThatHasNoRoomForThem(t *testing.T) {
	p := lossy(0.02)
	p.rate, p.queue = 1.4*cleanBytes(largeFrame, 30), 200*ms
	n := newGame(t, p, largeFrame, 1)
	n.run(time.Minute)
	sent := n.run(3000 * tick)
	assert.Less(t, float64(sent.offered), 1.1*cleanBytes(largeFrame, 3000))
	assert.Less(t, sent.delay(0.5), 120*ms)
}

func TestDelayOfTheLinksOwnIsNotTakenForCongestion(t *testing.T) {
	for _, frame := range []int{smallFrame, largeFrame, 3000} {
		for _, p := range []path{
			{latency: 80 * ms, jitter: 20 * ms},
			{latency: 150 * ms, jitter: 20 * ms},
			{latency: 400 * ms},
			{latency: 50 * ms, jitter: 150 * ms},
			{latency: 50 * ms, jitter: 100 * ms, reorders: true},
		} {
			n := newGame(t, typical, frame, 1)
			n.run(5 * time.Second)
			n.path = p
			n.run(10 * time.Second)
			sent := n.run(20 * time.Second)
			assert.LessOrEqual(t, sent.delay(0.9), p.latency+p.jitter, "%d bytes, %+v", frame, p)
			assert.Greater(t, n.server.Figures().Overdue, n.now, "%d bytes, %+v", frame, p)
		}
	}
}

func TestLargeTransferFillsTheLinkAndWastesLittle(t *testing.T) {
	const size = 3 << 20
	for name, tc := range map[string]struct {
		path
		within time.Duration
		most   float64
	}{
		"clean":      {path{}, 1100 * ms, 1.06},
		"noise":      {path{loss: 0.1}, 3 * time.Second, 1.3},
		"reordering": {path{jitter: 20 * ms, reorders: true}, 2 * time.Second, 1.15},
		"policer":    {path{rate: 5e5, bucket: 3e4}, 7500 * ms, 1.2},
		"deep queue": {path{rate: 5e5, queue: time.Second}, 7500 * ms, 1.06},
	} {
		tc.latency = 40 * ms
		n := newNetwork(t, tc.path, 1)
		assert.Less(t, n.transfer(size), tc.within, name)
		assert.Less(t, float64(n.server.offered)/size, tc.most, name)
	}
}

// The network itself checks every byte, and that a Stream is never due with nothing to send.
func TestEverythingArrivesWhateverTheLinkDoes(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		n := newNetwork(t, typical, rapid.Byte().Draw(rt, "seed"))
		if rapid.Bool().Draw(rt, "near the numbers' end") {
			const first = math.MaxUint32 - 20
			n.server.send.first, n.client.receive.next, n.client.receive.highest = first, first, first
			n.now = (clockMask - 1000) * ms
		}
		span := func(most int, label string) time.Duration {
			return time.Duration(rapid.IntRange(0, most).Draw(rt, label)) * ms
		}
		for range 4 {
			n.path = path{
				latency: span(300, "latency"), jitter: span(100, "jitter"), queue: span(500, "queue"),
				reorders: rapid.Bool().Draw(rt, "reorders"),
				loss:     rapid.SampledFrom([]float64{0, 0.05, 0.3, 0.6, 1}).Draw(rt, "loss"),
				rate:     rapid.SampledFrom([]float64{0, 4000, 1e5}).Draw(rt, "rate"),
			}
			n.frame, n.command = rapid.IntRange(0, 1500).Draw(rt, "frame"), rapid.IntRange(0, 50).Draw(rt, "command")
			n.write(n.server, rapid.IntRange(0, 50_000).Draw(rt, "burst"))
			n.run(span(2000, "time"))
			if rapid.Bool().Draw(rt, "moves") {
				n.server.Resend(n.now)
				n.server.ForgetPath(n.now)
			}
		}
		n.path, n.frame, n.command = typical, 0, 0
		for deadline := n.now + time.Minute; n.server.unread.Len()+n.client.unread.Len() > 0; n.step() {
			if n.now > deadline {
				rt.Fatal("the stream has stalled")
			}
		}
		n.run(2 * time.Second)
		require.Zero(rt, n.server.Unconfirmed())
		require.Zero(rt, n.server.send.control.flight)
		require.Equal(rt, Never, n.server.Due())
	})
}

// FuzzStream feeds a hostile peer's segments to a Stream that has data in flight.
// Each 8 bytes of input make one segment, so that most are near enough to matter.
func FuzzStream(f *testing.F) {
	f.Add([]byte{0, 0x80, 1, 0, 0, 1, 10, 1, 1, 0x85, 3, 2, 1, 0, 200, 0})
	f.Add([]byte{1, 0xff, 9, 30, 0, 255, 255, 0, 2, 0, 0, 0, 40, 0, 255, 0, 1, 0, 0, 255, 255, 7, 1, 3})
	f.Fuzz(func(t *testing.T, script []byte) {
		Valid(script)
		s, now := New(), time.Duration(0)
		for ; len(script) >= 8; script = script[8:] {
			s.Write(make([]byte, 40*int(script[7])), now)
			for packed := s.Pack(nil, now); len(packed) > 0; packed = s.Pack(nil, now) {
				require.True(t, Valid(packed))
				require.LessOrEqual(t, len(packed), MaxSegments)
			}
			require.Greater(t, s.Due(), now)
			now += time.Duration(script[6]) * ms
			seg := segment{
				cmd: cmdPush + command(script[0]%4), report: report(script[1])<<8 | report(script[2]),
				stamp: stampOf(now - time.Duration(script[5])*ms).heldFor(time.Duration(script[0]) * ms),
				sn:    s.send.first + uint32(int8(script[3])), una: s.send.first + uint32(int8(script[4])),
			}
			if seg.cmd == cmdPush {
				seg.sn, seg.data = s.receive.next+3*uint32(int8(script[3])), script[:1]
			}
			before := s.Unconfirmed()
			acked := s.Input(seg.append(nil), now, func([]byte) bool { return true })
			require.Equal(t, before-acked, s.Unconfirmed())
			require.Equal(t, s.send.flightBytes(), s.send.control.flight)
			require.Less(t, len(s.receive.early), maxOutstanding)
			figures := s.Figures()
			require.True(t, figures.Loss >= 0 && figures.Loss <= 1 && figures.RTT >= 0, "%+v", figures)
		}
	})
}
