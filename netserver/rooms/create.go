package rooms

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// Create makes a room for connections to the lobby, and sends all of them to it, or none. It is
// for a game's own matchmaker, on the lobby's goroutine. The first player counts as the creator.
// In a cluster the room is on this node, unlike that of [Server.Place].
func (s *Server) Create(options lobby.Options, players ...*netserver.Conn) (lobby.Info, error) {
	group, err := s.groupOf(players)
	if err != nil {
		return lobby.Info{}, err
	}
	p, err := s.create(options, group)
	if err != nil {
		return lobby.Info{}, err
	}
	s.sendSeats(p, group, 0)
	return p.Room, nil
}

// Place is [Server.Create] on the least loaded node of a cluster. done gets the outcome on the
// lobby's goroutine, at once or in a later tick.
func (s *Server) Place(options lobby.Options, players []*netserver.Conn, done func(lobby.Info, error)) {
	group, err := s.groupOf(players)
	if err != nil {
		done(lobby.Info{}, err)
		return
	}
	s.place(order{Kind: createRoom, Options: options}, group, func(p placement, err error) {
		if err == nil {
			s.sendSeats(p, group, 0)
		}
		done(p.Room, err)
	})
}

func (s *Server) groupOf(players []*netserver.Conn) ([]*visitor, error) {
	switch {
	case s.isClosed():
		return nil, netserver.ErrClosed
	case len(players) == 0:
		return nil, errors.New("kagami: rooms: a room needs a player, or it would be disposed of at once")
	}
	group, users := make([]*visitor, len(players)), map[user]bool{}
	for i, c := range players {
		switch group[i] = s.visitors[c]; {
		case group[i] == nil || group[i].isGone():
			return nil, fmt.Errorf("%w: player %d is not in the lobby", netserver.ErrDisconnected, i)
		case group[i].fault != nil:
			return nil, group[i].fault
		case users[group[i].user]:
			return nil, fmt.Errorf("kagami: rooms: player %d is the same user as an earlier one", i)
		}
		users[group[i].user] = true
	}
	return group, nil
}

func (s *Server) create(o lobby.Options, group []*visitor) (placement, error) {
	settings, err := s.settingsFor(o, group[0].conn)
	if err != nil {
		return placement{}, err
	}
	if len(group) > settings.Seats {
		return placement{}, roomwire.Failf(lobby.ErrFull, "the room would have %d seats, and %d are needed", settings.Seats, len(group))
	}
	id, code, err := s.directory.plan(settings.Private, group)
	if err != nil {
		return placement{}, err
	}
	r, err := s.newRoom(settings, id, code, group[0].session)
	if err != nil {
		s.directory.forget()
		return placement{}, s.failCreation(err)
	}
	if s.config.Setup != nil && panics.Contain(r.logger, func() { err = s.config.Setup(r) }) != nil {
		err = errors.New("Config.Setup panicked") //nolint:staticcheck // a field's name
	}
	if err == nil {
		if tickets, ok := s.directory.add(r, group); ok {
			s.ticked = append(s.ticked, r)
			return s.placementIn(r, tickets), nil
		}
		err = errors.New("Config.Setup closed the room") //nolint:staticcheck // a field's name
	}
	r.finish()
	return placement{}, s.failCreation(err)
}

func (s *Server) settingsFor(o lobby.Options, creator *netserver.Conn) (Settings, error) {
	if err := s.checkOptions(o); err != nil {
		return Settings{}, err
	}
	settings := s.config.Room
	settings.Seats, settings.Private, settings.Data = cmp.Or(o.Seats, settings.Seats), settings.Private || o.Private, map[string]string{}
	maps.Copy(settings.Data, s.config.Room.Data)
	maps.Copy(settings.Data, o.Data)
	if s.config.Configure != nil {
		if err := s.config.Configure(creator, &settings); err != nil {
			return Settings{}, err
		}
	}
	err := settings.settle(&s.config.Limits)
	if err != nil && !errors.Is(err, lobby.ErrInvalid) {
		err = s.failCreation(err)
	}
	return settings, err
}

// failCreation logs a fault of the game's, which the client is not told.
func (s *Server) failCreation(err error) error {
	s.config.Lobby.Logger.Error("kagami: a room could not be set up", "err", err)
	return roomwire.Failf(lobby.ErrInternal, "the room could not be set up")
}

func (s *Server) newRoom(settings Settings, id, code string, creator any) (*Room, error) {
	config := settings.Server
	config.Logger = cmp.Or(config.Logger, s.config.Lobby.Logger).With("room", id)
	server, err := netserver.New(s.schema, config)
	if err != nil {
		return nil, err
	}
	probe.Of(server).Now = probe.Of(s.Lobby).Now
	r := &Room{
		Server: server, id: id, creator: creator, logger: config.Logger, directory: s.directory,
		minPlayers: settings.MinPlayers, readyUpTimeout: settings.ReadyUpTimeout,
		entry: entry{info: lobby.Info{ID: id, Code: code, Seats: settings.Seats, Data: maps.Clone(settings.Data)}, seats: map[user]*seat{}},
	}
	r.entry.room = r
	r.handlePlayers(s.guesses.tickets)
	return r, nil
}
