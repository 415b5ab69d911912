package faults

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// In the inputs of these fuzzers, an empty payload stands for a change of link.

var errCut = &transport.CloseError{Reason: transport.ErrNetwork}

// newResumingStage has a login that asks one challenge for each byte of the credentials.
func newResumingStage(t testing.TB, pace time.Duration) *stage {
	return newStageWith(t, pace, netserver.Config{ResumeWindow: time.Minute, Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
		for _, challenge := range login.Credentials {
			if answer, err := login.Ask([]byte{challenge}); err != nil || string(answer) == "no" {
				return nil, errors.Join(err, netserver.Refuse(1, "no"))
			}
		}
		return nil, nil
	}})
}

// A relinker is a tap that records a change of link too.
type relinker struct{ *tap }

func (r relinker) Dial() (transport.Conn, error) {
	if r.Conn != nil {
		r.up, r.down = append(r.up, nil), append(r.down, nil)
	}
	return r.tap.Dial()
}

// recordResumes plays a session with a login of two rounds, and absences with every kind of
// catch-up frame. It returns what each side sent.
func recordResumes(t testing.TB) (up, down []byte) {
	s := newResumingStage(t, time.Millisecond)
	p := s.dial(relinker{s.tap}, netclient.Config{Credentials: []byte("ab")})
	p.HandleChallenge(func(challenge []byte, answer func([]byte)) { answer(challenge) })
	s.admit(p)
	box, passing := s.chest, new(rock)
	box.SetTeam(1)
	box.Coins.Append(1, 2, 3)
	box.Seals.Add(7)
	identity.Of(p.conn.Player()).SetTeam(1)
	require.NoError(t, s.AssignClientAuthority(box, p.conn))
	for _, meanwhile := range []func() error{
		func() error {
			box.Open.Set(true)
			box.Coins.Delete(0)
			box.Items.Append(item{Name: "key"})
			box.Prices.Set("gem", item{Name: "gold"})
			box.Seals.Add(8)
			p.avatar().Aim.Set(1)
			return errors.Join(s.Spawn(passing), s.RPC(passing, say("hello")), s.CorrectMove(p.conn.Player()),
				p.Send(say("kept")), netclient.Request(p.Client, ask("yes"), func(say, error) {}))
		},
		func() error {
			return errors.Join(s.RemoveClientAuthority(box), s.RPC(passing, say("bye")), s.Destroy(passing))
		},
		func() error {
			err := s.RPC(box, say("before"))
			s.step()
			return errors.Join(err, s.ChangeScene(p.conn, "cave"), s.Send(p.conn, say("after")))
		},
	} {
		s.play(p)
		require.NoError(t, p.Send(whisper("psst")))
		s.step()
		p.stalled = true
		s.tap.Close(errCut)
		s.step()
		require.NoError(t, meanwhile())
		s.step()
		p.stalled = false
		s.step()
		s.until("the resume", func() bool { return !p.IsInterrupted() && p.LocalPlayer() != nil })
		s.step()
	}
	for range time.Second / tick { // for an acknowledgement, and the count that answers it
		s.step()
	}
	require.EqualValues(t, 3, s.Stats().Resumes)
	return withoutTickets(s.tap.up), joinPayloads(s.tap.down...)
}

// latestTicket stands, in a fuzz input, for the last ticket that the server has given.
var latestTicket = wire.Ticket([]byte("the given ticket"))

// withoutTickets replaces the random tickets of a recording.
func withoutTickets(payloads [][]byte) (input []byte) {
	input = joinPayloads(payloads...)
	for _, payload := range payloads {
		if hello, err := wire.ParseHello(payload); err == nil && hello.Ticket.Valid() {
			input = bytes.ReplaceAll(input, hello.Ticket[:], latestTicket[:])
		}
	}
	return input
}

// prefixes returns an input up to the end of each of its payloads.
func prefixes(input []byte) (inputs [][]byte) {
	payloads := splitPayloads(input)
	for n := range payloads {
		inputs = append(inputs, joinPayloads(payloads[:n+1]...))
	}
	return inputs
}

// FuzzServerSession covers hellos with tickets, answers and counted inputs.
func FuzzServerSession(f *testing.F) {
	up, _ := recordResumes(f)
	for i, input := range prefixes(up) {
		f.Add(input, uint64(i))
	}
	again := joinPayloads(nil, wire.Hello{Current: true, Ticket: latestTicket}.Append(nil))
	f.Add(append(joinPayloads(wire.Hello{Current: true}.Append(nil)), bytes.Repeat(again, 8)...), uint64(0))
	f.Fuzz(func(t *testing.T, input []byte, cuts uint64) { playToServer(t, input, cuts) })
}

