package ghost

import (
	"math"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
)

// A Zone is a rectangle of one scene, on the ground plane. Its edges may be infinite.
type Zone struct {
	Name, Address, Scene   string
	MinX, MinY, MaxX, MaxY float64
}

func (z *Zone) area(reach float64) replication.Area {
	return replication.Area{Scene: z.Scene, MinX: z.MinX, MinY: z.MinY, MaxX: z.MaxX, MaxY: z.MaxY, Range: reach}
}

func (z *Zone) contains(scene string, x, y float64) bool {
	return z.Scene == scene && z.MinX <= x && x < z.MaxX && z.MinY <= y && y < z.MaxY
}

// Config describes one instance of one zone.
type Config struct {
	Zones []Zone // all of the world's
	Self  int    // this one
	// Address is that of this instance, for what is sent back to it.
	Address string
	// Range is how far from its rectangle a zone gets ghosts. With 0 there are no links.
	Range float64
	// Margin is how far outside its rectangle a zone goes on running an object.
	Margin float64
	// Send never waits, and keeps the payload. Payloads arrive in order, but any may be lost.
	Send func(address string, payload []byte)
}

// isNeighbour reports whether either of this zone and another may run an object in the other's range.
func (c *Config) isNeighbour(other int) bool {
	a, b := &c.Zones[c.Self], &c.Zones[other]
	x, y := max(a.MinX-b.MaxX-c.Margin, b.MinX-a.MaxX-c.Margin, 0), max(a.MinY-b.MaxY-c.Margin, b.MinY-a.MaxY-c.Margin, 0)
	return other != c.Self && c.Range > 0 && a.Scene == b.Scene && math.Hypot(x, y) <= c.Range
}

// A Server is the parts of one that a Border works with.
type Server struct {
	Host       Host
	Catalog    *registry.Catalog
	Objects    *objects.Table
	Replicator *replication.Replicator
	Welcome    *wire.Welcome // its schema, tick rate, plane and quantum
}

// A Host is the server around a Border.
type Host interface {
	// Insert spawns a ghost, and Remove despawns one. Neither runs a callback.
	Insert(o identity.Object, id uint64, born bool) (int32, error)
	Remove(h int32, departure byte)
	// Retire turns objects into ghosts, calls Await for each, and then runs the despawn callbacks.
	Retire(handles []int32)
	// Deliver takes a call that is not a ServerCall to an object that the server runs. It reports
	// whether the call passed its checks.
	Deliver(h int32, call *Call) bool
	// RunHandler runs the game's code, and deals with its error or panic.
	RunHandler(m *registry.Message, handler func() error)
}

// The times count in ticks of this server.
const (
	// keepAlive is how often a zone repeats its subscriptions, and so how soon it finds a new instance.
	keepAlive = 200 * time.Millisecond
	// A source that has sent nothing for stallTime gets no calls, and another may take its ghosts.
	stallTime = 300 * time.Millisecond
	// After silenceTime, a source's ghosts go, and so does a feed that nobody has asked for.
	silenceTime = 5 * time.Second
	// claimTime is how long a ghost waits for its next zone.
	claimTime = 3 * time.Second
	// callTime is how long a call waits in one zone.
	callTime = 5 * time.Second
	// retryTime is the pause before a stream that could not be read is started again.
	retryTime = time.Second
)

// The limits.
const (
	maxInstances = 4       // of one zone that are subscribed; a fifth replaces the quietest
	maxGhosts    = 1 << 20 // from one source
	maxCalls     = 1 << 16 // that wait
	maxCallBytes = 32 << 20
	maxHops      = 32 // of a call, from zone to zone
	// maxLead is how many ticks a ghost is moved on beyond its source's latest frame.
	maxLead = 3
)

// Stats counts a Border's work.
type Stats struct {
	Ghosts int // now
	// LinksIn counts the neighbours that this instance is in step with, and LinksOut its subscribers.
	LinksIn, LinksOut int

	BytesSent, BytesReceived     uint64
	CallsForwarded, CallsDropped uint64
	Resyncs                      uint64
}
