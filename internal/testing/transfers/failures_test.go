package transfers

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A tap is a carrier that keeps what it is given, and passes on only what the test lets it.
type tap struct {
	target   *zone
	blocks   func(m transfer.Message) bool
	messages [][]byte
	last     transfer.Message
}

func blocking(target *zone, step transfer.Step, answer bool) *tap {
	return &tap{target: target, blocks: func(m transfer.Message) bool { return m.Step == step && m.Answer == answer }}
}

func (tp *tap) passes(b []byte) bool {
	tp.last, _ = transfer.Parse(b)
	return tp.blocks == nil || !tp.blocks(tp.last)
}

func (tp *tap) to() netserver.Destination {
	return netserver.Destination{Address: tp.target.name, Send: func(message []byte, reply func([]byte)) error {
		if tp.messages = append(tp.messages, message); !tp.passes(message) {
			return nil
		}
		return tp.target.ReceiveTransfer(message, func(answer []byte) {
			if tp.passes(answer) {
				reply(answer)
			}
		})
	}}
}

func (tp *tap) at(step transfer.Step) func() bool { return func() bool { return tp.last.Step == step } }

// assertStays checks that the player is on z as it was, and can be played.
func assertStays(t *testing.T, z *zone, p *player, was *hero) {
	t.Helper()
	gold := was.Gold.Get()
	require.NoError(t, p.err)
	require.NoError(t, p.Command(p.hero, earn{}))
	z.world.step(rate)
	assert.Same(t, was, z.conn.Player())
	assert.Same(t, z.conn, z.Owner(mustPet(t, z, was)))
	assert.Equal(t, gold+1, p.hero.Gold.Get())
	assert.Empty(t, p.events, "the client has noticed nothing")
	for _, other := range z.world.zones {
		assert.True(t, other == z || other.hero() == nil)
	}
}

func TestRefusals(t *testing.T) {
	login := func(context.Context, netserver.Login) (any, error) { return "ann", nil }
	export := func(*netserver.Conn) ([]byte, error) { return nil, nil }
	type parts struct {
		a, b *zoneOptions
	}
	for want, arrange := range map[string]func(parts){
		"overlap the source's": func(o parts) { o.b.IDs = netserver.IDRange{First: 100, Last: 200} },
		"TickRate":             func(o parts) { o.b.TickRate = 60 },
		"wrong version":        func(o parts) { o.b.Version = "2" },
		"has no step":          func(o parts) { o.b.noStep = true },
		"no Config.Export":     func(o parts) { o.a.Authenticate = login },
		"no Config.Import":     func(o parts) { o.a.ExportSession = export },
		"in a fight": func(o parts) {
			o.a.ExportSession = func(*netserver.Conn) ([]byte, error) { return nil, errors.New("in a fight") }
		},
		"banned here": func(o parts) {
			o.a.ExportSession, o.b.ImportSession = export, func([]byte) (any, error) { return nil, errors.New("banned here") }
		},
		"ImportSession panicked":  func(o parts) { o.a.ExportSession, o.b.ImportSession = export, func([]byte) (any, error) { panic(1) } },
		"does not fit the schema": func(o parts) { o.a.later = true }, // the pet's Age would be lost
	} {
		t.Run(want, func(t *testing.T) {
			var source, target zoneOptions
			arrange(parts{&source, &target})
			w, a, b, p := twoZones(t, source, target)
			was := a.hero()
			if companion, _ := a.Spawned(p.pet.NetID()); source.later {
				companion.(*newPet).Age.Set(3)
			}
			assert.ErrorContains(t, w.finish(a.send(b.to())), want)
			if assert.Same(t, was, a.conn.Player()); !source.later {
				assertStays(t, a, p, was)
			}
			assert.EqualValues(t, 1, a.Stats().TransfersFailed)
		})
	}
}

