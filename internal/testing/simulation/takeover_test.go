package simulation

import (
	"slices"

	"github.com/kagami/kagami/netserver"
)

// takeOver gives p the player of another peer, which may be interrupted, kicked or disconnecting.
func (g *game) takeOver(d dice, p *peer) {
	others := func() []*peer {
		return filter(g.peers, func(old *peer) bool { return old != p && old.player != nil })
	}
	if p.player != nil && len(others()) > 0 {
		g.depose(p, pick(d, netserver.KeepUnowned, netserver.DestroyPlayer))
	}
	old := pick(d, others()...)
	if old == nil || !p.open() || p.player != nil || p.held {
		return
	}
	t := old.player
	g.log("%v takes %v over from %v", p, t, old)
	old.takenOver = old.takenOver || old.open()
	if old.scene != p.scene {
		g.noteScene(p, old.scene)
	}
	for _, eye := range old.viewpoints {
		if !slices.Contains(p.viewpoints, eye) {
			p.viewpoints = append(p.viewpoints, eye)
		}
	}
	for _, owned := range filter(g.things, func(t *thing) bool { return t.owner == old }) {
		g.noteOwner(owned, p)
	}
	if p.player, old.player, old.viewpoints = t, nil, nil; !p.loading {
		p.noteReady()
	}
	g.must(g.server.TakeOverPlayer(p.conn, t.object))
	g.check(!old.open(), "%v is still open", old)
}
