package kcp

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/linksim"
)

// A nat is a client's socket whose outside address can change. The old address goes dead.
type nat struct {
	*memnet.Mailbox
	world   *world
	mu      sync.Mutex
	outside net.PacketConn
}

func (w *world) behindNAT() *nat {
	n := &nat{Mailbox: memnet.NewMailbox(), world: w}
	n.rebind("192.0.2.1:0")
	w.client.ListenPacket = func(_, _ string) (net.PacketConn, error) { return n, nil }
	return n
}

func (n *nat) rebind(address string) {
	pc, err := n.world.ListenPacket("udp", address)
	require.NoError(n.world.t, err)
	go func() {
		buf := make([]byte, readBuffer)
		for size, from, err := pc.ReadFrom(buf); err == nil; size, from, err = pc.ReadFrom(buf) {
			n.Put(bytes.Clone(buf[:size]), from)
		}
	}()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.outside != nil {
		_ = n.outside.Close()
	}
	n.outside = pc
}

func (n *nat) socket() net.PacketConn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.outside
}

func (n *nat) LocalAddr() net.Addr                        { return n.socket().LocalAddr() }
func (n *nat) WriteTo(p []byte, to net.Addr) (int, error) { return n.socket().WriteTo(p, to) }

func (n *nat) Close() error {
	_ = n.Mailbox.Close()
	return n.socket().Close()
}

var typicalLink = linksim.Config{Latency: 50 * time.Millisecond, Jitter: 20 * time.Millisecond}

// play sends a payload each way in each tick.
func play(t *testing.T, client, server *counter, d time.Duration) {
	for range d / tick {
		client.send(t, 20)
		server.send(t, 200)
		time.Sleep(tick)
		client.receive(t)
		server.receive(t)
	}
}

func assertKeepingUp(t *testing.T, client, server *counter) {
	t.Helper()
	assert.InDelta(t, client.sent, server.received, 2)
	assert.InDelta(t, server.sent, client.received, 2)
}

func TestConnectionFollowsItsClientToANewAddress(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		n := w.behindNAT()
		w.degrade(typicalLink)
		ln, d := w.start()
		a, b := await.Pair(t, ln, d)
		client, server := &counter{Conn: a}, &counter{Conn: b}
		addresses := []string{"192.0.2.1:1", "192.0.2.1:2", "192.0.2.1:1"}
		if !w.released {
			addresses = append(addresses, "198.51.100.7:1")
		}
		play(t, client, server, time.Second)
		for _, address := range addresses {
			n.rebind(address)
			play(t, client, server, 700*time.Millisecond)
			assertKeepingUp(t, client, server)
			assert.Equal(t, address, server.RemoteAddr().String())
		}
	})
}

func TestNothingIsLostInMovesOnALossyLink(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		n := w.behindNAT()
		w.degrade(linksim.Config{Latency: 50 * time.Millisecond, Loss: 0.1, Duplicate: 0.05, Reorder: 0.05})
		ln, d := w.start()
		a, b := await.Pair(t, ln, d)
		client, server := &counter{Conn: a}, &counter{Conn: b}
		for i := range time.Duration(20) {
			n.rebind("192.0.2.1:0")
			play(t, client, server, i*50*time.Millisecond)
		}
		time.Sleep(5 * time.Second)
		client.receive(t)
		server.receive(t)
		assert.Equal(t, client.sent, server.received)
		assert.Equal(t, server.sent, client.received)
	})
}

func TestIdleClientIsFoundAtItsNewAddress(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		n := w.behindNAT()
		ln, d := w.start()
		_, server := await.Pair(t, ln, d)
		n.rebind("192.0.2.1:1")
		time.Sleep(600 * time.Millisecond)
		assert.Equal(t, "192.0.2.1:1", server.RemoteAddr().String())
	})
}

func TestReleasedClientAtAnotherIPAddressIsToldToDialAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.released = true
		n := w.behindNAT()
		ln, d := w.start()
		client, _ := await.Pair(t, ln, d)
		n.rebind("198.51.100.7:1")
		assert.ErrorIs(t, await.End(t, client), transport.ErrNetwork)
	})
}

