package inspector

import (
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/netserver"
)

// A snapshot answers a query. It shares nothing that the server will change, so it is encoded
// off the server's goroutine, and each of its lists and texts has a bound.
type snapshot struct {
	Stats      netserver.Stats
	TickLength time.Duration
	Traffic    replication.Traffic
	Map        *chart
	Conns      connList
	Conn       *connDetail   // nil unless one is picked and open
	Object     *objectDetail // nil unless one is picked and spawned
	Why        *explanation  // nil without both
}

func takeSnapshot(srv *netserver.Server, q query) *snapshot {
	parts := probe.Of(srv)
	strategy := describeStrategy(parts.Interest.Manager())
	conn := findConn(srv, q.conn)
	shot := &snapshot{
		Stats:      srv.Stats(),
		TickLength: srv.Time() / time.Duration(srv.TickNumber()),
		Traffic:    parts.Replicator.Traffic(),
		Map:        drawChart(srv, identity.Plane(parts.Objects.World.Plane), q, conn),
		Conns:      listConns(srv.Conns(), q.firstConn),
	}
	shot.Map.CellSide = strategy.cellSide()
	if conn != nil {
		shot.Conn = describeConn(conn)
	}
	if object, ok := srv.Spawned(identity.NetID(q.object)); ok {
		shot.Object = describeObject(srv, object)
		if conn != nil {
			shot.Why = explain(srv, strategy, conn, object)
		}
	}
	return shot
}
