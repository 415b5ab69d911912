package netserver

import (
	"iter"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
)

// A query finds its results when its loop starts, into a borrowed list, so the loop's body may
// change anything. A result that is despawned or closed before its turn is skipped.

// Objects yields the spawned objects of type T, a registered pointer type or an interface;
// identity.Object gives them all.
func Objects[T identity.Object](s *Server) iter.Seq[T] {
	matcher := registry.Match[T](s.catalog)
	return func(yield func(T) bool) {
		handles := s.spareHandles.get()
		for _, t := range s.catalog.Types {
			if matcher.Matches(t) {
				handles = append(handles, s.byType[t.Index]...)
			}
		}
		s.yieldObjects(handles, func(o identity.Object) bool { return yield(o.(T)) })
	}
}

// Conns yields the open connections.
func (s *Server) Conns() iter.Seq[*Conn] {
	return func(yield func(*Conn) bool) { s.yieldConns(append(s.spareConns.get(), s.conns...), yield) }
}

// Observers yields the connections that see o, as of the last tick.
func (s *Server) Observers(o identity.Object) iter.Seq[*Conn] {
	return func(yield func(*Conn) bool) {
		if h, ok := s.lookUp(o); ok {
			conns := s.spareConns.get()
			s.eachObserver(h, func(c *Conn) { conns = append(conns, c) })
			s.yieldConns(conns, yield)
		}
	}
}

// Observing yields the objects that c sees, as of the last tick.
func (c *Conn) Observing() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if c.reason == nil {
			c.server.yieldObjects(c.sight.AppendHeld(c.server.spareHandles.get()), yield)
		}
	}
}

// Sees reports whether c sees o, as of the last tick.
func (c *Conn) Sees(o identity.Object) bool {
	h, ok := c.server.lookUp(o)
	return ok && c.reason == nil && c.server.sight.Holds(&c.sight, h)
}

// Owned yields the objects that c owns, its player among them.
func (c *Conn) Owned() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		c.server.yieldObjects(append(c.server.spareHandles.get(), c.owned...), yield)
	}
}

// Viewpoints yields the objects that c sees through: its player, and those added to it.
func (c *Conn) Viewpoints() iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		handles := c.server.spareHandles.get()
		if c.player != noPlayer && !slices.Contains(c.viewpoints, c.player) {
			handles = append(handles, c.player)
		}
		c.server.yieldObjects(append(handles, c.viewpoints...), yield)
	}
}

// SeenBy yields what any spawned object sees now, as a viewpoint would: what the interest
// manager says, which is usually the object itself too, with ForceShown and ForceHidden applied.
func (s *Server) SeenBy(o identity.Object) iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if h, ok := s.lookUp(o); ok {
			s.yieldObjects(s.appendSeen(s.spareHandles.get(), h), yield)
		}
	}
}

func (s *Server) appendSeen(handles []int32, h int32) []int32 {
	s.startQuery()
	return s.sight.AppendSeen(handles, h)
}

// Within yields the objects of a scene that are now at most radius from centre, hidden or not,
// whichever interest manager is set. It yields nothing for a centre that could not be a
// position, or a radius that is negative or NaN.
func (s *Server) Within(scene string, centre identity.Vec3, radius float64) iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		if radius >= 0 && state.Vec3(centre).Valid() {
			s.startQuery()
			s.yieldObjects(s.sight.AppendWithin(s.spareHandles.get(), scene, s.config.Plane, centre, radius), yield)
		}
	}
}

// startQuery brings the query indexes up to date. Until the first query, nothing is kept for them.
func (s *Server) startQuery() {
	if !s.world.Querying {
		s.world.Querying, s.world.Stale = true, slices.Clone(s.world.Touched)
	}
	s.refreshQueries()
}

func (s *Server) refreshQueries() {
	if !s.world.Querying {
		return
	}
	for _, h := range s.world.Stale {
		if e := s.entities[h]; e != nil {
			e.Rearm()
		}
	}
	s.sight.Refresh(s.world.Stale)
	s.world.Stale = s.world.Stale[:0]
}

func (s *Server) identity(h int32) *identity.Identity { return cast.Identity(s.entities[h]) }

func (s *Server) yieldObjects(handles []int32, yield func(identity.Object) bool) {
	defer s.spareHandles.put(handles)
	newest := s.lastID // a loop that steps ticks may see a handle reused
	for _, h := range handles {
		if s.entities[h] != nil && s.nodes[h].id <= newest && !yield(s.nodes[h].object) {
			return
		}
	}
}

func (s *Server) yieldConns(conns []*Conn, yield func(*Conn) bool) {
	defer s.spareConns.put(conns)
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
