package live

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	tickRate  = 25
	firstNote = 1 << 20 // the serial of the first note that is counted; those below are of boosts
	patience  = 40 * time.Second
)

// A match is two servers and one driver. One goroutine runs it all.
type match struct {
	*process
	ctx    context.Context
	random *rand.Rand
	ticks  <-chan time.Time
	here   *zone
	zones  []*zone

	resting bool
	avatar  identity.NetID
	sent    int // notes, each of which must come back
	echoed  int
	counts  map[string]int // of events
	latest  map[string]script.Item
	look    []script.Item
	err     error
}

// A zone is one server.
type zone struct {
	*netserver.Server
	port *port
	conn *netserver.Conn
}

func play(ctx context.Context, p *process, scheme string, secure *tls.Config) error {
	ticker := time.NewTicker(time.Second / tickRate)
	defer ticker.Stop()
	m := &match{process: p, ctx: ctx, random: rand.New(rand.NewPCG(1, 2)), ticks: ticker.C, counts: map[string]int{}, latest: map[string]script.Item{}}
	for _, first := range []identity.NetID{1, 1 << 40} {
		z, err := m.newZone(scheme, secure, first)
		if err != nil {
			return err
		}
		defer z.Close()
		m.zones = append(m.zones, z)
	}
	m.here = m.zones[0]
	m.logIn()
	m.talk()
	m.resume()
	m.talk()
	m.transfer()
	m.talk()
	m.compare()
	m.kick()
	return m.err
}

func (m *match) newZone(scheme string, secure *tls.Config, first identity.NetID) (z *zone, err error) {
	z = new(zone)
	if z.Server, err = netserver.New(game.Schema, netserver.Config{
		TickRate: tickRate, ResumeWindow: patience, IDs: netserver.IDRange{First: first, Last: first + 1<<20},
		Limits: netserver.Limits{TransferTimeout: patience}, Logger: slog.New(slog.DiscardHandler),
		Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			answer, err := login.Ask([]byte("who?"))
			if err == nil && (string(login.Credentials) != "pw" || !bytes.Equal(answer, []byte("me"))) {
				err = netserver.Refuse(1, "wrong credentials or answer")
			}
			return nil, err
		},
	}); err != nil {
		return nil, err
	}
	if z.port, err = listen(scheme, secure); err != nil {
		return nil, err
	}
	z.Accept(z.port)
	game.Serve(z.Server)
	z.OnConnect(func(c *netserver.Conn) { z.conn = c })
	for _, o := range []identity.Object{new(game.Unit), new(game.Chest), new(game.Walker), new(game.Prop)} {
		m.check(z.Spawn(o))
	}
	m.check(netserver.KeepHistory[*game.Walker](z.Server))
	return z, nil
}

func (m *match) check(errs ...error) {
	if m.err == nil {
		m.err = errors.Join(errs...)
	}
}

// until plays on until done says so after a tick. It does nothing once the match has failed.
func (m *match) until(what string, done func() bool) {
	for deadline := time.After(patience); m.err == nil; {
		select {
		case event, ok := <-m.events:
			if !ok {
				m.check(fmt.Errorf("the driver's output ended before %s", what))
				return
			}
			m.hear(event)
		case <-m.ticks:
			m.tick()
			if done() {
				return
			}
		case <-deadline:
			m.check(fmt.Errorf("waited in vain for %s, after the events %v", what, m.counts))
		case <-m.ctx.Done():
			m.check(m.ctx.Err())
		}
	}
}

// await plays on until the next event of that name.
func (m *match) await(name string) script.Item {
	before := m.counts[name]
	m.until("the event "+name, func() bool { return m.counts[name] > before })
	return m.latest[name]
}

func (m *match) hear(e script.Item) {
	m.counts[e.Name()]++
	switch m.latest[e.Name()] = e; e.Name() {
	case "challenge":
		m.do(script.Item{"answer", script.Hex("me")})
	case "status":
		m.look = []script.Item{e}
	case "object":
		m.look = append(m.look, e)
	case "message":
		m.counts[e.Text(1)]++
		m.latest[e.Text(1)] = e
		if serial, _ := script.Arg[map[string]any](e, 2)["Serial"].(float64); e.Text(1) == "note" && serial >= firstNote {
			if int(serial) != firstNote+m.echoed {
				m.check(fmt.Errorf("note %d came back in the place of note %d", int(serial)-firstNote, m.echoed))
			}
			m.echoed++
		}
	case "disconnect":
		if e.Int(1) != int(transport.ErrKicked) {
			m.check(fmt.Errorf("the client was disconnected: %v", e))
		}
	case "failed", "not an event":
		m.check(fmt.Errorf("the driver says %v", e))
	}
}

