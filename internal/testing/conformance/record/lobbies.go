package record

import (
	"strings"
	"time"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
)

func withRooms(c *script.Config) { c.Rooms = true }

var lobbies = []scenario{
	{"rooms", "The client lists, creates, joins and leaves rooms, and a match starts.", withRooms, playRooms},
	{"rooms-party", "The client follows a party's leader into a room, and then leads a party itself.", withRooms, playParty},
	{"rooms-seats", "Seats come unasked, at other addresses, and for rooms that have gone.", withRooms, playSeats},
}

// serveRooms starts a lobby, and returns it with a client of it that is not recorded.
func (s *session) serveRooms() (*rooms.Server, *roomclient.Client) {
	server, err := rooms.New(game.Schema, rooms.Config{
		Lobby:  netserver.Config{Logger: quiet, TickRate: tickRate},
		Room:   rooms.Settings{Seats: 2, Server: netserver.Config{TickRate: tickRate, ResumeWindow: 5 * time.Second}},
		Limits: rooms.Limits{RequestRate: 100},
		Setup: func(r *rooms.Room) error {
			game.Serve(r.Server)
			r.OnJoin(func(c *netserver.Conn) error { return r.AddPlayerForConnection(c, new(game.Avatar)) })
			return nil
		},
	})
	s.must(err)
	probe.Of(server.Lobby).Now = s.clock
	s.closers = append(s.closers, server.Close)
	s.route = func(name string, hello wire.Hello) *netserver.Server {
		id, isRoom := strings.CutPrefix(hello.Route, roomwire.RoutePrefix)
		switch {
		case name != "lobby" || isRoom && server.Room(id) == nil:
			return nil
		case isRoom:
			return server.Room(id).Server
		}
		return server.Lobby
	}
	other, err := roomclient.New(game.Schema, netclient.Config{})
	s.must(err)
	s.must(other.Connect(bystander{session: s, accept: func(hello wire.Hello, far transport.Conn) { s.route("lobby", hello).AcceptConn(far) }}))
	s.every(time.Second/tickRate, func() {
		s.must(server.Tick(nil), other.Tick())
		probe.Of(server.Lobby).Handshakes.AwaitLogins()
		for _, r := range server.Rooms() {
			probe.Of(r.Server).Handshakes.AwaitLogins()
		}
	})
	return server, other
}

func options(seats int, private bool, data map[string]string) any {
	return map[string]any{"seats": seats, "private": private, "data": data}
}

func filter(open, mine bool, data map[string]string) any {
	return map[string]any{"open": open, "mine": mine, "data": data}
}

// key returns a text in the object of an event.
func key(event script.Item, name string) string {
	text, _ := script.Arg[map[string]any](event, 1)[name].(string)
	return text
}

func playRooms(s *session) {
	server, other := s.serveRooms()
	none, duel := map[string]string{}, map[string]string{"mode": "duel", "map": "鏡"}
	s.do("connect", []string{"down", "lobby"})
	s.do("list", filter(false, false, none)) // it waits for the login
	s.await("page", []any{})
	s.do("setReady", true)
	s.await("failed")
	s.do("join", "no such room")
	s.await("notEntered", lobby.ErrNotFound)
	s.do("list", filter(false, false, map[string]string{"long": strings.Repeat("a", 2000)}))
	s.await("refused", lobby.ErrInvalid)

	s.do("create", options(1, true, none))
	s.await("enter")
	s.await("player")
	s.do("list", filter(false, true, none))
	s.await("page")
	other.JoinOrCreate(lobby.Options{Data: duel})
	s.run(0.4)
	s.do("list", filter(true, false, duel))
	s.await("page")
	s.do("joinOrCreate", options(0, false, duel)) // it leaves the first room
	s.await("disconnect", transport.ErrClosed)
	room := server.Room(key(s.await("enter"), "id"))
	s.must(other.SetReady(true), room.SetData(map[string]string{"round": "1"}))
	s.do("setReady", true)
	s.await("start")
	s.do("send", "shout", "in the room")
	s.await("message", "shout", "in the room")
	s.dials[len(s.dials)-1].broken = true
	s.await("resume")
	s.do("leave")
	s.await("disconnect", transport.ErrClosed)
	s.run(0.2)
	s.do("join", room.Info().ID)
	s.await("notEntered", lobby.ErrLocked)

	s.do("create", options(0, false, none))
	s.do("leave") // before the seat has come
	s.await("notEntered", 0)
	other.Create(lobby.Options{Private: true})
	s.run(0.5)
	s.do("joinByCode", strings.ToLower(other.Info().Code))
	server.Room(key(s.await("enter"), "id")).Close()
	s.await("disconnect", transport.ErrShutdown)
	s.do("list", filter(false, false, none))
	s.do("close")
	s.await("refused", 0)
	s.frame()
}

func playParty(s *session) {
	_, leader := s.serveRooms()
	s.do("connect", []string{"lobby"})
	leader.CreateParty(func(_ lobby.Party, err error) { s.must(err) })
	s.do("joinParty", "wrong")
	s.await("refused", lobby.ErrNotFound)
	s.run(0.2)
	s.do("joinParty", leader.Party().Code)
	s.await("joined")
	leader.Create(lobby.Options{})
	s.await("enter")
	s.do("leaveParty")
	s.await("party", map[string]any{"code": "", "members": 0, "leader": false})
	s.do("createParty")
	leader.JoinParty(key(s.await("joined"), "code"), func(_ lobby.Party, err error) { s.must(err) })
	s.run(0.4)
	s.do("create", options(0, false, map[string]string{}))
	s.await("enter")
	s.run(0.4)
	s.do("close")
	s.await("disconnect")
}

// playSeats is a lobby played by hand, since only a cluster's gives addresses.
func playSeats(s *session) {
	const seat, status = 0, 1
	open := welcome(func(w *wire.Welcome) {
		w.Messages = []string{"kagami.rooms.seat", "kagami.rooms.status", "kagami.rooms.cancel"}
	})
	tell := func(link int, message uint64, value any) {
		body, err := pack.Append(nil, value)
		s.must(err)
		s.feedLink(link, frameOf(section(wire.SectionCalls, wire.Call{Message: message, Body: body}.Append(nil))))
	}
	offer := func(room, address string) {
		tell(0, seat, roomwire.Seat{Room: room, Ticket: "for " + room, Address: address})
	}
	s.do("connect", []string{byHand})
	s.feed(open)
	offer("refused", "nowhere")
	s.await("notEntered", 0)
	offer("gone", "")
	s.end(1, transport.ErrRefused)
	s.await("notEntered", lobby.ErrNoSeat)
	offer("first", "")
	offer("second", "tls-"+byHand)
	s.await("notEntered", 0)
	s.feed(open)
	tell(3, status, roomwire.Status{ID: "second", Seats: 2, Players: 2, Started: true})
	s.await("enter")
	s.await("start")
	offer("second", "") // it has that seat
	s.await("send", 0)
	s.end(0, transport.ErrShutdown) // the room outlasts the lobby
	s.step(script.Item{"list", filter(false, false, map[string]string{})}, script.Item{"tick"})
	s.await("refused", 0)
	s.never("disconnect")
}
