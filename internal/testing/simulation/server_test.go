package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const kickCode = 7

func (g *game) followConnections() {
	if g.metered {
		g.checkMeter = g.startMeter()
	}
	g.server.OnConnect(func(c *netserver.Conn) {
		var p *peer
		if c.IsHost() {
			p, g.arrivingHosts = g.arrivingHosts[0], g.arrivingHosts[1:]
		} else {
			p = c.RemoteAddr().(address).peer
		}
		p.conn, p.scene, p.firstScene, g.peerOf[c] = c, g.defaultScene, g.defaultScene, p
		p.loading = p.scene != ""
		g.fire(onConnect)
	})
	g.server.OnJoin(func(c *netserver.Conn) error {
		p := g.becameReady(c)
		g.check(!p.joined, "%v joins twice", p)
		if p.joined = true; p.player == nil && !p.dice.oneIn(8) {
			g.crown(p, g.newThing(p.dice), 0)
		}
		g.fire(onJoin)
		return nil
	})
	g.server.OnReady(func(c *netserver.Conn) {
		g.becameReady(c).readyOwed--
		g.check(c.IsReady(), "OnReady runs for a connection that is not ready")
		g.fire(onReady)
	})
	g.server.OnDisconnect(g.disconnected)
}

// becameReady takes the client's word, unless it was the game that set it ready.
func (g *game) becameReady(c *netserver.Conn) *peer {
	p := g.peerOf[c]
	if p.readyOwed == 0 {
		g.t.Logf("  %v is ready", p)
		g.check(!p.ready && p.hasSaidReady(), "%v is ready again, or on a word from before tick %d", p, p.notReadyIn)
		p.noteReady()
	}
	return p
}

func (g *game) disconnected(c *netserver.Conn, reason error) {
	g.catchUp()
	p := g.peerOf[c]
	g.t.Logf("  %v is disconnected: %v", p, reason)
	g.check(p.endedIn == 0, "%v is disconnected twice", p)
	g.check(p.couldEndWith(reason), "%v is disconnected for no reason of its own: %v", p, reason)
	g.checkSeat(p)
	if p.player != nil && !g.closing && p.dice.oneIn(4) {
		g.depose(p, pick(p.dice, netserver.KeepUnowned, netserver.UnspawnPlayer))
	}
	g.fire(onDisconnect)
	p.endedIn, p.ready, p.player, p.viewpoints, p.latest = p.down.now, false, nil, nil, &view{}
	p.endedAt = time.Now()
	p.sightings.foresee(nil)
}

func (p *peer) couldEndWith(reason error) bool {
	closure, ok := errors.AsType[*transport.CloseError](reason)
	return ok && (p.kicked && errors.Is(reason, transport.ErrKicked) && closure.Code == kickCode ||
		p.abroad && errors.Is(reason, transport.ErrTransferred) ||
		p.takenOver && errors.Is(reason, transport.ErrTakenOver) || p.couldLoseSession(reason) ||
		p.left && errors.Is(reason, transport.ErrClosed) || p.closing && errors.Is(reason, transport.ErrShutdown))
}

// orphaned reports whether the server is yet to dispose of t because its owner has gone.
func (t *thing) orphaned() bool { return !t.gone() && t.owner != nil && t.owner.endedIn != 0 }

func (g *game) followObjects() {
	netserver.OnSpawn(g.server, func(o object) {
		t := g.thingOf[o]
		if t.frozenWith != nil {
			g.thaw(t.frozenWith)
		}
		g.check(!t.started, "%v starts twice", t)
		same(g, t.id, identity.Of(o).NetID(), "the netId of %v", t)
		if t.started = true; t.gone() {
			return // the model is ahead of the server, which is about to despawn it
		}
		if t.id%3 == 0 {
			g.hookFields(t)
		}
		g.fireAbout(t, onSpawn)
	})
	netserver.OnOwnerChange(g.server, func(o object, old, now *netserver.Conn) {
		t := g.thingOf[o]
		if t.orphaned() && t.outlivesOwner {
			g.noteOwner(t, nil)
		} else if t.orphaned() {
			g.noteDespawn(t, netclient.Destroyed)
		}
		g.check(t.started && !t.stopped && old != now, "%v changes owner out of turn", t)
		same(g, t.toldOwner, g.peerOf[old], "the old owner of %v", t)
		t.toldOwner = g.peerOf[now]
		g.fireAbout(t, onOwnerChange)
	})
	netserver.OnDespawn(g.server, func(o object) {
		g.catchUp()
		t := g.thingOf[o]
		if g.closing && !t.gone() {
			g.noteDespawn(t, netclient.Unspawned)
		}
		g.check(t.gone() && t.started && !t.stopped && t.toldOwner == nil, "%v stops out of turn", t)
		t.stopped = true
		same(g, t.frozenWith != nil, g.server.IsFrozen(o), "whether %v is frozen", t)
		g.checkFields(t)
		g.fire(onDespawn)
	})
}

// hookFields keeps a copy of the fields of t from the server's hooks alone.
func (g *game) hookFields(t *thing) {
	t.hooked = slices.Clone(t.values)
	for i := range t.fields {
		t.fields[i].hookServer(g.server, func(c change) {
			var fits bool
			t.hooked[i], fits = t.fields[i].replay(t.hooked[i], c)
			g.check(fits, "the server's hook on field %d of %v hears %v", i, t, c)
			if slices.Equal(t.hooked[i], t.values[i]) { // not halfway through a Clear
				t.inHook = true
				g.fireAbout(t, onHook)
				t.inHook = false
			}
		})
	}
}

func (g *game) checkFields(t *thing) {
	for i, want := range t.values {
		if !t.fields[i].holds(want) {
			sameList(g, want, t.fields[i].read(), "field %d of %v on the server", i, t)
		}
		if t.hooked != nil && !t.inHook && !slices.Equal(want, t.hooked[i]) { // what a hook writes is heard after it returns
			sameList(g, want, t.hooked[i], "field %d of %v by the server's hooks", i, t)
		}
	}
}

func (g *game) checkServer() {
	for _, t := range g.history {
		o, spawned := g.server.Spawned(t.id)
		g.check(spawned != t.gone() && t.stopped == t.gone() && t.started, "%v is spawned: %v", t, spawned)
		if t.gone() {
			continue
		}
		id := identity.Of(t.object)
		g.check(o == t.object && !t.orphaned(), "%v is another object, or has an owner who has gone", t)
		g.check(t.owner == t.toldOwner && t.owner == g.peerOf[g.server.Owner(o)], "the owner of %v is not %v", t, t.owner)
		if t.position != id.Position() || t.scene != id.Scene() {
			g.check(false, "%v is not at %v in %q", t, t.position, t.scene)
		}
		same(g, t.parent, g.thingOf[id.Parent()], "the parent of %v", t)
		g.checkFields(t)
		g.checkObservers(t)
	}
	for _, p := range g.peers {
		if p.open() {
			g.check(!p.kicked && p.readyOwed == 0, "%v was kicked, or is owed an OnReady", p)
			g.checkSeat(p)
			g.checkObserving(p)
		}
	}
}

func (g *game) checkSeat(p *peer) {
	same(g, p.ready, p.conn.IsReady(), "whether %v is ready", p)
	same(g, p.scene, p.conn.Scene(), "the scene of %v", p)
	same(g, p.player, g.thingOf[p.conn.Player()], "the player of %v", p)
	g.checkQuery("Owned", p.conn.Owned(), filter(g.things, func(t *thing) bool { return t.owner == p }))
	g.checkQuery("Viewpoints", p.conn.Viewpoints(), p.eyes())
}