func (m *match) tick() {
	for _, z := range m.zones {
		m.check(z.Tick(func(time.Duration) {
			if !m.resting {
				m.change(z)
			}
		}))
	}
	if !m.resting && m.avatar != 0 {
		t := float64(m.sent) / 10
		m.do(
			script.Item{"send", "note", game.Notation(game.Note{Serial: int32(firstNote + m.sent)})},
			script.Item{"send", "rumour", game.Notation(game.Rumour{})},
			script.Item{"move", m.avatar, []float64{math.Sin(t), 0, t}},
			script.Item{"input", math.Cos(t), 1, m.sent%4 == 0, m.sent % 9},
		)
		m.sent++
	}
}

// change moves and scrambles what nobody owns.
func (m *match) change(z *zone) {
	for o := range netserver.Objects[identity.Object](z.Server) {
		if at := identity.Of(o); z.Owner(o) == nil {
			m.check(at.SetPosition(at.Position().Add(identity.Vec3{X: m.random.Float64() / 4, Z: -0.1})), at.SetYaw(m.random.Float64()))
			game.Pick(m.random, game.Fields(o)...).Scramble(m.random)
		}
	}
}

func (m *match) logIn() {
	m.do(script.Item{"login", "", script.Hex("pw")}, script.Item{"connect", []string{m.here.port.url}})
	if m.await("connect"); m.err != nil {
		return
	}
	z, pilot, avatar := m.here, new(game.Pilot), new(game.Avatar)
	pilot.Fuel.Set(1000)
	avatar.SetFollowsOwner(true)
	m.check(z.Spawn(avatar), z.AssignClientAuthority(avatar, z.conn), z.AddPlayerForConnection(z.conn, pilot))
	m.await("player")
	m.avatar = avatar.NetID()
}

// talk has a request answered, and a message that fills many datagrams sent back.
func (m *match) talk() {
	long := strings.Repeat("鏡", 5000)
	m.do(script.Item{"request", 7}, script.Item{"send", "shout", long})
	replies := m.counts["reply"]
	m.until("a reply and an echo", func() bool { return m.counts["reply"] > replies && m.counts["shout"] > replies })
	if m.err == nil && m.latest["shout"].Text(2) != long {
		m.check(errors.New("a long message came back changed"))
	}
}

func (m *match) resume() {
	m.here.port.cut()
	resumes := m.counts["resume"]
	m.await("interrupt")
	m.here.port.restore()
	m.until("the resume", func() bool { return m.counts["resume"] > resumes })
}

func (m *match) transfer() {
	if m.err != nil {
		return
	}
	target := m.zones[1]
	m.check(m.here.Transfer(m.here.conn, netserver.Destination{Address: target.port.url, Send: target.ReceiveTransfer}, func(err error) { m.check(err) }))
	m.await("transfer")
	m.here = target
}

// compare lets the world rest, and looks until the client has it.
func (m *match) compare() {
	m.resting = true
	m.do(script.Item{"input", 0, 0, false, 0}, script.Item{"move", m.avatar, []float64{5, 6, 7}}, script.Item{"set", m.avatar, "Token", "18446744073709551615"})
	m.until("every note to come back", func() bool { return m.echoed == m.sent })
	var difference error
	ticks := 0
	m.until("the worlds to agree", func() bool {
		if ticks++; ticks%5 == 1 {
			m.do(script.Item{"look"})
		}
		difference = errors.Join(judge.World(m.here.Server, m.here.conn, m.look, 0.011), m.checkWrites())
		return difference == nil
	})
	m.err = errors.Join(m.err, difference)
}

// checkWrites fails unless the client's writes and inputs have had their effect.
func (m *match) checkWrites() error {
	avatars := slices.Collect(netserver.Objects[*game.Avatar](m.here.Server))
	if len(avatars) != 1 || avatars[0].Token.Get() != math.MaxUint64 || !avatars[0].Position().Within(identity.Vec3{X: 5, Y: 6, Z: 7}, 0.011) {
		return errors.New("the avatar's last writes have not arrived")
	}
	if pilot, ok := m.here.conn.Player().(*game.Pilot); !ok || pilot.Position().Z <= 0 {
		return errors.New("no input has moved the pilot")
	}
	return nil
}

func (m *match) kick() {
	if m.err != nil {
		return
	}
	m.here.conn.Kick(42, "the end: 鏡")
	if e := m.await("disconnect"); m.err == nil && (e.Int(2) != 42 || e.Text(3) != "the end: 鏡") {
		m.check(fmt.Errorf("the kick arrived as %v", e))
	}
	if m.counts["connect"] != 1 || m.counts["transfer"] != 1 || m.counts["disconnect"] != 1 {
		m.check(fmt.Errorf("want one connect, transfer and disconnect, among the events %v", m.counts))
	}
}
