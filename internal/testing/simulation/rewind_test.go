package simulation

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

// rewindTicks is the default of Limits.Rewind, and the tick before it that drawing needs.
const rewindTicks = tickRate*4/10 + 1

func (g *game) rewinds() bool { return g.salt>>8%2 == 0 }

func (g *game) keepHistory() {
	if g.rewinds() {
		g.must(netserver.KeepHistory[object](g.server))
	}
}

// checkPast checks that a handler finds only what its sender could see a moment ago. Package
// history checks where it is found.
func (p *peer) checkPast() {
	if !p.rewinds() {
		return
	}
	for found := range p.conn.Rewind().Within(identity.Vec3{}, math.MaxFloat32) {
		t := p.thingOf[found.Object]
		p.check(!t.gone() && t.seenIn[p] != 0, "%v finds %v, which it never saw or is gone", p, t)
		p.check(t.seenIn[p]+rewindTicks >= p.server.TickNumber(), "%v finds %v, which it last saw in tick %d", p, t, t.seenIn[p])
	}
}
