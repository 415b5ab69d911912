package inspector

import (
	"strconv"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/netserver"
)

// A snapshot answers a query. It shares nothing that the server will change, so it is encoded
// off the server's goroutine, and each of its lists and texts has a bound.
type snapshot struct {
	Run        string        // tells this server from one that had its address or its name before
	Uptime     time.Duration // by the real clock, which rates go by
	Stats      netserver.Stats
	Ghosts     int
	TickLength time.Duration
	Traffic    replication.Traffic
	Bands      []netserver.Band `json:",omitempty"`
	Map        chart
	Conns      connList
	Conn       *connDetail   `json:",omitempty"` // nil unless one is picked and open
	Object     *objectDetail `json:",omitempty"` // nil unless one is picked and spawned
	Why        *explanation  `json:",omitempty"` // nil without both
}

// A world is a server with the parts that it does not export. It belongs to the server's goroutine.
type world struct {
	*netserver.Server
	*probe.Parts
}

func takeSnapshot(srv *netserver.Server, q query) *snapshot {
	w := world{srv, probe.Of(srv)}
	shot := &snapshot{
		Run:        strconv.FormatInt(w.Started.UnixNano(), 36),
		Uptime:     time.Since(w.Started),
		Stats:      w.Stats(),
		Ghosts:     w.Objects.Ghosts(),
		TickLength: w.Time() / time.Duration(w.TickNumber()),
		Traffic:    w.Replicator.Traffic(),
		Conns:      w.listConns(q),
	}
	if q.run != "" && q.run != shot.Run { // its ids meant other things
		q.conn, q.object = 0, 0
	}
	for _, band := range w.Replicator.Bands() {
		shot.Bands = append(shot.Bands, netserver.Band{Beyond: band.Beyond, Every: 1 << band.Level})
	}
	strategy, picked := describeStrategy(w.Interest.Manager()), w.viewOf(q.conn)
	shot.Map = w.drawChart(q, picked)
	shot.Map.Cells = strategy.cells()
	if picked != nil {
		shot.Conn = w.describeConn(picked)
	}
	if object, ok := w.Spawned(identity.NetID(q.object)); ok {
		shot.Object = w.describeObject(object)
		if picked != nil {
			shot.Why = w.explain(strategy, picked, object)
		}
	}
	return shot
}
