package simulation

import (
	"iter"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

func ids(things []*thing) (ids []identity.NetID) {
	for _, t := range things {
		ids = append(ids, t.id)
	}
	slices.Sort(ids)
	return ids
}

func (g *game) checkQuery(name string, query iter.Seq[identity.Object], want []*thing) {
	var got []*thing
	for o := range query {
		got = append(got, g.thingOf[o])
	}
	sameList(g, ids(want), ids(got), "the result of %s", name)
}

func (g *game) checkObserving(p *peer) {
	g.checkQuery(p.name+".Observing", p.conn.Observing(), filter(g.things, p.latest.holds))
	for _, t := range g.things {
		if p.latest.holds(t) != p.conn.Sees(t.object) {
			g.check(false, "%v sees %v: %v", p, t, !p.latest.holds(t))
		}
	}
}

func (g *game) checkObservers(t *thing) {
	var got []*peer
	for c := range g.server.Observers(t.object) {
		got = append(got, g.peerOf[c])
	}
	slices.SortFunc(got, func(a, b *peer) int { return a.number - b.number })
	if want := filter(g.peers, func(p *peer) bool { return p.open() && p.latest.holds(t) }); !slices.Equal(want, got) {
		g.check(false, "the observers of %v: want %v, got %v", t, want, got)
	}
}

// loop takes steps in the body of a query. The results must be those of the loop's start, less
// any that were despawned before their turn. want is asked once the query has brought the
// manager up to date.
func (g *game) loop(name string, query iter.Seq[identity.Object], want func() []*thing) {
	g.log("loop over %s", name)
	var missing []*thing
	started := false
	for o := range query {
		if !started {
			started, missing = true, want()
		}
		t := g.thingOf[o]
		g.check(!t.gone() && slices.Contains(missing, t), "%s yields %v", name, t)
		missing = except(missing, t)
		g.fireAbout(pick(newDice(g.salt, uint64(t.id)), append(missing[:len(missing):len(missing)], t)...), inLoop)
	}
	if !started {
		missing = want()
	}
	missing = filter(missing, func(t *thing) bool { return !t.gone() })
	g.check(len(missing) == 0, "%s misses %v", name, missing)
}

func (g *game) query(d dice, t *thing) {
	switch p := g.somePeer(d); d.IntN(6) {
	case 0:
		g.checkQuery("InScene", g.server.InScene(t.scene), filter(g.things, func(o *thing) bool { return o.scene == t.scene && !o.isGhost() }))
		g.loop("Objects", netserver.Objects[identity.Object](g.server), func() []*thing {
			return filter(g.things, func(o *thing) bool { return !o.isGhost() })
		})
	case 1:
		radius, scene := pick(d, 0, 2.5, 5, 10, 300, 1e10), d.scene()
		g.loop("Within of "+t.String(), g.server.Within(scene, t.position, radius), func() []*thing {
			return filter(g.things, func(o *thing) bool { return o.scene == scene && inSphere(o.position.Sub(t.position), radius) })
		})
	case 2, 3:
		g.loop("SeenBy "+t.String(), g.server.SeenBy(t.object), func() []*thing { return g.seenBy(t) })
	default:
		if g.checkObservers(t); p != nil {
			g.loop(p.name+".Observing", p.conn.Observing(), func() []*thing { return filter(g.things, p.latest.holds) })
		}
	}
}

// sightings follow the enter and leave callbacks of a connection or a watcher.
type sightings struct {
	want    []*thing
	entries int // still to come
	inside  map[identity.Object]bool
}

func (s *sightings) foresee(things []*thing) {
	before := ids(s.want)
	for _, t := range things {
		if _, held := slices.BinarySearch(before, t.id); !held {
			s.entries++
		}
	}
	s.want = things
}

func (g *game) sighted(s *sightings, o identity.Object, entered bool) {
	g.catchUp()
	if s.inside[o] == entered {
		g.check(false, "%v enters (%v) a sight twice running", g.thingOf[o], entered)
	}
	if !entered {
		delete(s.inside, o)
		g.fireAbout(g.thingOf[o], onLeave)
		return
	}
	s.inside[o] = true
	s.entries--
	g.fireAbout(g.thingOf[o], onEnter)
}

func (g *game) followSightings() {
	if g.followsSightings() {
		netserver.OnEnter(g.server, func(c *netserver.Conn, o object) { g.sighted(&g.peerOf[c].sightings, o, true) })
		netserver.OnLeave(g.server, func(c *netserver.Conn, o object) { g.sighted(&g.peerOf[c].sightings, o, false) })
	}
}

// followsSightings leaves some servers without those callbacks, as they then do less.
func (g *game) followsSightings() bool { return g.salt%4 != 3 }

func (g *game) checkSightings() {
	check := func(whose any, s *sightings) {
		missing := filter(s.want, func(t *thing) bool { return !s.inside[t.object] })
		g.check(len(missing) == 0 && len(s.inside) == len(s.want) && s.entries == 0,
			"by its callbacks %v sees %d objects, not %d, lacks %v, and is owed %d entries", whose, len(s.inside), len(s.want), missing, s.entries)
	}
	for _, p := range g.peers {
		if g.followsSightings() {
			check(p, &p.sightings)
		}
	}
	for _, w := range g.watchers {
		check(w.eye, &w.sightings)
	}
}

type watcher struct {
	eye       *thing
	unitsOnly bool
	stop      func()
	stopped   bool
	sightings sightings
}

func (g *game) foreseeWatcher(w *watcher) {
	var seen []*thing
	if !w.stopped && !w.eye.gone() {
		seen = filter(g.seenBy(w.eye), func(t *thing) bool {
			_, isUnit := t.object.(*unit)
			return isUnit || !w.unitsOnly
		})
	}
	w.sightings.foresee(seen)
}

func (g *game) watch(d dice, eye *thing) {
	if w := pick(d, g.watchers...); w != nil && d.oneIn(2) {
		g.log("stop watching through %v", w.eye)
		w.stopped = true
		w.stop()
		return
	}
	g.log("watch through %v", eye)
	w := &watcher{eye: eye, unitsOnly: d.oneIn(3), sightings: sightings{inside: map[identity.Object]bool{}}}
	if g.watchers = append(g.watchers, w); w.unitsOnly {
		startWatcher[*unit](g, w)
	} else {
		startWatcher[object](g, w)
	}
}

func startWatcher[T identity.Object](g *game, w *watcher) {
	stop, err := netserver.Watch(g.server, w.eye.object, func(o T) { g.sighted(&w.sightings, o, true) }, func(o T) { g.sighted(&w.sightings, o, false) })
	g.must(err)
	w.stop = stop
}