// FuzzClientSession covers challenges, the answers to resumes, catch-up frames and counts of input.
func FuzzClientSession(f *testing.F) {
	_, down := recordResumes(f)
	for _, input := range prefixes(down) {
		f.Add(input)
	}
	f.Add(append(down, joinPayloads(nil, wire.Resumed{}.Append(nil), nil)...))
	f.Fuzz(func(t *testing.T, input []byte) { _, _ = playToClient(t, input) })
}

// playToServer sends a server anything at all, over one link after another, and returns its
// counts. Bit i of cuts says whether the server sees link i fail.
func playToServer(t *testing.T, input []byte, cuts uint64) (stats netserver.Stats) {
	synctest.Test(t, func(t *testing.T) {
		s := newResumingStage(t, tick)
		away := map[*netserver.Conn]bool{}
		s.OnInterrupt(func(c *netserver.Conn, _ error) { require.False(t, away[c]); away[c] = true })
		s.OnResume(func(c *netserver.Conn) { require.True(t, away[c]); delete(away, c) })
		s.OnDisconnect(func(c *netserver.Conn, _ error) { delete(away, c) })

		var ticket wire.Ticket
		var withTicket uint64
		links := []transport.Conn{fixture.Pipe(s.Server)}
		payloads := splitPayloads(input)
		for i, payload := range payloads {
			link := links[len(links)-1]
			if len(payload) == 0 {
				if cuts>>(len(links)-1)&1 != 0 {
					link.Close(errCut)
				}
				links = append(links, fixture.Pipe(s.Server))
			} else {
				withTicket += uint64(bytes.Count(payload, latestTicket[:]))
				_ = link.Send(transport.Reliable, bytes.ReplaceAll(payload, latestTicket[:], ticket[:]))
			}
			for range 4 { // enough for a round of the login, and to keep ahead of the recording's ticks
				s.step()
			}
			for packet, ok, _ := link.Receive(); ok; packet, ok, _ = link.Receive() {
				if welcome, err := wire.ParseWelcome(packet.Payload); err == nil {
					ticket = welcome.Ticket
				} else if resumed, err := wire.ParseResumed(packet.Payload); err == nil && resumed.Ticket.Valid() {
					ticket = resumed.Ticket
					require.Less(t, resumed.Received, uint64(i))
				}
			}
			require.Len(t, away, s.Stats().Interrupted)
		}
		s.play(s.witness)
		stats = s.Stats()
		require.Zero(t, stats.Panics, &s.log)
		require.LessOrEqual(t, stats.Resumes, withTicket, "a resume needs a ticket")

		for _, link := range links {
			link.Close(errCut)
		}
		s.step()
		time.Sleep(time.Minute)
		s.stepFor(time.Second / 2)
		require.Equal(t, 1, s.Stats().Connections, "only the witness outlasts the window")
		require.Empty(t, away)
	})
	return stats
}

// playToClient sends a client anything at all, over one link after another. It may end the
// connection, but has to keep its word to the game's callbacks.
func playToClient(t *testing.T, input []byte) (resumes int, err error) {
	synctest.Test(t, func(t *testing.T) {
		a := newAudit(t, netclient.Config{})
		a.HandleChallenge(func(challenge []byte, answer func([]byte)) { answer(challenge) })
		a.OnInterrupt(func(error) { require.True(t, a.open[span{what: "connection"}]); a.turn("interruption", nil, true) })
		a.OnResume(func() { a.turn("interruption", nil, false); resumes++ })
		a.OnDisconnect(func(error) { delete(a.open, span{what: "interruption"}) })
		var server transport.Conn
		require.NoError(t, a.Connect(fixture.DialFunc(func() (client transport.Conn) {
			server, client = memory.Pipe()
			return client
		})))
		for _, payload := range splitPayloads(input) {
			if len(payload) == 0 {
				server.Close(errCut)
				_ = a.Tick()
				time.Sleep(2 * time.Second) // the longest pause between attempts
			} else {
				_ = server.Send(transport.Reliable, payload)
			}
			if err = a.Tick(); err != nil {
				require.ErrorAs(t, err, new(*transport.CloseError))
				break
			}
			require.Equal(t, a.IsInterrupted(), a.open[span{what: "interruption"}])
			a.frame()
			_ = a.Send(say("so that the server's counts may be true"))
		}
		a.Close()
		require.Empty(t, a.open)
		require.Zero(t, a.requests)
	})
	return resumes, err
}

func TestTheSeedsOfTheSessionFuzzersGetAllTheWay(t *testing.T) {
	var up, down []byte
	synctest.Test(t, func(t *testing.T) { up, down = recordResumes(t) })
	stats := playToServer(t, up, 0b101)
	require.EqualValues(t, 3, stats.Resumes)
	resumes, err := playToClient(t, down)
	require.NoError(t, err)
	require.Equal(t, 3, resumes)
	catchUps := slices.DeleteFunc(splitPayloads(down), func(p []byte) bool { return len(p) == 0 || p[0] != wire.OutCatchUp })
	require.Len(t, catchUps, 4)
}
