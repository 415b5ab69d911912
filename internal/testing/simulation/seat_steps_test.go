package simulation

import (
	"slices"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func (g *game) changeOwner(d dice, t *thing, p *peer) {
	old := t.owner
	if old != nil && old != p {
		g.refused(g.server.AssignClientAuthority(t.object, p.conn), netserver.ErrOwned)
	}
	switch {
	case t.isGhost():
		g.refused(g.server.AssignClientAuthority(t.object, p.conn), netserver.ErrGhost)
		return
	case t.orphaned():
		return
	case old != nil && old.player == t:
		g.check(g.server.RemoveClientAuthority(t.object) != nil, "%v loses its owner although it is a player", t)
		return
	case old != nil:
		g.log("take %v from %v", t, old)
		g.noteOwner(t, nil)
		if g.must(g.server.RemoveClientAuthority(t.object)); d.oneIn(2) || t.gone() || t.owner != nil || !p.open() {
			return
		}
	}
	g.log("give %v to %v", t, p)
	g.noteOwner(t, p)
	g.must(g.server.AssignClientAuthority(t.object, p.conn))
}

func (g *game) togglePin(d dice, t *thing, p *peer) {
	if pinned := pick(d, filter(g.things, func(t *thing) bool { return t.pins[p] })...); pinned != nil && d.oneIn(3) {
		t = pinned
	}
	set := g.server.RemoveObserver
	if t.pins[p] = t.pins[p] == d.oneIn(6); t.pins[p] {
		set = g.server.AddObserver
	}
	g.log("%v is pinned to %v: %v", t, p, t.pins[p])
	g.must(set(t.object, p.conn))
}

func (g *game) toggleViewpoint(d dice, t *thing, p *peer) {
	if d.oneIn(2) {
		t = pick(d, append(slices.Clone(p.viewpoints), t)...)
		g.log("%v stops looking through %v", p, t)
		p.viewpoints = except(p.viewpoints, t)
		g.must(g.server.RemoveViewpoint(p.conn, t.object))
		return
	}
	g.log("%v looks through %v", p, t)
	p.viewpoints = append(except(p.viewpoints, t), t)
	g.must(g.server.AddViewpoint(p.conn, t.object))
}

func (g *game) changePlayer(d dice, p *peer) {
	how, t := pick(d, netserver.KeepOwned, netserver.KeepUnowned, netserver.UnspawnPlayer, netserver.DestroyPlayer), g.someThing(d)
	switch {
	case p.player == nil && p.held: // the model cannot tell whether the scene's ready has arrived
		g.setReady(p)
	case p.player != nil && how != netserver.KeepOwned && d.oneIn(3):
		g.depose(p, how)
	case t == nil || t.isGhost() || d.oneIn(2):
		g.crown(p, g.newThing(d), how)
	case t.owner == nil || t.owner == p:
		g.crown(p, t, how)
	case p.player == nil:
		g.refused(g.server.AddPlayerForConnection(p.conn, t.object), netserver.ErrOwned)
	default:
		g.refused(g.server.ReplacePlayerForConnection(p.conn, t.object, how), netserver.ErrOwned)
	}
}

// crown makes t the player of p. how is what becomes of the one that it may have.
func (g *game) crown(p *peer, t *thing, how netserver.Disposal) {
	if t.id == 0 {
		g.noteSpawn(t)
	}
	if t.scene == "" {
		g.noteSceneOf(t, p.scene)
	}
	g.log("%v at %v, team %d, becomes the player of %v, in place of %v (disposal %d)", t, t.position, t.team, p, p.player, how)
	g.noteOwner(t, p)
	old := p.player
	replace := func() error { return g.server.ReplacePlayerForConnection(p.conn, t.object, how) }
	switch p.player = t; old {
	case nil:
		if !p.loading {
			p.noteReady()
		}
		g.must(g.server.AddPlayerForConnection(p.conn, t.object))
	case t:
		g.must(replace())
	default:
		g.dispose(old, how, replace)
	}
}

func (g *game) depose(p *peer, how netserver.Disposal) {
	old := p.player
	g.log("%v loses its player %v (disposal %d)", p, old, how)
	p.player = nil
	g.dispose(old, how, func() error { return g.server.RemovePlayerForConnection(p.conn, how) })
}

func (g *game) dispose(old *thing, how netserver.Disposal, call func() error) {
	switch how {
	case netserver.KeepOwned:
	case netserver.KeepUnowned:
		g.noteOwner(old, nil)
	case netserver.UnspawnPlayer:
		g.noteDespawn(old, netclient.Unspawned)
		defer g.recycle(old)
	case netserver.DestroyPlayer:
		g.noteDespawn(old, netclient.Destroyed)
	}
	g.must(call())
}

func (g *game) changeReadiness(d dice, p *peer) {
	if waiting := pick(d, filter(g.peers, func(p *peer) bool { return p.open() && !p.ready })...); waiting != nil && !d.oneIn(4) {
		g.setReady(waiting)
		return
	}
	switch scene, how := d.scene(), d.IntN(12); {
	case how == 0:
		g.log("send everybody to scene %q", scene)
		g.defaultScene = scene
		going := filter(g.peers, (*peer).open)
		slices.SortStableFunc(going, func(a, b *peer) int { return a.player.depth() - b.player.depth() }) // riders stay attached
		for _, p := range going {
			g.noteScene(p, scene)
		}
		g.must(g.server.ChangeSceneForAll(scene))
	case how < 6:
		g.log("send %v to scene %q", p, scene)
		g.noteScene(p, scene)
		g.must(g.server.ChangeScene(p.conn, scene))
	default:
		g.log("set %v not ready", p)
		g.noteNotReady(p)
		g.must(g.server.SetClientNotReady(p.conn))
	}
	if d.oneIn(3) {
		g.setReady(p)
	}
}

func (g *game) setReady(p *peer) {
	g.log("set %v ready", p)
	p.noteReady()
	g.must(g.server.SetClientReady(p.conn))
}

func (g *game) join(d dice) {
	if len(filter(g.peers, func(p *peer) bool { return !p.ended })) <= g.script.peers {
		g.connect(d)
	}
}

func (g *game) kick(_ dice, p *peer) {
	g.log("kick %v", p)
	p.kicked = true
	p.conn.Kick(kickCode, "out")
	g.refused(g.server.SetClientReady(p.conn), netserver.ErrDisconnected)
}
