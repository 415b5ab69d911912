package rooms

import (
	"cmp"
	"errors"
	"log/slog"
	"time"
	"unicode/utf8"

	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/setting"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// Config holds the settings of a lobby and its rooms. Its zero value works.
// Its functions run on the lobby's goroutine, and should be quick.
type Config struct {
	// Lobby is for the server that clients log in to. The session from its Authenticate is also
	// that of the user's connection to a room. Its TickRate defaults to 10.
	Lobby netserver.Config
	// Room is what each room starts from.
	Room Settings
	// Configure, if set, checks and changes a room that creator has asked for, before it exists.
	// settings are those of Room, with the client's lobby.Options applied. An error fails the
	// request, and reaches the client as that of a request's handler does.
	Configure func(creator *netserver.Conn, settings *Settings) error
	// Setup, if set, adds the game to a new room: its callbacks, handlers and first objects.
	// An error or a panic is logged, and fails the request with lobby.ErrInternal.
	Setup func(r *Room) error
	// Admit, if set, says whether a player may have a seat in an existing room. An error fails the
	// request of the whole party, as one from Configure does. JoinOrCreate goes on to the next room.
	Admit func(player *netserver.Conn, room lobby.Info) error
	// UserID names the user of a session, for the limits and for returning to a seat. By default a
	// session that is a string is the name. With no name, each connection is a user of its own.
	UserID func(session any) string
	// Limits bound what clients can cost, besides those of Lobby and of each room's Server.
	Limits Limits
}

// Settings are those of one room.
type Settings struct {
	// Seats is how many players it holds, up to 4,096. The default is 8.
	Seats int
	// MinPlayers is how many it takes to start, once all who are there have readied up.
	// The default is all the Seats.
	MinPlayers int
	// ReadyUpTimeout is how long a player may keep a room from starting by not readying up,
	// before it is kicked with lobby.ErrNotReady. By default there is no limit.
	ReadyUpTimeout time.Duration
	// Private keeps the room out of lists and matchmaking, and gives it a code.
	Private bool
	// Data is the game's own, for lists and filters. A client's options add to it and replace its values.
	Data map[string]string
	// Server is for the room's own server, and has no Authenticate. Its Logger defaults to the
	// lobby's. Rooms run at the same time, so set an Interest that keeps state in Config.Configure.
	Server netserver.Config
}

// Limits bound what clients can cost. A zero field takes its default.
type Limits struct {
	// Rooms is how many may exist at once. The default is 4,096.
	Rooms int
	// SeatsPerUser is how many seats one user may have or reserve at once, and so how many rooms
	// it can keep alive. The default is 4. The least is 2, which a move between rooms needs.
	SeatsPerUser int
	// SeatTimeout is how long a reserved seat waits for its player. The default is 30 s.
	SeatTimeout time.Duration
	// PartySize is how many members a party may have. The default is 16.
	PartySize int
	// DataBytes bounds the keys and values of a room's data together, and of a filter.
	// The default is 1 KiB, and the most 16 KiB.
	DataBytes int
	// RequestRate is how many requests a user may make in a second, with five seconds' worth
	// allowed in a burst. The default is 5.
	RequestRate int
}

const (
	maxSeats    = 4096
	maxDataKeys = 32
	pageRooms   = 50
)

// badSetting starts the error for a setting that is out of range.
const badSetting = "kagami: rooms: "

func (c *Config) settle() error {
	const many = 1 << 20
	c.Lobby.Logger = cmp.Or(c.Lobby.Logger, slog.Default())
	c.Lobby.TickRate = cmp.Or(c.Lobby.TickRate, 10)
	if c.UserID == nil {
		c.UserID = roomlink.DefaultUserID
	}
	l := &c.Limits
	return errors.Join(
		setting.Fill(badSetting+"Room.Seats", &c.Room.Seats, 8, 1, maxSeats),
		setting.Fill(badSetting+"Limits.Rooms", &l.Rooms, 4096, 1, many),
		setting.Fill(badSetting+"Limits.SeatsPerUser", &l.SeatsPerUser, 4, 2, many),
		setting.Fill(badSetting+"Limits.SeatTimeout", &l.SeatTimeout, 30*time.Second, time.Millisecond, 24*time.Hour),
		setting.Fill(badSetting+"Limits.PartySize", &l.PartySize, 16, 1, maxSeats),
		setting.Fill(badSetting+"Limits.DataBytes", &l.DataBytes, 1<<10, 1, 16<<10),
		setting.Fill(badSetting+"Limits.RequestRate", &l.RequestRate, 5, 1, many),
	)
}

func (s *Settings) settle(limits *Limits) error {
	if s.Server.Authenticate != nil {
		return errors.New("kagami: rooms: a room's Server has an Authenticate: clients log in once, so set it in Config.Lobby")
	}
	return cmp.Or(
		setting.Fill(badSetting+"Settings.Seats", &s.Seats, 0, 1, maxSeats),
		setting.Fill(badSetting+"Settings.MinPlayers", &s.MinPlayers, s.Seats, 1, s.Seats),
		setting.Fill(badSetting+"Settings.ReadyUpTimeout", &s.ReadyUpTimeout, 0, 0, 24*time.Hour),
		limits.checkData(s.Data),
	)
}

func (l *Limits) checkData(data map[string]string) error {
	if len(data) > maxDataKeys {
		return roomwire.Failf(lobby.ErrInvalid, "the data has %d keys, past %d", len(data), maxDataKeys)
	}
	size := 0
	for key, value := range data {
		if size += len(key) + len(value); !utf8.ValidString(key) || !utf8.ValidString(value) {
			return roomwire.Failf(lobby.ErrInvalid, "the data of %+.64q is not UTF-8", key)
		}
	}
	if size > l.DataBytes {
		return roomwire.Failf(lobby.ErrInvalid, "the data takes %d bytes, past %d", size, l.DataBytes)
	}
	return nil
}
