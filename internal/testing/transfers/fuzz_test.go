package transfers

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A mangler overwrites a part of one of the payloads that it sees.
type mangler struct {
	skip, at int
	with     []byte
}

func (m *mangler) pass(payload []byte) []byte {
	if m.skip--; m.skip != -1 {
		return payload
	}
	at := min(m.at, len(payload))
	return slices.Concat(payload[:at], m.with, payload[min(at+len(m.with), len(payload)):])
}

type mangledConn struct {
	clockedConn
	up, down *mangler
}

func (c mangledConn) Send(channel transport.Channel, payload []byte) error {
	return c.clockedConn.Send(channel, c.up.pass(payload))
}

func (c mangledConn) Receive() (transport.Packet, bool, error) {
	packet, ok, err := c.clockedConn.Receive()
	if ok {
		packet.Payload = c.down.pass(packet.Payload)
	}
	return packet, ok, err
}

// FuzzATransfer changes one payload of a real transfer, on any of its five ways. Nothing panics,
// and no two servers run the player.
func FuzzATransfer(f *testing.F) {
	for way := range byte(5) {
		for skip := range byte(12) {
			f.Add(way, skip, uint16(skip%4), []byte{skip + 9})
		}
	}
	f.Fuzz(func(t *testing.T, way, skip byte, at uint16, with []byte) {
		w := newWorld(t)
		a, b := w.addZone(zoneOptions{history: true}), w.addZone(zoneOptions{later: true, Config: netserver.Config{ResumeWindow: time.Second}})
		p := w.newPlayer(netclient.Config{Timeline: skip%2 == 0}, linkmodel.Config{Latency: 20 * ms})
		ways := slices.Repeat([]mangler{{skip: -1}}, 5)
		for i, z := range w.zones {
			p.roads[z].wrap = func(link transport.QualityReporter) transport.Conn {
				return mangledConn{clockedConn{link, w.clock}, &ways[2*i], &ways[2*i+1]}
			}
		}
		require.NoError(t, p.Connect(p.roads[a]))
		w.step(8)
		id := a.hero().NetID()
		ways[way%5] = mangler{int(skip), int(at), with}
		a.send(netserver.Destination{Address: b.name, Send: func(message []byte, reply func([]byte)) error {
			m, _ := transfer.Parse(message)
			m.Body = ways[4].pass(m.Body)
			return b.ReceiveTransfer(m.Bytes(), reply)
		}})
		for range 16 {
			_ = p.Command(p.hero, earn{})
			_ = a.Send(a.conn, news{})
			if p.Owns(p.pet) {
				p.pet.Mood.Set(p.pet.Mood.Get() + 1)
			}
			w.step(1)
			for o := range netclient.Objects[identity.Object](p.Client) {
				p.Interpolated(o)
			}
			_, onA := a.Spawned(id)
			_, onB := b.Spawned(id)
			require.False(t, onA && onB)
		}
		require.NotContains(t, w.log.String(), "panicked")
	})
}
