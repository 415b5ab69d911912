package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/setting"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/snapshot"
)

// Config holds a node's settings. NATS, Address, and Zones or Rooms are required. Give every node the
// same, but for NATS, Address and MaxZones.
type Config struct {
	// NATS is a connection to a server with JetStream, which stays the caller's to close. Make it with
	// nats.MaxReconnects(-1), so that it outlasts any outage. Whoever can use its subjects and buckets
	// controls the world.
	NATS *nats.Conn
	// Address is how clients reach this node. It goes to their HandleTransfer.
	Address string
	// Zones divide the world, and must not overlap: see [Grid].
	Zones []Area
	// Setup, if set, adds the game to a zone each time that this node starts one: its callbacks and
	// handlers. It must not spawn: see [Zone.OnCreate]. For an error, see [Node.Run].
	Setup func(z *Zone) error
	// Rooms, if set, gives each node a lobby. Every lobby lists the rooms of all nodes, and a new room
	// goes to the node with the fewest players. Where its Lobby has no Authenticate, ExportSession,
	// ImportSession, Version or Logger, it takes those of Server; and likewise UserID.
	Rooms *rooms.Config
	// UpdateLobby, if set, is the game's part of each of the lobby's ticks: see [Node.Rooms].
	UpdateLobby func(dt time.Duration)

	// Server is for each zone's server, but for its IDs. Its Authenticate runs once, on the node that a
	// client dials. A session that is no string needs ExportSession and ImportSession.
	Server netserver.Config
	// Configure, if set, changes a copy of Server for one zone. Zones run at the same time, so make an
	// Interest that keeps state here.
	Configure func(area Area, server *netserver.Config)
	// UserID names the user of a session. By default a session that is a string is the name.
	// With no name the client is a guest, whose player is not stored. Any goroutine may call it.
	UserID func(session any) string
	// StartZone names the zone where a guest or a new user joins. By default it is the first.
	// Any goroutine may call it.
	StartZone func(session any) string
	// Saves has the Skip, Migrate and Types of all that a zone saves and loads. Migrate also runs
	// for what another zone hands over, and for copies that are only tried.
	Saves snapshot.Config

	// Margin is how far past a border an object goes before it is handed over. The default is 2.
	Margin float64
	// GhostRange is how far a zone sees into its neighbours. Make it the furthest that a client
	// can see, plus Margin. By default there are no ghosts.
	GhostRange float64
	// Checkpoint is the longest time between two saves of a zone. The default is 5 s.
	Checkpoint time.Duration
	// Lease is how long a silent node keeps its zones. The default is 10 s. With Replicas it is 15 s,
	// to outlast the election of a NATS leader, which takes 4 to 9 s.
	Lease time.Duration
	// MaxZones is how many zones this node may run. By default there is no limit.
	MaxZones int
	// Name tells this world from others on the same NATS: up to 64 letters, digits, - and _.
	// The default is "kagami".
	Name string
	// Replicas is how many NATS servers keep the world, if this node is the first ever. The default is 1.
	Replicas int
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// badSetting starts the error for a setting that is out of range.
const badSetting = "kagami: cluster: Config."

func (c *Config) settle() error {
	const far = 1e9
	server := &c.Server
	c.Name, server.Logger = cmp.Or(c.Name, "kagami"), cmp.Or(server.Logger, slog.Default())
	switch {
	case c.NATS == nil:
		return errors.New("kagami: cluster: Config.NATS is nil: connect with nats.Connect, to your own server or to one from embedded.Start")
	case c.Address == "" || len(c.Address) > wire.MaxPlaceBytes:
		return fmt.Errorf("kagami: cluster: Config.Address must say how clients reach this node, in up to %d bytes", wire.MaxPlaceBytes)
	case len(c.Zones) == 0 && c.Rooms == nil:
		return errors.New("kagami: cluster: Config.Zones is empty, and there are no Config.Rooms")
	case !validName.MatchString(c.Name):
		return fmt.Errorf("kagami: cluster: Config.Name is %q, and may have only up to 64 letters, digits, - and _", c.Name)
	case server.IDs != netserver.IDRange{}:
		return errors.New("kagami: cluster: Config.Server.IDs is set, but the cluster gives each zone its netIds")
	case (server.ExportSession == nil) != (server.ImportSession == nil):
		return errors.New("kagami: cluster: Config.Server needs both ExportSession and ImportSession, or neither")
	case server.ExportSession == nil:
		server.ExportSession, server.ImportSession = exportString, importString
	}
	if c.UserID == nil {
		c.UserID = roomlink.DefaultUserID
	}
	if c.StartZone == nil && len(c.Zones) > 0 {
		first := c.Zones[0].Name
		c.StartZone = func(any) string { return first }
	}
	lease := 10 * time.Second
	if c.Replicas > 1 {
		lease = 15 * time.Second
	}
	return errors.Join(
		setting.Fill(badSetting+"Margin", &c.Margin, 2, 0, far),
		setting.Fill(badSetting+"GhostRange", &c.GhostRange, 0, 0, far),
		setting.Fill(badSetting+"Checkpoint", &c.Checkpoint, 5*time.Second, time.Millisecond, 24*time.Hour),
		setting.Fill(badSetting+"Lease", &c.Lease, lease, 500*time.Millisecond, time.Hour),
		setting.Fill(badSetting+"MaxZones", &c.MaxZones, maxZones, 1, maxZones),
		setting.Fill(badSetting+"Replicas", &c.Replicas, 1, 1, 5),
	)
}

// exportString gives a string a first byte, since no bytes stand for no session.
func exportString(c *netserver.Conn) ([]byte, error) {
	switch session := c.Session().(type) {
	case nil:
		return nil, nil
	case string:
		return append([]byte{1}, session...), nil
	}
	return nil, fmt.Errorf("kagami: cluster: the session is a %T: set ExportSession and ImportSession in Config.Server", c.Session())
}

func importString(exported []byte) (session any, _ error) {
	if len(exported) > 0 {
		session = string(exported[1:])
	}
	return session, nil
}
