package ghost

import (
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/registry"
)

// A Border is one server's links to its neighbours, and its ghosts.
type Border struct {
	server  Server
	config  Config
	running bool
	stats   Stats

	sources []*source // one for each neighbour
	byName  map[string]*source
	feeds   []*feed

	ghosts map[uint64]*ghost
	active []*ghost // those that need a visit in each tick
	ending []*ghost // those that go in this tick
	gone   goneIDs
	// detached is moveGhosts' list of those that lack the parent that their source names.
	detached []*ghost

	calls    callQueue
	handlers []registry.Dispatch[Handler] // by message
}

// New returns a Border that is not running.
func New(server Server, config Config) *Border {
	b := &Border{
		server: server, config: config, byName: map[string]*source{}, ghosts: map[uint64]*ghost{},
		calls: newCallQueue(), handlers: make([]registry.Dispatch[Handler], len(server.Catalog.Messages)),
	}
	for i := range config.Zones {
		if config.isNeighbour(i) {
			src := &source{zone: &config.Zones[i], session: 1, unfollowed: map[uint64]uint64{}}
			b.sources, b.byName[src.zone.Name] = append(b.sources, src), src
		}
	}
	server.Replicator.StartLinks()
	return b
}

// Zones returns all of the world's zones, which must not be changed, and the index of this one.
func (b *Border) Zones() (all []Zone, self int) { return b.config.Zones, b.config.Self }

func (b *Border) self() *Zone { return &b.config.Zones[b.config.Self] }

func (b *Border) now() uint64 { return b.server.Replicator.Tick() }

// ticks returns how many ticks make up d: at least two, so that one late frame is never a time-out.
func (b *Border) ticks(d time.Duration) uint64 {
	return max(uint64(d*time.Duration(b.server.Welcome.TickRate)/time.Second), 2)
}

// passed reports whether d has passed since a tick.
func (b *Border) passed(d time.Duration, since uint64) bool { return b.now() >= since+b.ticks(d) }

func (b *Border) send(address string, payload []byte) {
	b.stats.BytesSent += uint64(len(payload))
	b.config.Send(address, payload)
}

// Receive takes a payload that another Border has sent, and keeps it. It runs none of the game's
// code. An error needs only to be logged: the link mends itself.
func (b *Border) Receive(payload []byte) error {
	b.stats.BytesReceived += uint64(len(payload))
	m, err := parse(payload)
	if err != nil {
		return fmt.Errorf("kagami: a payload from another zone: %w", err)
	}
	switch src := b.byName[m.zone]; {
	case m.kind == kindCalls:
		b.receiveCalls(m.calls)
	case src == nil:
		err = errors.New("it is no neighbour of this one: give every node the same zones and range")
	case m.kind == kindSubscribe:
		b.subscribe(src.zone, m.subscription)
	default:
		err = b.receivePart(src, &m.part)
	}
	if err != nil {
		return fmt.Errorf("kagami: the link from zone %q: %w", m.zone, err)
	}
	return nil
}

// SetRunning says whether this instance runs its zone. One that does not still gets ghosts, but
// serves no link, and runs no other zone's calls.
func (b *Border) SetRunning(running bool) {
	if b.running = running; !running {
		b.feeds = nil
	}
}

// ZoneOf returns the zone that runs a ghost, or "" while no link has claimed it.
func (b *Border) ZoneOf(h int32) (zone string, isGhost bool) {
	g := b.ghostAt(h)
	if g != nil && g.source != nil {
		zone = g.source.zone.Name
	}
	return zone, g != nil
}

// OwningPlayer returns the netId of the player of the connection that owns an object, in whichever zone, or 0.
func (b *Border) OwningPlayer(h int32) uint64 {
	if g := b.ghostAt(h); g != nil {
		return g.owner
	}
	return b.server.Replicator.OwningPlayer(h)
}

func (b *Border) ghostAt(h int32) *ghost {
	if entry := &b.server.Objects.Entries[h]; entry.Ghost && !entry.Gone {
		return b.ghosts[entry.ID]
	}
	return nil
}

// Retire turns objects into ghosts, because they now run elsewhere. The game hears of their despawn,
// and its structs are plain again, as after Unspawn: each ghost is a new one.
func (b *Border) Retire(handles []int32) { b.server.Host.Retire(handles) }

// Stats returns the counts so far.
func (b *Border) Stats() Stats {
	stats := b.stats
	stats.Ghosts, stats.LinksOut = len(b.ghosts), len(b.feeds)
	for _, src := range b.sources {
		if b.isLive(src) {
			stats.LinksIn++
		}
	}
	return stats
}

// BeginTick precedes the tick's inputs.
func (b *Border) BeginTick() {
	for _, src := range b.sources {
		b.tend(src)
	}
	b.moveGhosts()
	b.routeCalls()
}

// EndUpdate precedes the tick's encoding. Ghosts go only here, so that a netId is never both
// despawned and wanted for an arrival in one tick.
func (b *Border) EndUpdate() {
	b.routeCalls()
	b.removeEnded()
}
