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
func prefetchForFrame(conns []*Conn, i int) {
	if ahead := i + prefetch.Ahead; ahead < len(conns) {
		prefetch.Bytes(conns[ahead], hotConnBytes)
		conns[ahead-prefetch.Ahead/2].peer.Observer.PrefetchGroups()
	}
}

// prefetchForInput is prefetchForFrame for the loop that receives.
func prefetchForInput(conns []*Conn, i int) {
	if ahead := i + prefetch.Ahead; ahead < len(conns) {
		prefetch.Line(conns[ahead])
	}
}
