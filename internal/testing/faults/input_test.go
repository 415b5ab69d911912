package faults

import (
	"context"
	"math"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

func TestMalformedInputClosesOnlyItsOwnConnection(t *testing.T) {
	inputs := func(id uint64) map[string][]byte {
		return map[string][]byte{ // by a part of the reason's text
			"ends too soon":     {},
			"unknown kind 99":   {99},
			"unknown kind 1":    wire.Hello{}.Append(nil),
			"left over":         {wire.InReady, 0, 0},
			"overlong":          {wire.InCall, sayNumber, 0xff, 0xff, 0xff, 0xff, 0x0f},
			"with message 1000": call(wire.FormMessage, 1000, 0, nil),
			"call of form 3":    call(wire.FormFailure, sayNumber, 0, nil),
			"message say":       call(wire.FormMessage, sayNumber, 0, []byte{0xdb, 0xff, 0xff, 0xff, 0xff}),
			"message score":     call(wire.FormObject, scoreNumber, id, packed("ten")),
			"slot 1 of":         write(id, scoreSlot, []byte{2}),
			"slot 99 of":        write(id, 99, nil),
			"does not fit":      write(id, stanceSlot, []byte{0x80, 0x02}),
			"field Outfit":      write(id, outfitSlot, []byte{1, 0xc1}),
		}
	}
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		bystander := r.join()
		for cause := range inputs(0) {
			g := r.joinRogue()
			g.send(inputs(g.avatar)[cause], call(wire.FormMessage, sayNumber, 0, packed("too late")))
			for _, reason := range []*transport.CloseError{r.end(g), r.end(g.conn)} {
				assert.ErrorIs(t, reason, transport.ErrProtocol)
				assert.Contains(t, reason.Text, cause)
			}
		}
		r.play(bystander)
		assert.Empty(t, r.heard)
		assert.Equal(t, 1, bystander.objects())
	})
}

func TestNoHandlerIsReachedBeforeTheLogin(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Authenticate: func(ctx context.Context, _ netserver.Login) (any, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}})
		early := call(wire.FormMessage, sayNumber, 0, packed("let me in"))
		for _, payloads := range [][][]byte{{early}, {wire.Hello{}.Append(nil), early}} {
			g := r.dialRogue()
			g.send(payloads...)
			assert.ErrorIs(t, r.end(g), transport.ErrProtocol)
			assert.Zero(t, g.received)
		}
		assert.Empty(t, r.heard)
	})
}

func TestFloodOfInputClosesOnlyItsOwnConnection(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		n.pace = 10 * time.Millisecond
		r := newRig(t, n, netserver.Config{Limits: netserver.Limits{InputRate: 20}})
		bystander, flooder := r.join(), r.join()
		for range 2000 {
			_ = flooder.Send(say("spam"))
		}
		assert.ErrorIs(t, r.end(flooder), transport.ErrTooFrequent)
		r.play(bystander)
	})
}

func TestCoordinatesOutOfRangeNeverLeaveTheirSender(t *testing.T) {
	nan, inf, far := math.NaN(), math.Inf(1), math.Nextafter(identity.MaxCoordinate, math.Inf(1))
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Interest: interest.SpatialHash(50)})
		watcher := r.join()
		netserver.ValidateMove(r.Server, func(_ *netserver.Conn, _ *avatar, to netserver.Move) bool {
			return assert.Equal(t, identity.Vec3{X: 1}, to.Position)
		})
		for _, numbers := range [][]float64{
			{nan, 0, 0, 0}, {0, -inf, 0, 0}, {0, 0, far, 0}, {0, 0, 0, nan},
			{0, 0, 0, 0, 0, 0, 0}, {0, 0, 0, nan, 0, 0, 1}, {0, 0, 0, inf, 0, 0, 1},
		} {
			g, flags := r.joinRogue(), byte(0)
			if len(numbers) > 4 {
				flags = wire.MoveQuaternion
			}
			g.send(move(g.avatar, 0, 1, 0, 0, 0))
			var seen identity.Object
			r.until("a sound move", func() bool {
				seen, _ = watcher.Spawned(identity.NetID(g.avatar))
				return seen != nil && identity.Of(seen).Position().X == 1
			})
			g.send(move(g.avatar, flags, numbers...))
			assert.Contains(t, r.end(g).Text, "out of range", numbers)
			r.play(watcher)
			assert.Equal(t, identity.Vec3{X: 1}, identity.Of(seen).Position())
		}
		for _, a := range []*avatar{watcher.avatar(), watcher.conn.Player().(*avatar)} {
			assert.Error(t, a.SetPosition(identity.Vec3{X: nan}))
			assert.Error(t, a.Teleport(identity.Vec3{Z: far}))
			assert.Error(t, a.SetYaw(inf))
		}
		r.play(watcher)
		assert.Zero(t, watcher.avatar().Position())
	})
}

func TestOwnerThatWritesNaNToAFieldIsSetBack(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		p := r.join()
		p.avatar().Aim.Set(float32(math.NaN()))
		p.avatar().Mark.Set(identity.Vec3{Y: math.Inf(-1)})
		r.play(p)
		for _, a := range []*avatar{p.avatar(), p.conn.Player().(*avatar)} {
			assert.Zero(t, a.Aim.Get())
			assert.Zero(t, a.Mark.Get())
		}
	})
}

