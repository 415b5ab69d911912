package kcp

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/frame"
)

func TestShutdownDropsADeadLinkWhenItsContextEnds(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		ln, d := w.start()
		healthy, _ := await.Pair(t, ln, d)
		link := w.degrade(typicalLink)
		_, dead := await.Pair(t, ln, w.client.Dialer(serverAddr.String()))
		link.Cut()
		await.Send(t, dead, transport.Reliable, make([]byte, transport.MaxPayload))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		assert.ErrorIs(t, ln.Shutdown(ctx), context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
		assert.ErrorIs(t, await.End(t, healthy), transport.ErrShutdown)
		assert.Zero(t, dead.Queued())
	})
}

func TestShutdownOfHealthyLinksSucceeds(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		require.NoError(t, server.Send(transport.Reliable, []byte("last")))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		require.NoError(t, ln.Shutdown(ctx))
		assert.Equal(t, "last", string(await.Packet(t, client).Payload))
		assert.ErrorIs(t, await.End(t, client), transport.ErrShutdown)
	})
}

func TestCrowdAtOneAddressLosesItsOldestPlaceToANewcomer(t *testing.T) {
	for name, opens := range map[string]bool{"invited": false, "open": true} {
		t.Run(name, func(t *testing.T) {
			simulateBoth(t, func(t *testing.T, w *world) {
				w.server.Limits.Handshakes = 3
				ln, d := w.start()
				greet := func(port int) (*rawPeer, envelope) {
					p := w.rawPeerAt(fmt.Sprint("192.0.2.1:", port), id{})
					h := hello{version: frame.Version, tls: w.server.TLS != nil}
					h.cookie = cookie(p.ask(h.append(appendEnvelope(nil, kindHello, p.nonce, nil))).body)
					return p, p.ask(h.append(appendEnvelope(nil, kindHello, p.nonce, nil)))
				}
				var crowd []*rawPeer
				for port := range 3 {
					p, welcome := greet(1 + port)
					p.token, crowd = id(welcome.body), append(crowd, p)
					if opens {
						p.ask(p.data([]byte{0, 0}))
					}
				}
				_, refusal := greet(4)
				assert.ErrorIs(t, parseReset(refusal.body), transport.ErrFull)

				newcomer := await.Dial(t, d)
				time.Sleep(6 * time.Second) // for the goodbye to give up
				isOpen := func(p *rawPeer) bool {
					p.ask(p.data([]byte{0, 0}))
					return ln.memberAt(p.LocalAddr().(*net.UDPAddr).AddrPort()) != nil
				}
				assert.False(t, isOpen(crowd[0]))
				assert.True(t, isOpen(crowd[1]))
				server := await.Accept(t, ln)
				for server.RemoteAddr().(*net.UDPAddr).IP.Equal(net.IPv4(192, 0, 2, 1)) {
					server = await.Accept(t, ln)
				}
				await.Exchange(t, newcomer, server)
			})
		})
	}
}

func TestSocketOfTheGamesOwnGetsAnAddressThatOnlyItUnderstands(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		const relay = "relay://lobby/7"
		ln, err := Config{ListenPacket: func(network, address string) (net.PacketConn, error) {
			assert.Equal(t, relay, address)
			return w.ListenPacket(network, ":0")
		}}.Listen(relay)
		require.NoError(t, err)
		require.NoError(t, ln.Close())
	})
}
