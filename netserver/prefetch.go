package netserver

import (
	"reflect"

	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/replication"
)

// hotConnBytes is how much of a Conn, from its start, an ordinary frame reads.
var hotConnBytes = func() uintptr {
	peer, _ := reflect.TypeFor[Conn]().FieldByName("peer")
	return peer.Offset + replication.HotBytes
}()

// prefetchForFrame asks for the connections that come a few turns after conns[i].
func prefetchForFrame(r *replication.Replicator, conns []*Conn, i int) {
	if ahead := i + prefetch.Ahead; ahead < len(conns) {
		prefetch.Bytes(conns[ahead], hotConnBytes)
		conns[ahead-prefetch.Ahead/2].peer.Observer.PrefetchGroups()
		if r.Rated() {
			r.PrefetchRates(&conns[i+3].peer, &conns[i+2].peer, &conns[i+1].peer)
		}
	}
}

// prefetchForInput is prefetchForFrame for the loop that receives.
func prefetchForInput(conns []*Conn, i int) {
	if ahead := i + prefetch.Ahead; ahead < len(conns) {
		prefetch.Line(conns[ahead])
	}
}
