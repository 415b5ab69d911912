package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/linksim"
)

// A natSocket is a client's socket whose outside address can change. The old address goes dead.
type natSocket struct {
	*memnet.Mailbox
	mu      sync.Mutex
	outside net.PacketConn
}

func (n *natSocket) moveTo(outside net.PacketConn) {
	go func() {
		buffer := make([]byte, 2048)
		for size, from, err := outside.ReadFrom(buffer); err == nil; size, from, err = outside.ReadFrom(buffer) {
			n.Put(bytes.Clone(buffer[:size]), from)
		}
	}()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.outside != nil {
		_ = n.outside.Close()
	}
	n.outside = outside
}

func (n *natSocket) current() net.PacketConn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.outside
}

func (n *natSocket) LocalAddr() net.Addr                        { return n.current().LocalAddr() }
func (n *natSocket) WriteTo(p []byte, to net.Addr) (int, error) { return n.current().WriteTo(p, to) }

func (n *natSocket) Close() error {
	_ = n.Mailbox.Close()
	return n.current().Close()
}

// A roamer is a KCP client on a lossy link, behind a NAT, that talks in every tick.
type roamer struct {
	*player
	link    *linksim.Link
	move    func()
	said    []say
	outages int // that it has heard of
}

func newRoamer(r *rig, n network, seed uint64) *roamer {
	link, err := linksim.New(linksim.Config{Latency: 50 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05, Seed: seed})
	require.NoError(r.t, err)
	m, listen, moves := &roamer{link: link}, n.socket, 0
	var latest *natSocket
	m.move = func() {
		moves++
		outside, err := listen("udp", fmt.Sprintf("192.0.2.%d:0", 1+moves/2%200)) // a new port, or a new host too
		require.NoError(r.t, err)
		r.t.Cleanup(func() { _ = outside.Close() })
		latest.moveTo(outside)
	}
	n.socket = func(string, string) (net.PacketConn, error) {
		latest = &natSocket{Mailbox: memnet.NewMailbox()}
		m.move()
		return link.PacketConn(latest), nil
	}
	m.player = r.admit(r.dial(n.dialer(r.addr), netclient.Config{}))
	m.OnInterrupt(func(error) { m.outages++ })
	r.update = func() {
		m.said = append(m.said, say(fmt.Sprint(len(m.said))))
		fixture.Must(r.t, m.Send(m.said[len(m.said)-1]), r.Send(m.conn, m.said[len(m.said)-1]))
	}
	return m
}

func TestASessionOutlastsNewAddressesAndOutagesOnKCP(t *testing.T) {
	for seed := range uint64(4) {
		simulate(t, network{kind: "kcp", secure: seed%2 == 1}, func(t *testing.T, n network) {
			r, dice := newRig(t, n, netserver.Config{ResumeWindow: time.Minute}), rand.New(rand.NewPCG(seed, 0))
			m := newRoamer(r, n, seed)
			mine, upTo := m.avatar(), func(d time.Duration) time.Duration { return time.Duration(dice.Int64N(int64(d))) }
			for range 6 {
				from := m.conn.RemoteAddr().String()
				m.move()
				r.stepFor(time.Second + upTo(time.Second))
				assert.NotEqual(t, from, m.conn.RemoteAddr().String())
			}
			require.Zero(t, m.outages+int(r.Stats().Interruptions), "a new address is no interruption")

			for range 10 {
				m.link.Cut()
				r.stepFor(upTo(8 * time.Second))
				if m.link.Restore(); dice.IntN(2) == 0 {
					r.stepFor(upTo(300 * time.Millisecond))
					m.move()
				}
				r.stepFor(upTo(3 * time.Second))
			}
			r.update = func() {}
			r.play(m.player)
			r.until("all that was said", func() bool { return len(m.heard) >= len(m.said) })
			assert.Equal(t, m.said, r.heard)
			assert.Equal(t, m.said, m.heard)
			assert.Same(t, mine, m.avatar())
			assert.NotZero(t, r.Stats().Resumes)
		})
	}
}
