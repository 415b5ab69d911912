package netserver

import (
	"iter"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
)

// A query finds its results when its loop starts, into a borrowed list, so the loop's body may
// change anything. A result that is despawned or closed before its turn is skipped.

// Objects yields the spawned objects of type T, a registered pointer type or an interface;
// identity.Object gives them all. It leaves out ghosts.
func Objects[T identity.Object](s *Server) iter.Seq[T] {
	matcher := registry.Match[T](s.catalog)
	return func(yield func(T) bool) {
		handles := s.queries.handles.get()
		for _, t := range s.catalog.Types {
			if matcher.Matches(t) {
				handles = append(handles, s.objects.OfType(t)...)
			}
		}
		if s.border != nil {
			handles = slices.DeleteFunc(handles, func(h int32) bool { return s.objects.Entries[h].Ghost })
			s.queries.yieldObjects(handles, func(o identity.Object) bool { return cast.Entity(identity.Of(o)).IsGhost() || yield(o.(T)) })
			return
		}
		s.queries.yieldObjects(handles, func(o identity.Object) bool { return yield(o.(T)) })
	}
}

// Conns yields the open connections.
func (s *Server) Conns() iter.Seq[*Conn] {
	return func(yield func(*Conn) bool) {
		s.queries.yieldConns(append(s.queries.conns.get(), s.conns.list...), yield)
	}
}

// Observers yields the connections that see o, as of the last tick.
func (s *Server) Observers(o identity.Object) iter.Seq[*Conn] {
	return func(yield func(*Conn) bool) {
		if h, ok := s.objects.Find(o); ok {
			conns := s.queries.conns.get()
			s.replicator.EachObserver(h, func(p *replication.Peer) { conns = append(conns, s.conns.byID[p.ID()]) })
			s.queries.yieldConns(conns, yield)
		}
	}
}

// Observing yields the objects that c sees, as of the last tick.
func (c *Conn) Observing() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if c.reason == nil {
			c.server.queries.yieldObjects(c.appendHeld(c.server.queries.handles.get()), yield)
		}
	}
}

// Sees reports whether c sees o, as of the last tick.
func (c *Conn) Sees(o identity.Object) bool {
	h, ok := c.server.objects.Find(o)
	if ok && c.standIn != nil {
		return c.standInSees(h, false)
	}
	return ok && c.reason == nil && c.server.interest.Holds(&c.peer.Observer, h)
}

// Owned yields the objects that c owns, its player among them.
func (c *Conn) Owned() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		c.server.queries.yieldObjects(append(c.server.queries.handles.get(), c.server.objects.Owned(c.id)...), yield)
	}
}

// Viewpoints yields the objects that c sees through: its player, and those added to it.
func (c *Conn) Viewpoints() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		handles := c.server.queries.handles.get()
		if c.standIn != nil {
			handles = c.standIn.appendViewpoints(handles, c.server.objects)
		} else if c.player != objects.None && !slices.Contains(c.viewpoints, c.player) {
			handles = append(handles, c.player)
		}
		c.server.queries.yieldObjects(append(handles, c.viewpoints...), yield)
	}
}

// SeenBy yields what any spawned object sees now, as a viewpoint would: what the interest
// manager says, which is usually the object itself too, with each object's Visibility applied.
func (s *Server) SeenBy(o identity.Object) iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if h, ok := s.objects.Find(o); ok {
			s.queries.yieldObjects(s.queries.appendSeen(s.queries.handles.get(), h), yield)
		}
	}
}

// Within yields the objects of a scene that are now at most radius from centre, hidden or not,
// whichever interest manager is set. It yields nothing for a centre that could not be a
// position, or a radius that is negative or NaN.
func (s *Server) Within(scene string, centre identity.Vec3, radius float64) iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if radius >= 0 && state.Vec3(centre).Valid() {
			s.queries.start()
			s.queries.yieldObjects(s.interest.AppendWithin(s.queries.handles.get(), scene, s.config.Plane, centre, radius), yield)
		}
	}
}

// queries keeps the indexes behind SeenBy and Within up to date, and lends out lists.
type queries struct {
	objects  *objects.Table
	interest *aoi.World
	handles  spares[int32]
	conns    spares[*Conn]
	rewound  spares[rewoundSpawn]
}

// start precedes a use of the indexes. Until the first one, nothing is kept for them.
func (q *queries) start() {
	if w := &q.objects.World; !w.Querying {
		w.Querying, w.Stale = true, slices.Clone(w.Touched)
	}
	q.refresh()
}

func (q *queries) refresh() {
	w := &q.objects.World
	if !w.Querying {
		return
	}
	for _, h := range w.Stale {
		if e := q.objects.Entities[h]; e != nil {
			e.Rearm()
		}
	}
	q.interest.Refresh(w.Stale)
	w.Stale = w.Stale[:0]
}

func (q *queries) appendSeen(handles []int32, h int32) []int32 {
	q.start()
	return q.interest.AppendSeen(handles, h)
}

func (q *queries) yieldObjects(handles []int32, yield func(identity.Object) bool) {
	defer q.handles.put(handles)
	table := q.objects
	newest := table.LastSerial() // a loop that steps ticks may see a handle reused
	for _, h := range handles {
		if table.Entities[h] != nil && table.Entries[h].Serial <= newest && !yield(table.Entries[h].Object) {
			return
		}
	}
}

func (q *queries) yieldConns(conns []*Conn, yield func(*Conn) bool) {
	defer q.conns.put(conns)
	for _, c := range conns {
		if c.reason == nil && !yield(c) {
			return
		}
	}
}

// spares are lists for queries to borrow.
type spares[T any] [][]T

func (s *spares[T]) get() (list []T) {
	if last := len(*s) - 1; last >= 0 {
		list, *s = (*s)[last], (*s)[:last]
	}
	return list
}

func (s *spares[T]) put(list []T) {
	clear(list)
	*s = append(*s, list[:0])
}