func TestTheClientFollowsOnlyWhereItsHandlerLetsIt(t *testing.T) {
	give := func(p *player, dialers ...transport.Dialer) {
		p.HandleTransfer(func(string) ([]transport.Dialer, error) { return dialers, nil })
	}
	for want, arrange := range map[string]func(p *player, from, to *road){
		"no HandleTransfer": func(p *player, _, _ *road) { p.HandleTransfer(nil) },
		"not one of ours":   func(_ *player, _, to *road) { to.zone.name = "elsewhere" },
		"says: a\ufffd\"b\"": func(p *player, _, _ *road) {
			p.HandleTransfer(func(string) ([]transport.Dialer, error) { return nil, errors.New("a\n\"b\"") })
		},
		"no dialer":      func(p *player, _, _ *road) { give(p) },
		"would drop TLS": func(_ *player, from, _ *road) { from.encrypted = true },
		"drop TLS":       func(p *player, _, to *road) { give(p, &road{encrypted: true}, to) },
		"in time":        func(_ *player, _, to *road) { to.blocked = true },
		"no longer has":  func(p *player, from, _ *road) { give(p, from) }, // the ticket names one server
	} {
		t.Run(want, func(t *testing.T) {
			w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
			was, to := a.hero(), b.to()
			arrange(p, p.roads[a], p.roads[b])
			err := w.finish(a.send(to))
			assert.ErrorIs(t, err, netserver.ErrCannotFollow)
			assert.ErrorContains(t, err, want)
			assert.Empty(t, a.events, "it was never frozen")
			assertStays(t, a, p, was)
		})
	}
	t.Run("an encrypted fallback", func(t *testing.T) {
		w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
		p.roads[a].encrypted, p.roads[b].encrypted = true, true
		give(p, &road{Link: p.roads[b].Link, zone: b, encrypted: true, blocked: true}, p.roads[b])
		assert.NoError(t, w.finish(a.send(b.to())))
	})
	t.Run("a panic", func(t *testing.T) {
		w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
		p.HandleTransfer(func(string) ([]transport.Dialer, error) { panic("no") })
		r := a.send(b.to())
		assert.PanicsWithValue(t, "no", func() { w.step(rate) })
		assert.ErrorIs(t, w.finish(r), netserver.ErrCannotFollow)
	})
}

func TestHostsAndReleasedClientsStay(t *testing.T) {
	for want, dial := range map[string]func(z *zone) transport.Dialer{
		"a host": func(z *zone) transport.Dialer { return z.Host() },
		"first release": func(z *zone) transport.Dialer {
			return fixture.DialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(z.Server)) })
		},
	} {
		w := newWorld(t)
		a, b := w.addZone(zoneOptions{}), w.addZone(zoneOptions{})
		p := w.newPlayer(netclient.Config{}, steady)
		require.NoError(t, p.Connect(dial(a)))
		w.step(5)
		p.events = nil
		err := a.Transfer(a.conn, b.to(), func(error) { assert.Fail(t, "done follows an error") })
		assert.ErrorIs(t, err, netserver.ErrCannotFollow)
		assert.ErrorContains(t, err, want)
		assertStays(t, a, p, a.hero())
	}
}

func TestMisuse(t *testing.T) {
	w, a, b, _ := twoZones(t, zoneOptions{}, zoneOptions{})
	assert.ErrorContains(t, a.Transfer(a.conn, netserver.Destination{}, nil), "Send is nil")
	assert.ErrorContains(t, a.TransferTo(a.conn, nil, "", nil), "is nil")
	assert.ErrorContains(t, a.TransferTo(a.conn, b.Server, strings.Repeat("x", 4097), nil), "4096 bytes")
	assert.ErrorContains(t, b.Transfer(a.conn, a.to(), nil), "another server")
	assert.ErrorContains(t, w.finish(a.send(a.to())), "overlap")
	require.NoError(t, a.Transfer(a.conn, b.to(), nil))
	assert.ErrorIs(t, a.Transfer(a.conn, b.to(), nil), netserver.ErrTransferring)

	plain := fixture.NewWorld(t, newSchema(t, false), netserver.Config{})
	assert.ErrorContains(t, plain.TransferTo(plain.Join().Conn, b.Server, "", nil), "Config.IDs")
	w.step(rate)
	r := b.send(netserver.Destination{Send: plain.ReceiveTransfer})
	w.each = append(w.each, func() { plain.Step(1) })
	assert.ErrorContains(t, w.finish(r), "Config.IDs")
}

func TestAReservationTakesAPlace(t *testing.T) {
	var small zoneOptions
	small.Limits.Connections = 1
	w, a, b, p := twoZones(t, zoneOptions{}, small)
	tp := blocking(b, transfer.Commit, false)
	r := a.send(tp.to())
	w.until("the commit", tp.at(transfer.Commit))

	other := w.newPlayer(netclient.Config{}, steady)
	require.NoError(t, other.Connect(other.roads[b]))
	w.step(rate)
	assert.ErrorIs(t, other.err, transport.ErrFull)
	w.newPlayer(netclient.Config{}, steady).join(a)
	assert.ErrorContains(t, w.finish(a.send(b.to())), "server full")

	tp.blocks = nil
	require.NoError(t, w.finish(r))
	assert.Equal(t, 1, p.transfers)
}

