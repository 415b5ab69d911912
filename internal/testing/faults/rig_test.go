package faults

import (
	"encoding/binary"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	tick     = time.Second / 30
	patience = time.Minute // only a test that is failing waits this long
)

// A rig is a server with a small game, and its peers, all stepped on the test's goroutine.
type rig struct {
	*netserver.Server
	t      testing.TB
	pace   time.Duration
	addr   net.Addr
	dialer transport.Dialer
	log    fixture.Log

	stalled bool   // step leaves the server out
	update  func() // runs in each tick
	heard   []say
	peers   []func() // each does a peer's part of a step
}

// newGame returns a rig whose server listens nowhere.
func newGame(t testing.TB, pace time.Duration, config netserver.Config) *rig {
	r := &rig{t: t, pace: pace, update: func() {}}
	config.Logger = r.log.Logger()
	var err error
	r.Server, err = netserver.New(schema(), config)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	fixture.AddPlayers[avatar](r.Server)
	netserver.Handle(r.Server, func(_ *netserver.Conn, m say) error {
		r.heard = append(r.heard, m)
		return nil
	})
	netserver.HandleCommand(r.Server, func(_ *netserver.Conn, a *avatar, points score) error {
		a.Score.Set(a.Score.Get() + int32(points))
		return nil
	})
	return r
}

func newRig(t *testing.T, n network, config netserver.Config) *rig {
	r := newGame(t, n.pace, config)
	r.listen(n)
	return r
}

// listen adds a listener, which later peers dial.
func (r *rig) listen(n network) {
	ln, dialer := n.listen(r.t)
	r.addr, r.dialer = ln.Addr(), dialer
	r.Accept(ln)
}

func (r *rig) step() {
	if !r.stalled {
		_ = r.Tick(func(time.Duration) { r.update() }) // the peers go on after a test has closed the server
	}
	for _, peer := range r.peers {
		peer()
	}
	time.Sleep(r.pace)
}

func (r *rig) stepFor(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		r.step()
	}
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !done(); r.step() {
		require.True(r.t, time.Now().Before(deadline), "waiting for %s\n%s", what, &r.log)
	}
}

// end waits for a connection to end, as either side sees it, and returns the reason.
func (r *rig) end(side interface{ Err() error }) *transport.CloseError {
	r.t.Helper()
	r.until("the connection to end", func() bool { return side.Err() != nil })
	var reason *transport.CloseError
	require.ErrorAs(r.t, side.Err(), &reason)
	return reason
}

// A player is a real client.
type player struct {
	*netclient.Client
	conn    *netserver.Conn // the server's end, once joined
	stalled bool
	heard   []say
	err     error
}

func (p *player) Err() error      { return p.err }
func (p *player) avatar() *avatar { return p.LocalPlayer().(*avatar) }

func (p *player) objects() int {
	return len(slices.Collect(netclient.Objects[identity.Object](p.Client)))
}

func (r *rig) dial(dialer transport.Dialer, config netclient.Config) *player {
	client := fixture.Connect(r.t, schema(), config, dialer)
	p := &player{Client: client}
	netclient.Handle(client, func(m say) { p.heard = append(p.heard, m) })
	r.peers = append(r.peers, func() {
		if !p.stalled {
			p.err = client.Tick()
		}
	})
	return p
}

func (r *rig) join() *player { return r.admit(r.dial(r.dialer, netclient.Config{})) }

// admit waits until p has its avatar.
func (r *rig) admit(p *player) *player {
	r.t.Helper()
	r.until("the avatar", func() bool { return p.LocalPlayer() != nil || p.err != nil })
	require.NoError(r.t, p.err)
	served, ok := r.Spawned(p.avatar().NetID())
	require.True(r.t, ok)
	p.conn = r.Owner(served)
	return p
}

// play shows that p's connection works both ways: a command comes back as a change.
func (r *rig) play(p *player) {
	r.t.Helper()
	require.NoError(r.t, p.err)
	a := p.avatar()
	want := a.Score.Get() + 1
	require.NoError(r.t, p.Command(a, score(1)))
	r.until("the score to rise", func() bool { return a.Score.Get() == want || p.err != nil })
	require.NoError(r.t, p.err)
}

// A rogue is a peer that sends whatever bytes it is given.
type rogue struct {
	transport.Conn
	conn     *netserver.Conn // the server's end, once joined
	avatar   uint64
	received int
	err      error
}

func (g *rogue) Err() error { return g.err }

// send ignores failure, since the server may have closed the connection by now.
func (g *rogue) send(payloads ...[]byte) {
	for _, payload := range payloads {
		_ = g.Send(transport.Reliable, payload)
	}
	g.Flush()
}

func (r *rig) dialRogue() *rogue {
	link, err := r.dialer.Dial()
	require.NoError(r.t, err)
	r.t.Cleanup(func() { link.Close(nil) })
	g := &rogue{Conn: link}
	r.peers = append(r.peers, func() {
		for more := true; more; {
			if _, more, g.err = link.Receive(); more {
				g.received++
			}
		}
	})
	return g
}

// joinRogue takes a rogue as far as owning an avatar. Nobody else may be joining.
func (r *rig) joinRogue() *rogue {
	g := r.dialRogue()
	r.OnReady(func(c *netserver.Conn) {
		if g.conn == nil {
			g.conn, g.avatar = c, uint64(identity.Of(c.Player()).NetID())
		}
	})
	g.send(wire.Hello{}.Append(nil))
	r.until("the welcome", func() bool { return g.received > 0 })
	g.send([]byte{wire.InReady, 0})
	r.until("the rogue's avatar", func() bool { return g.conn != nil })
	return g
}

func call(form wire.Form, number, target uint64, body []byte) []byte {
	return wire.Call{Form: form, Message: number, Target: target, Body: body}.Append([]byte{wire.InCall})
}

func packed[M any](m M) []byte {
	body, err := pack.Append(nil, &m)
	must(err)
	return body
}

// firstClaim is the counter that the writes to a new avatar quote: it rises once when the
// avatar gets its owner, and once when it reaches them.
const firstClaim = 2

func write(id uint64, slot byte, value []byte) []byte {
	return wire.AppendBytes(append(binary.AppendUvarint([]byte{wire.InWrites}, id), slot, firstClaim), value)
}

func move(id uint64, flags byte, numbers ...float64) []byte {
	return write(id, transformSlot, wire.AppendFloat64([]byte{flags}, numbers...))
}