func (w *world) rawPeerAt(address string, token id) *rawPeer {
	pc, err := w.ListenPacket("udp", address)
	require.NoError(w.t, err)
	return &rawPeer{PacketConn: pc, t: w.t, token: token}
}

func (p *rawPeer) response(challenge []byte, nonce id) []byte {
	return respond(cookie(challenge), nonce).append(appendEnvelope(nil, kindResponse, p.token, nil))
}

// A forger can send as if from the third address, but not read what goes there.
// It knows everything that the client does.
func TestTokenAimsNoTrafficAtAThirdAddress(t *testing.T) {
	for _, third := range []string{"192.0.2.1:9", "203.0.113.9:9"} {
		simulateClients(t, func(t *testing.T, w *world) {
			var asked, answered atomic.Int64
			w.Filter = func(from, to netip.AddrPort, datagram []byte) bool {
				if from.String() == third {
					asked.Add(int64(len(datagram)))
				} else if to.String() == third {
					assert.LessOrEqual(t, answered.Add(int64(len(datagram))), asked.Swap(0))
					answered.Store(0)
					return false
				}
				return true
			}
			n := w.behindNAT()
			ln, d := w.start()
			a, b := await.Pair(t, ln, d)
			client, server := &counter{Conn: a}, &counter{Conn: b}
			m := ln.memberAt(netip.MustParseAddrPort(n.LocalAddr().String()))
			forged, own := w.rawPeerAt(third, m.token), w.rawPeerAt("192.0.2.1:8", m.token)

			// What the server asks of the forger's own address, answered as from the third.
			answer := own.ask(own.data(push(0, goldenStream)))
			if answer.kind == kindChallenge {
				forged.ask(forged.response(answer.body, m.nonce))
			} else {
				forged.ask(forged.data(echoOf(answer.body)))
			}
			forged.ask(appendEnvelope(nil, kindReset, m.token, nil))
			for size := range 40 {
				asked.Store(0)
				forged.ask(forged.data(make([]byte, size)))
				asked.Store(0)
				forged.ask(forged.data(push(byte(size), make([]byte, size+1))))
				play(t, client, server, tick)
			}
			assertKeepingUp(t, client, server)
			assert.Equal(t, n.LocalAddr().String(), server.RemoteAddr().String())
		})
	}
}

// echoOf returns the data body that acknowledges another's one segment.
func echoOf(body []byte) []byte {
	d, _ := parseData(body)
	ack := bytes.Clone(d.segments[:len(d.segments)-1])
	ack[4], ack[7], ack[20] = 82, 1, 0
	return data{segments: ack}.append(nil)
}

func TestResponseNeedsTheNonceAndAFreshChallenge(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		n := w.behindNAT()
		ln, d := w.start()
		_, server := await.Pair(t, ln, d)
		home := n.LocalAddr().String()
		m := ln.memberAt(netip.MustParseAddrPort(home))
		first, second := w.rawPeerAt("203.0.113.1:1", m.token), w.rawPeerAt("203.0.113.2:1", m.token)
		challenge := func(p *rawPeer) []byte { return p.ask(p.data(push(0, goldenStream))).body }
		addressAfter := func(p *rawPeer, challenge []byte, nonce id) string {
			p.ask(p.response(challenge, nonce))
			return server.RemoteAddr().String()
		}

		old := challenge(first)
		assert.Equal(t, home, addressAfter(first, old, m.token), "with the token alone")
		time.Sleep(challengeLifetime)
		assert.Equal(t, home, addressAfter(first, old, m.nonce), "too late")
		overtaken := challenge(first)
		assert.Equal(t, "203.0.113.2:1", addressAfter(second, challenge(second), m.nonce))
		assert.Equal(t, "203.0.113.2:1", addressAfter(first, overtaken, m.nonce), "from before the latest move")
	})
}
