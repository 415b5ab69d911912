package cluster

import (
	"sync"
	"time"

	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/netserver"
)

// Stats are a node's figures.
type Stats struct {
	Leased  bool     // it holds a lease now
	Nodes   int      // that it hears from, with itself
	Zones   []string // that it runs, by name
	Players int      // connections to those
	Ghosts  int      // in those
	// Servers has the figures of each of those zones, by its name.
	Servers map[string]netserver.Stats
	Rooms   int // on this node

	// The rest count from the node's start.
	LeaseRenewals uint64
	LeasesLost    uint64
	ZonesStarted  uint64
	ZonesMoved    uint64 // to other nodes, by Drain

	PlayerHandovers uint64 // to other zones
	ObjectHandovers uint64 // the same for objects that nobody owns, each with its children
	HandoversFailed uint64 // attempts that left the player or the object where it was
	Deliveries      uint64 // from other zones, each of a player or of some objects

	Checkpoints       uint64 // with those that commit handovers and logouts
	CheckpointsFailed uint64
	CheckpointBytes   uint64
	CheckpointTime    time.Duration // from each capture to its commit

	GhostBytesSent      uint64
	GhostBytesReceived  uint64
	GhostResyncs        uint64
	GhostCallsForwarded uint64
	GhostCallsDropped   uint64
}

type statistics struct {
	mu sync.Mutex
	Stats
}

func (s *statistics) add(change func(*Stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.Stats)
}

// Stats returns the node's figures.
func (n *Node) Stats() (stats Stats) {
	n.stats.add(func(s *Stats) { stats = *s })
	if stats.Servers = map[string]netserver.Stats{}; n.lobby != nil {
		stats.Rooms = len(n.lobby.server.Rooms())
	}
	if t := n.term.Load(); t != nil {
		stats.Leased, stats.Nodes = t.timeLeft() > 0, len(t.view.live())
		for _, z := range t.allZones() {
			if z.started.Load() {
				name := z.area.Name
				stats.Servers[name] = z.Stats()
				stats.Zones, stats.Players = append(stats.Zones, name), stats.Players+stats.Servers[name].Connections
			}
		}
	}
	return stats
}

// reportGhosts adds what has changed since the last report to the node's figures.
func (z *Zone) reportGhosts(now ghost.Stats) {
	was := z.reported
	z.reported = now
	z.term.node.stats.add(func(s *Stats) {
		s.Ghosts += now.Ghosts - was.Ghosts
		s.GhostBytesSent += now.BytesSent - was.BytesSent
		s.GhostBytesReceived += now.BytesReceived - was.BytesReceived
		s.GhostResyncs += now.Resyncs - was.Resyncs
		s.GhostCallsForwarded += now.CallsForwarded - was.CallsForwarded
		s.GhostCallsDropped += now.CallsDropped - was.CallsDropped
	})
}