func TestAFailureBeforeTheCommitThaws(t *testing.T) {
	withAndWithoutResume(t, func(t *testing.T, o zoneOptions) {
		o.Limits.TransferTimeout = time.Second
		w, a, b, p := twoZones(t, o, o)
		was, tp := a.hero(), blocking(b, transfer.Prepare, true)
		r := a.send(tp.to())
		w.until("the freeze", func() bool { return a.IsFrozen(was) })
		assert.Nil(t, a.hero())
		assert.Nil(t, a.conn.Player())
		assert.ErrorIs(t, a.Spawn(was), netserver.ErrTransferring)
		fixture.Must(t, p.Command(p.hero, earn{1}), a.Send(a.conn, news{1}))
		p.pet.Mood.Set(4)
		w.step(10)
		assert.Empty(t, w.earned)

		assert.ErrorIs(t, w.finish(r), transport.ErrTimeout)
		assert.Equal(t, []string{"despawn, frozen true", "spawn"}, a.events)
		assert.Equal(t, 7, a.hero().plain)
		assert.Equal(t, [][]int{{1}, {1}}, [][]int{w.earned, p.heard})
		assert.EqualValues(t, 4, mustPet(t, a, was).Mood.Get())
		assertStays(t, a, p, was)

		for _, late := range tp.messages {
			require.NoError(t, b.ReceiveTransfer(late, func([]byte) {}))
		}
		assertStays(t, a, p, was)
		assert.NoError(t, w.finish(a.send(b.to())), "a second try")
	})
}

func TestAFrozenPlayerIsThereForOnDisconnect(t *testing.T) {
	for reason, end := range map[transport.Reason]func(a *zone, p *player){
		transport.ErrKicked:   func(a *zone, _ *player) { a.conn.Kick(1, "") },
		transport.ErrShutdown: func(a *zone, _ *player) { a.Close() },
		transport.ErrNetwork:  func(a *zone, p *player) { p.roads[a].sever() },
	} {
		t.Run(reason.Error(), func(t *testing.T) {
			w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
			was := a.hero()
			r := a.send(blocking(b, transfer.Prepare, true).to())
			w.until("the freeze", func() bool { return a.IsFrozen(was) })
			require.NoError(t, a.Send(a.conn, news{1}))
			end(a, p)
			assert.Error(t, w.finish(r))
			assert.Equal(t, []*hero{was}, a.saved)
			assert.ErrorIs(t, p.err, reason)
			assert.Equal(t, reason != transport.ErrNetwork, len(p.heard) == 1, "what was sent before the end arrives")
			assert.Nil(t, b.hero())
		})
	}
}

func TestAfterTheCommitTheSourceRetriesAndNeverThaws(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	tp := blocking(b, transfer.Commit, false)
	r := a.send(tp.to())
	w.step(5 * rate)
	assert.Zero(t, r.calls)
	assert.True(t, a.hero() == nil && b.hero() == nil && p.IsConnected())
	require.NoError(t, p.Command(p.hero, earn{1}))

	tp.blocks = nil
	require.NoError(t, w.finish(r))
	assert.EqualValues(t, 1, p.hero.Gold.Get())
}

func TestImportingTwiceDoesNothing(t *testing.T) {
	w, a, b, _ := twoZones(t, zoneOptions{}, zoneOptions{})
	tp := &tap{target: b}
	require.NoError(t, w.finish(a.send(tp.to())))
	require.NoError(t, w.finish(b.send(a.to())))
	for _, wait := range []time.Duration{0, time.Hour} { // by when the target has forgotten the transfer
		w.now = w.now.Add(wait)
		w.step(1)
		for _, message := range tp.messages {
			require.NoError(t, b.ReceiveTransfer(message, func([]byte) {}))
		}
		w.step(2)
		assert.Nil(t, b.hero())
		assert.EqualValues(t, 1, b.Stats().TransfersIn)
	}
}

func TestATargetThatDiesAfterTheCommit(t *testing.T) {
	for want, restart := range map[string]bool{"has not answered": false, "restarted": true} {
		w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
		tp := blocking(b, transfer.Commit, false)
		r := a.send(tp.to())
		w.until("the commit", tp.at(transfer.Commit))
		b.dead = true
		w.step(11 * rate)
		assert.ErrorIs(t, p.err, transport.ErrTimeout)
		if assert.Zero(t, r.calls); restart {
			tp.target, tp.blocks = w.addZone(zoneOptions{}), nil
		} else {
			w.now = w.now.Add(10 * time.Minute)
		}
		err := w.finish(r)
		assert.ErrorIs(t, err, netserver.ErrUnconfirmed)
		assert.ErrorContains(t, err, want)
		assert.True(t, a.hero() == nil && tp.target.hero() == nil)
	}
}

