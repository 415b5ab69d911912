package netserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/setting"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Config holds a server's settings. Its zero value works.
type Config struct {
	// Interest decides who sees what. By default everybody sees everything.
	Interest interest.Manager
	// TickRate is the number of ticks in a second, up to 1,000. The default is 30.
	TickRate int
	// Plane is the ground plane. The default is identity.XZ.
	Plane identity.Plane
	// Quantum is how far, on each axis, a client's position may be from the server's.
	// The default is 0.01.
	Quantum float64
	// Rates sends the transforms of far objects less often. List the bands from near to far:
	// {{Beyond: 20, Every: 4}, {Beyond: 40, Every: 8}}. By default all go in every tick.
	Rates []Band
	// FixedRates keeps a connection's rates when its link falls behind. By default its
	// transforms are sent less often until it keeps up.
	FixedRates bool
	// Budget is each connection's payload bytes a second, until [Conn.SetBudget]. By default
	// there is no bound.
	Budget int
	// SpawnsPerTick bounds the spawns that a tick sends to all clients together. The rest
	// follow in later ticks, nearest first. With a bound, at most 128 clients a tick become
	// ready by their own word, and the others wait their turn. By default there is none.
	SpawnsPerTick int
	// IDs is the range that the server takes its netIds from. Give each server, at each start, one
	// that no other has had, and objects can keep their netIds and references from one server to
	// the next: see snapshot.ReserveIDs. By default a server counts from 1.
	IDs IDRange
	// Version is the game's own. If it is set, a client with another one is refused.
	Version string
	// Authenticate, if set, admits or refuses each client before it can send or receive
	// anything. It runs on a goroutine of its own, so it may wait on a database but must not
	// touch the world. Its result becomes [Conn.Session]. An error refuses the client, who
	// learns no more than that unless the error comes from [Refuse]. A client that it accepts
	// may still leave or find the server full, so take what must be given back in OnConnect.
	Authenticate func(ctx context.Context, login Login) (session any, err error)
	// ResumeWindow is how long a connection whose link has failed is kept, for its client to
	// dial again and carry on: see [Server.OnInterrupt]. By default it ends at once.
	ResumeWindow time.Duration
	// ExportSession and ImportSession carry [Conn.Session] from the source of a transfer to its
	// target, where Authenticate does not run. An error from either leaves the player where it is,
	// as does a session without them. They run on their servers' goroutines. The transfer may
	// still fail after both, so take what must be given back in OnConnect.
	ExportSession func(c *Conn) ([]byte, error)
	ImportSession func(exported []byte) (session any, err error)
	// FollowPlayerScene calls [Server.ChangeScene] at the end of a tick for each connection
	// whose player is in another scene than its client. Leave it off if scenes are mere labels.
	FollowPlayerScene bool
	// Workers is how many goroutines share the library's own work at the end of a tick.
	// The bytes sent do not depend on it. With more than one, a synced value's own marshalling
	// methods must be safe for concurrent use. The default is 1.
	Workers int
	// Logger gets handlers' errors and peers' faults. The default is slog.Default().
	Logger *slog.Logger
	// Limits bound what peers can cost.
	Limits Limits
}

// A Login is what a client presents.
type Login struct {
	Credentials []byte
	Route       string // see [Route]
	Addr        net.Addr

	client *handshake.Client
}

// Ask sends the client a challenge and waits for its answer, for a login of several rounds.
// Each may take 32 KiB, a login may ask 16 times, and Limits.LoginTimeout bounds them all.
// It fails if the client leaves or cannot answer challenges: return that error from Authenticate.
func (l Login) Ask(challenge []byte) (answer []byte, err error) {
	if l.client == nil {
		return nil, errors.New("kagami: Ask needs the Login that a server passed to Authenticate")
	}
	return l.client.Ask(challenge)
}

