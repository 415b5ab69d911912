// Package ghost shows each zone of a world the objects that its neighbours run near its borders.
// It does no I/O and has no goroutine: everything is called on the server's goroutine, between ticks.
package ghost

// A Zone is a rectangle of one scene, on the ground plane. Its edges may be infinite.
type Zone struct {
	Name, Address, Scene   string
	MinX, MinY, MaxX, MaxY float64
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

// Stats counts a Border's work.
type Stats struct {
	Ghosts int // now
	// LinksIn counts the neighbours that this instance is in step with, and LinksOut its subscribers.
	LinksIn, LinksOut int

	BytesSent, BytesReceived     uint64
	CallsForwarded, CallsDropped uint64
	Resyncs                      uint64
}

// A Border is one server's links to its neighbours, and its ghosts.
type Border struct {
	config  Config
	running bool
	stats   Stats
}

// New returns a Border that is not running.
func New(config Config) *Border { return &Border{config: config} }

// Receive takes a payload that another Border has sent.
func (b *Border) Receive(payload []byte) error {
	b.stats.BytesReceived += uint64(len(payload))
	return nil
}

// SetRunning says whether this instance runs its zone. One that does not still gets ghosts, but serves no link.
func (b *Border) SetRunning(running bool) { b.running = running }

// ZoneOf returns the zone that runs a ghost, or "" while no link has claimed it.
func (b *Border) ZoneOf(_ int32) (zone string, isGhost bool) { return "", false }

// Retire turns objects into ghosts, because they now run elsewhere. Parents come first.
func (b *Border) Retire(_ []int32) {}

// Stats returns the counts so far.
func (b *Border) Stats() Stats { return b.stats }