// A game that gives its servers fixed ranges has these netIds twice after a restart.
func TestAPlayerComesHomeToARestartedServer(t *testing.T) {
	w := newWorld(t)
	a, b := w.addZone(zoneOptions{}), w.addZone(zoneOptions{})
	restarted := w.addZone(zoneOptions{Config: netserver.Config{IDs: netserver.IDRange{First: 1, Last: 1 << 32}}})
	p := w.newPlayer(netclient.Config{}, steady).join(a)
	require.NoError(t, w.finish(a.send(b.to())))
	tp := blocking(restarted, transfer.Commit, false)
	r := b.send(tp.to())
	w.until("the commit", tp.at(transfer.Commit))
	assert.Greater(t, fixtureCart(t, restarted).NetID(), p.pet.NetID())
	tp.blocks = nil
	require.NoError(t, w.finish(r))
	p.assertHoldsAllOf(restarted, true)
}

func TestTheClientNeedsNoSourceAfterTheCommit(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	tp, told := &tap{target: b}, 0
	a.update = func() {
		if a.Send(a.conn, news{told + 1}) == nil {
			told++
		}
	}
	a.send(tp.to())
	w.until("the freeze", func() bool { return a.hero() == nil })
	p.roads[a].Cut() // with frames on their way
	w.until("the commit", tp.at(transfer.Commit))
	a.dead = true
	assert.Less(t, len(p.heard), told)
	w.step(rate)
	assert.Equal(t, 1, p.transfers)
	assert.Equal(t, count(1, told), p.heard)
}

func TestAClientThatNeverArrives(t *testing.T) {
	withAndWithoutResume(t, func(t *testing.T, o zoneOptions) {
		w, a, b, p := twoZones(t, o, o)
		r := a.send(b.to())
		w.until("the freeze", func() bool { return a.hero() == nil })
		p.paused = true
		require.NoError(t, w.finish(r))
		w.step(int(max(10*time.Second, o.ResumeWindow)/tick) - 2*rate)
		require.NotNil(t, b.hero(), "the target runs it meanwhile")
		w.step(2 * rate)
		assert.Len(t, b.saved, 1)
		assert.ErrorContains(t, b.conn.Err(), "never arrived")
		assert.Nil(t, b.hero())
	})
}

// presents dials z with a ticket, and returns the kind of the first answer.
func presents(z *zone, ticket wire.Ticket) byte {
	link := fixture.Pipe(z.Server)
	_ = link.Send(transport.Reliable, wire.Hello{Current: true, Ticket: ticket}.Append(nil))
	z.world.step(1)
	packet, _, _ := link.Receive()
	return packet.Payload[0]
}

func TestATicketWorksOnceAndExpires(t *testing.T) {
	withAndWithoutResume(t, func(t *testing.T, o zoneOptions) {
		w, a, b, p := twoZones(t, o, o)
		tp := blocking(b, transfer.Offer, true)
		r := a.send(tp.to())
		w.step(2)
		unused := tp.last.Ticket
		assert.EqualValues(t, wire.OutWelcome, presents(b, unused))
		require.Error(t, w.finish(r))
		assert.EqualValues(t, wire.OutResumed, presents(b, unused))

		tp.blocks = nil
		require.NoError(t, w.finish(a.send(tp.to())))
		assert.EqualValues(t, wire.OutResumed, presents(b, tp.last.Ticket))
		w.step(rate)
		assert.Equal(t, []string{"transfer"}, p.events)
		assert.Zero(t, b.Stats().Interruptions)
	})
}

func TestAClientCannotStartATransferOrActWhileFrozen(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	link := p.roads[a].ends[0]
	require.NoError(t, link.Send(transport.Reliable, wire.AppendFollow(nil, 1, 0)))
	assertStays(t, a, p, a.hero())

	p.roads[b].blocked = true
	r := a.send(b.to())
	w.step(5)
	require.NoError(t, link.Send(transport.Reliable, wire.AppendFollow(nil, 1, 0)))
	require.NoError(t, netclient.Request(p.Client, ask{1}, func(news, error) {}))
	assert.ErrorContains(t, w.finish(r), "has not dialled")
	assert.Empty(t, w.asked)
}

func TestBadBytesSayWhy(t *testing.T) {
	w, a, b, _ := twoZones(t, zoneOptions{}, zoneOptions{})
	tp := &tap{target: b}
	require.NoError(t, w.finish(a.send(tp.to())))
	good := tp.messages[0]
	changed := func(at int) []byte { return append(append(good[:at:at], good[at]+1), good[at+1:]...) }
	for want, message := range map[string][]byte{
		"not a message": []byte("hello"), "version 2": changed(4), "damaged": changed(50), "cut off": good[:len(good)-1], "an answer": tp.last.Bytes(),
	} {
		assert.ErrorContains(t, b.ReceiveTransfer(message, func([]byte) { assert.Fail(t, "an answer to bad bytes") }), want)
	}
	a.Close()
	assert.ErrorIs(t, w.finish(b.send(a.to())), netserver.ErrClosed)
}