// Limits bound what peers can cost. A zero field takes its default.
type Limits struct {
	// Connections is how many clients may be admitted at once. The default is 16,384.
	Connections int
	// ConnectionsPerAddress is how many of them may come from one IPv4 address or IPv6 /64, and
	// how many more may be waiting. By default there is no limit.
	ConnectionsPerAddress int
	// Handshakes is how many more may be waiting to be admitted. When they are full, the address
	// that has the most loses its oldest. The default is 4,096.
	Handshakes int
	// HandshakeTimeout is how long a new connection may take to say hello. The default is 10 s.
	HandshakeTimeout time.Duration
	// Logins is how many calls of Authenticate may run at once, not counting those that wait
	// in [Login.Ask]. The default is 256.
	Logins int
	// LoginTimeout is how long a client may wait for its turn and its result. The default is 20 s.
	LoginTimeout time.Duration
	// ReadyTimeout is how long an admitted client may take to be ready for the first time.
	// By default there is no limit.
	ReadyTimeout time.Duration
	// MessageBytes is the largest input from a client, with a few bytes of addressing.
	// The default is 64 KiB, the least 256 bytes, and the most transport.MaxPayload.
	MessageBytes int
	// MessageDepth is how deeply a client's msgpack may nest. The default is 32, and the most 128.
	MessageDepth int
	// InputRate is how many inputs a client may send in a second, counted by arrival and with
	// five seconds' worth allowed in a burst. One tick handles about a quarter of a second's
	// worth, and leaves the rest for the next. The default is 1,000.
	InputRate int
	// InputByteRate is the same for their bytes. The default is 256 KiB.
	InputByteRate int
	// LateInputs is how long a predicted step waits for its input, before it runs without one.
	// Late steps are made up at twice the speed. The default, and the most, is 1 s.
	LateInputs time.Duration
	// Requests is how many of a client's requests may await their replies. More fail at once.
	// One that has waited a minute no longer counts. The default is 256.
	Requests int
	// SendQueueBytes is how far a client may fall behind, not counting its largest waiting
	// frame, before it is dropped. It also bounds what is kept for a resume. The default is 8 MiB.
	SendQueueBytes int
	// Lag is how far behind in time a client's link may stay, for a second, before it is dropped.
	// It does not apply to a silent link, or to a client of the first release. By default there is no limit.
	Lag time.Duration
	// Rewind is the furthest that [Conn.Rewind] goes back, whatever a client claims. The default is
	// 400 ms, and the most 10 s. It always goes back at least a tick.
	Rewind time.Duration
	// TransferTimeout is how long a transfer from this server may take to commit, and then how
	// long its client may take to arrive. The default is 10 s, and the most a minute.
	TransferTimeout time.Duration
}

// maxWorkers is far above any use, and catches a count that was meant for something else.
const maxWorkers = 1024

// badSetting starts the error for a setting that is out of range.
const badSetting = "kagami: Config."

func (c *Config) settle() error {
	const many, long = 1 << 28, 24 * time.Hour
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Plane > identity.XY {
		return fmt.Errorf("kagami: Config.Plane is %d, and must be identity.XZ or identity.XY", c.Plane)
	}
	l := &c.Limits
	return errors.Join(
		setting.Fill(badSetting+"TickRate", &c.TickRate, 30, 1, wire.MaxTickRate),
		setting.Fill(badSetting+"Quantum", &c.Quantum, 0.01, wire.MinQuantum, wire.MaxQuantum),
		setting.Fill(badSetting+"Workers", &c.Workers, 1, 1, maxWorkers),
		setting.Fill(badSetting+"Budget", &c.Budget, 0, 0, maxBudget),
		setting.Fill(badSetting+"SpawnsPerTick", &c.SpawnsPerTick, 0, 0, many),
		setting.Fill(badSetting+"Limits.Lag", &l.Lag, 0, 0, long),
		setting.Fill(badSetting+"Limits.Rewind", &l.Rewind, 400*time.Millisecond, time.Millisecond, 10*time.Second),
		setting.Fill(badSetting+"Limits.TransferTimeout", &l.TransferTimeout, 10*time.Second, time.Millisecond, wire.MaxTransferTimeout),
		setting.Fill(badSetting+"ResumeWindow", &c.ResumeWindow, 0, 0, wire.MaxResumeWindow),
		setting.Fill(badSetting+"Limits.ConnectionsPerAddress", &l.ConnectionsPerAddress, 0, 0, many),
		setting.Fill(badSetting+"Limits.ReadyTimeout", &l.ReadyTimeout, 0, 0, long),
		setting.Fill(badSetting+"Limits.Connections", &l.Connections, 1<<14, 1, many),
		setting.Fill(badSetting+"Limits.Handshakes", &l.Handshakes, 1<<12, 1, many),
		setting.Fill(badSetting+"Limits.HandshakeTimeout", &l.HandshakeTimeout, 10*time.Second, time.Millisecond, long),
		setting.Fill(badSetting+"Limits.Logins", &l.Logins, 256, 1, many),
		setting.Fill(badSetting+"Limits.LoginTimeout", &l.LoginTimeout, 20*time.Second, time.Millisecond, long),
		setting.Fill(badSetting+"Limits.MessageBytes", &l.MessageBytes, 64<<10, 256, min(wire.MaxInputBytes, transport.MaxPayload)),
		setting.Fill(badSetting+"Limits.MessageDepth", &l.MessageDepth, pack.DefaultDepth, 1, pack.MaxDepth),
		setting.Fill(badSetting+"Limits.InputRate", &l.InputRate, 1000, 1, many),
		setting.Fill(badSetting+"Limits.InputByteRate", &l.InputByteRate, 256<<10, 1, many),
		setting.Fill(badSetting+"Limits.LateInputs", &l.LateInputs, time.Second, time.Millisecond, time.Second),
		setting.Fill(badSetting+"Limits.Requests", &l.Requests, 256, 1, many),
		setting.Fill(badSetting+"Limits.SendQueueBytes", &l.SendQueueBytes, 8<<20, 1, 1<<30),
	)
}