func TestInputThatTheServerAcceptsIsSafeToPassOn(t *testing.T) {
	limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
		netserver.Handle(r.Server, func(_ *netserver.Conn, m roster) error { return r.Broadcast(m) })
		bystander, g, rows := r.join(), r.joinRogue(), 0
		netclient.Handle(bystander.Client, func(m roster) { rows = len(m.Rows) })
		padded := struct { // the padding buys memory on the server, and is not passed on
			Rows    []row
			Padding []byte
		}{make([]row, 30_000), make([]byte, 30_000)}
		g.send(call(wire.FormMessage, rosterNumber, 0, packed(padded)))
		r.play(bystander)
		assert.True(t, g.err != nil || rows == len(padded.Rows), "it was neither refused nor delivered")
	})
}

func TestOwnerThatRoamsTheWholeRangeLeavesMemoryFlat(t *testing.T) {
	for name, manager := range map[string]interest.Manager{"hash": interest.SpatialHash(0.5), "distance": interest.Distance(0.5)} {
		r := newRig(t, network{}, netserver.Config{Interest: manager})
		p, random := r.join(), rand.New(rand.NewPCG(1, 2))
		anywhere := func() float64 { return (2*random.Float64() - 1) * identity.MaxCoordinate }
		roam := func() {
			for range 5000 {
				require.NoError(t, p.avatar().SetPosition(identity.Vec3{X: anywhere(), Y: anywhere(), Z: anywhere()}))
				r.step()
			}
		}
		roam()
		assert.Less(t, heapGrowth(roam), int64(100<<10), name)
		r.play(p)
		assert.Less(t, p.avatar().Position().Sub(identity.Of(p.conn.Player()).Position()).Len(), 0.001)
	}
}

func explode() { panic("the trap is sprung") }

func TestPanicInAHandlerClosesOnlyItsCaller(t *testing.T) {
	triggers := map[string]func(p *player) error{
		"message": func(p *player) error { return p.Send(trap{}) },
		"command": func(p *player) error { return p.Command(p.avatar(), trap{}) },
		"request": func(p *player) error { return netclient.Request(p.Client, trap{}, func(say, error) {}) },
		"move":    func(p *player) error { return p.avatar().SetYaw(1) },
		"field":   func(p *player) error { p.avatar().Aim.Set(1); return nil },
		"hook":    func(p *player) error { p.avatar().Motto.Set("boo"); return nil },
	}
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			if login.Route == "login" {
				explode()
			}
			return login.Route, nil
		}})
		netserver.Handle(r.Server, func(*netserver.Conn, trap) error { explode(); return nil })
		netserver.HandleCommand(r.Server, func(*netserver.Conn, *avatar, trap) error { explode(); return nil })
		netserver.HandleRequest(r.Server, func(*netserver.Conn, trap, func(say, error)) { explode() })
		netserver.ValidateMove(r.Server, func(*netserver.Conn, *avatar, netserver.Move) bool { explode(); return true })
		netserver.ValidateField(r.Server, func(a *avatar) *identity.Var[float32] { return &a.Aim },
			func(*netserver.Conn, *avatar, float32) bool { explode(); return true })
		netserver.OnSpawn(r.Server, func(a *avatar) { netserver.OnChange(r.Server, &a.Motto, func(_, _ string) { explode() }) })
		explodeIn := func(stage string) func(*netserver.Conn) {
			return func(c *netserver.Conn) {
				if c.Session() == stage {
					explode()
				}
			}
		}
		r.OnConnect(explodeIn("connect"))
		r.OnReady(explodeIn("ready"))

		bystander, panics := r.join(), 0
		check := func(name string, p *player) {
			panics++
			assert.Equal(t, &transport.CloseError{Reason: transport.ErrInternal}, r.end(p), name)
			assert.Equal(t, panics, strings.Count(r.log.String(), "faults.explode("), "the stack of %s", name)
		}
		for name, trigger := range triggers {
			p := r.join()
			require.NoError(t, trigger(p))
			check(name, p)
		}
		for _, stage := range []string{"login", "connect", "ready"} {
			check(stage, r.dial(r.dialer, netclient.Config{Route: stage}))
		}
		r.play(bystander)
		assert.Equal(t, 1, bystander.objects())
		assert.EqualValues(t, panics, r.Stats().Panics)
	})
}

func TestJunkDatagramsCostNoMemoryAndPlayersNoticeNothing(t *testing.T) {
	const total, batch, senders = 100_000, 100, 50
	n := plain[0]
	r := newGame(t, n.pace, netserver.Config{})
	ln, dialer := n.listen(t)
	r.Accept(ln)
	r.dialer = dialer
	p, random := r.join(), rand.NewChaCha8([32]byte{})
	var strangers [senders]net.Conn
	for i := range strangers {
		var err error
		strangers[i], err = net.Dial("udp", ln.Addr().String())
		require.NoError(t, err)
		defer strangers[i].Close()
	}
	buffer, counts := make([]byte, 1400), ln.(*kcp.Listener).Stats
	growth := heapGrowth(func() {
		for sent := 0; counts().DatagramsReceived < total; sent++ {
			junk := buffer[:1+random.Uint64()%uint64(len(buffer))>>(sent%4)]
			_, _ = random.Read(junk)
			if junk[0] %= 7; sent%3 == 0 { // mostly a known type, and often a hello but for its cookie
				copy(buffer[9:], "KGMI\x01\x00")
			}
			_, err := strangers[sent%senders].Write(junk)
			require.NoError(t, err)
			if sent%batch == 0 {
				r.step()
			}
			if sent%(100*batch) == 0 {
				r.play(p)
			}
		}
	})
	assert.Less(t, growth, int64(256<<10))
	r.play(p)
	assert.EqualValues(t, 1, r.Stats().Admitted+r.Stats().Refused)
	assert.Empty(t, r.log.String())
}
