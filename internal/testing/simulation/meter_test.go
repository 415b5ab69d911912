package simulation

import (
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/netserver"
)

// startMeter runs the inspector's meter, and returns a check that it charges no byte twice. That
// goes by the frames that were made, since a link may refuse one.
func (g *game) startMeter() (check func()) {
	replicator := probe.Of(g.server).Replicator
	var peers []*replication.Peer
	g.server.OnConnect(func(c *netserver.Conn) { peers = append(peers, replicator.Peer(c.ID())) })
	replicator.Traffic()
	return func() {
		counted, made := replicator.Traffic().Sum(), uint64(0)
		for _, p := range peers {
			made += p.MeteredBytes()
		}
		g.check(counted <= float64(made), "the meter has counted %v of %d bytes", counted, made)
	}
}
