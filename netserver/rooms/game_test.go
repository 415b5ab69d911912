package rooms_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
	"github.com/kagami/kagami/transport"
)

type Pawn struct {
	identity.Identity
	Name identity.Var[string]
}

type Say struct{ Text string }

func newSchema(t testing.TB) *message.Schema {
	schema := message.NewSchema()
	fixture.Must(t, identity.Register[Pawn](schema, "pawn"), message.Register[Say](schema, "say"))
	return schema
}

// A world logs users in by name, and gives each a Pawn in its room.
type world struct {
	*roomstest.World
	t        *testing.T
	log      *fixture.Log
	disposed []string // ids
}

func newWorld(t *testing.T, config rooms.Config) *world {
	w := &world{t: t, log: new(fixture.Log)}
	config.Lobby.Logger = w.log.Logger()
	if config.Lobby.Authenticate == nil {
		config.Lobby.Authenticate = byName
	}
	setup := config.Setup
	config.Setup = func(r *rooms.Room) error {
		givePawns(r)
		r.OnDispose(func() { w.disposed = append(w.disposed, r.Info().ID) })
		if setup != nil {
			return setup(r)
		}
		return nil
	}
	w.World = roomstest.New(t, newSchema(t), config)
	return w
}

func byName(_ context.Context, login netserver.Login) (any, error) {
	if string(login.Credentials) == "stranger" {
		return nil, netserver.Refuse(401, "who?")
	}
	return string(login.Credentials), nil
}

func givePawns(r *rooms.Room) {
	pawns := map[any]*Pawn{}
	r.OnJoin(func(c *netserver.Conn) error {
		if pawns[c.Session()] == nil || c.Session() == "" {
			pawns[c.Session()] = &Pawn{}
			pawns[c.Session()].Name.Set(c.Session().(string))
		}
		return r.TakeOverPlayer(c, pawns[c.Session()])
	})
	r.OnDisconnect(func(c *netserver.Conn, _ error) {
		if c.Player() != nil {
			delete(pawns, c.Session())
		}
	})
}

func seats(n int) rooms.Config { return rooms.Config{Room: rooms.Settings{Seats: n}} }

func mode(name string) map[string]string { return map[string]string{"mode": name} }

func (w *world) login(name string) *roomstest.Client {
	c := w.Connect(netclient.Config{Credentials: []byte(name)})
	w.Step(3)
	require.True(w.t, c.Lobby.IsConnected())
	return c
}

func (w *world) entered(c *roomstest.Client) *rooms.Room {
	w.t.Helper()
	r, err := c.Await()
	require.NoError(w.t, err)
	return r
}

func (w *world) refused(c *roomstest.Client, reason error) {
	w.t.Helper()
	_, err := c.Await()
	require.ErrorIs(w.t, err, reason)
}

func (w *world) create(name string, o lobby.Options) (*roomstest.Client, *rooms.Room) {
	w.t.Helper()
	c := w.login(name)
	c.Create(o)
	return c, w.entered(c)
}

func (w *world) join(name string, r *rooms.Room) *roomstest.Client {
	w.t.Helper()
	c := w.login(name)
	c.Join(r.Info().ID)
	require.Same(w.t, r, w.entered(c))
	return c
}

// reserve asks for a seat, and stalls before it can hear the answer.
func (w *world) reserve(name string, r *rooms.Room) *roomstest.Client {
	c := w.login(name)
	c.Join(r.Info().ID)
	c.Paused = true
	w.Step(1)
	return c
}

// outcome steps until a request has had its outcome.
func outcome[R any](w *world, ask func(done func(R, error))) (result R, failure error) {
	w.t.Helper()
	calls := 0
	ask(func(r R, err error) { result, failure, calls = r, err, calls+1 })
	w.Step(1)
	require.Equal(w.t, 1, calls)
	return result, failure
}

func (w *world) page(c *roomstest.Client, filter lobby.Filter) lobby.Page {
	w.t.Helper()
	page, err := outcome(w, func(done func(lobby.Page, error)) { c.List(filter, done) })
	require.NoError(w.t, err)
	return page
}

func (w *world) list(c *roomstest.Client, filter lobby.Filter) (found []*rooms.Room) {
	w.t.Helper()
	for _, info := range w.page(c, filter).Rooms {
		found = append(found, w.Room(info.ID))
	}
	return found
}

func (w *world) joinParty(c *roomstest.Client, code string) error {
	_, err := outcome(w, func(done func(lobby.Party, error)) { c.JoinParty(code, done) })
	return err
}

func (w *world) party(names ...string) (members []*roomstest.Client) {
	members = append(members, w.login(names[0]))
	party, err := outcome(w, members[0].CreateParty)
	require.NoError(w.t, err)
	for i, name := range names[1:] {
		members = append(members, w.login(name))
		require.NoError(w.t, w.joinParty(members[i+1], party.Code))
	}
	return members
}

func pawnsOf(c *roomstest.Client) (names []string) {
	for p := range netclient.Objects[*Pawn](c.Room) {
		names = append(names, p.Name.Get())
	}
	slices.Sort(names)
	return names
}

// ids makes rooms comparable, and their differences readable.
func ids(list ...*rooms.Room) (ids []string) {
	for _, r := range list {
		ids = append(ids, r.Info().ID)
	}
	return ids
}

func requireKicked(t *testing.T, c *roomstest.Client, reason lobby.Reason) {
	t.Helper()
	closed, ok := errors.AsType[*transport.CloseError](c.Room.Tick())
	require.True(t, ok)
	require.Equal(t, transport.ErrKicked, closed.Reason)
	require.Equal(t, reason, lobby.Reason(closed.Code))
}
