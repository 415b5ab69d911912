package parents

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

func TestRandomFamiliesAreRewoundToWhereTheyWereDrawn(t *testing.T) {
	games, compared, off := fixture.FewerIfShort(*seeds), 0, 0
	for seed := range games {
		config := randomConfig(seed)
		play(t, config, func(g *game) {
			g.ok(netserver.KeepHistory[identity.Object](g.Server))
			tr := newTrial(g, config, seed)
			c := g.join(servertest.Options{Link: &linksim.Config{Latency: 60 * time.Millisecond}, Config: netclient.Config{Timeline: seed%3 == 0}})
			tr.play(60, true)
			var pictures []map[identity.NetID]vec
			netserver.Handle(g.Server, func(conn *netserver.Conn, m ping) error {
				for id, drawn := range pictures[m.N] {
					if o, ok := g.Spawned(id); ok {
						at, _, held := conn.Rewind().Transform(o)
						assert.True(g.t, held, "object %d with seed %d", id, seed)
						// A stamp is good to 1/256 of a tick, and things here may cross the world in one.
						stride := drawn.Sub(pictures[max(m.N-1, 0)][id]).Len() + drawn.Sub(pictures[m.N+1][id]).Len()
						if compared++; at.Sub(drawn).Len() > 0.05+stride/100 {
							off++
						}
					}
				}
				return nil
			})
			for n := range 200 {
				tr.play(1, false)
				picture := map[identity.NetID]vec{}
				for o := range netclient.Objects[identity.Object](c.Client) {
					picture[idOf(o)], _ = c.Interpolated(o)
				}
				pictures = append(pictures, picture)
				g.ok(c.Send(ping{n}))
			}
		})
	}
	t.Logf("%d of %d positions are off", off, compared)
	assert.Greater(t, compared, 500*int(games))
	assert.LessOrEqual(t, off, compared/10_000)
}
