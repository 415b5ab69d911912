package netserver

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
)

// A sighting is an object entering or leaving the sight of a connection or a watcher.
type sighting struct {
	observer *aoi.Observer
	object   identity.Object
	typ      *state.Type
	entered  bool
}

// A watcher is an observer with no connection.
type watcher struct {
	sight   aoi.Observer
	eye     int32
	at      int // in Server.watchers
	matches []bool
	tell    func(o identity.Object, entered bool)
}

// OnEnter adds a callback for each object of type T that comes into a connection's sight.
// It runs at the end of the tick, after the frames, so what it changes goes out in the next.
func OnEnter[T identity.Object](s *Server, callback func(c *Conn, o T)) {
	s.onEnter.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object) { callback(c, o.(T)) })
}

// OnLeave adds the counterpart of [OnEnter]. It also runs when the object is despawned, and
// when the connection ends.
func OnLeave[T identity.Object](s *Server, callback func(c *Conn, o T)) {
	s.onLeave.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object) { callback(c, o.(T)) })
}

// Watch tells the game when an object of type T enters or leaves the sight of eye, which needs
// no connection: a monster that wakes when a player comes near. eye sees what [Server.SeenBy]
// gives. The callbacks, of which either may be nil, run when [OnEnter]'s do.
//
// After stop, or the despawn of eye, all that was in sight leaves it at the end of the tick.
func Watch[T identity.Object](s *Server, eye identity.Object, enter, leave func(o T)) (stop func(), err error) {
	matcher := registry.Match[T](s.catalog)
	h, err := s.handleOf(eye)
	if err != nil {
		return nil, err
	}
	w := &watcher{eye: h, at: len(s.watchers), tell: func(o identity.Object, entered bool) {
		if entered && enter != nil {
			enter(o.(T))
		} else if !entered && leave != nil {
			leave(o.(T))
		}
	}}
	for _, t := range s.catalog.Types {
		w.matches = append(w.matches, matcher.Matches(t))
	}
	t := s.tiesOf(h)
	w.sight.Owner, t.watchers, s.watchers = w, append(t.watchers, w), append(s.watchers, w)
	s.sight.AddObserver(&w.sight)
	s.sight.AddViewpoint(&w.sight, h)
	return func() { s.stopWatcher(w) }, nil
}

func (s *Server) stopWatcher(w *watcher) {
	if w.sight.Active() {
		t := s.nodes[w.eye].ties
		t.watchers, s.stoppedWatchers = without(t.watchers, w), append(s.stoppedWatchers, w)
		s.sight.RemoveViewpoint(&w.sight, w.eye)
	}
}

func (s *Server) collectSightings() {
	if len(s.watchers) == 0 && s.onEnter == nil && s.onLeave == nil {
		return
	}
	for o := range s.sight.WithEvents {
		s.collect(o, o.Left(), false)
		s.collect(o, o.Entered(), true)
	}
}

func (s *Server) collect(o *aoi.Observer, handles []int32, entered bool) {
	w, _ := o.Owner.(*watcher)
	for _, h := range handles {
		n := &s.nodes[h]
		if w != nil && w.matches[n.typ.Index] || w == nil && len(s.sightCallbacks(n.typ, entered)) > 0 {
			s.sightings = append(s.sightings, sighting{o, n.object, n.typ, entered})
		}
	}
}

func (s *Server) sightCallbacks(t *state.Type, entered bool) []func(*Conn, identity.Object) {
	if entered {
		return s.onEnter.For(t)
	}
	return s.onLeave.For(t)
}

// reportSightings also forgets the watchers that had stopped before the tick's end.
func (s *Server) reportSightings() {
	for _, w := range s.stoppedWatchers {
		s.sight.RemoveObserver(&w.sight)
		last := s.watchers[len(s.watchers)-1]
		s.watchers[w.at], last.at = last, w.at
		s.watchers = slices.Delete(s.watchers, len(s.watchers)-1, len(s.watchers))
	}
	clear(s.stoppedWatchers)
	s.stoppedWatchers = s.stoppedWatchers[:0]
	s.tellSightings()
}

func (s *Server) tellSightings() {
	sightings := s.sightings
	s.sightings = nil
	for _, event := range sightings {
		switch observer := event.observer.Owner.(type) {
		case *watcher:
			observer.tell(event.object, event.entered)
		case *Conn:
			for _, callback := range s.sightCallbacks(event.typ, event.entered) {
				callback(observer, event.object)
			}
		}
	}
	clear(sightings)
	s.sightings = sightings[:0]
}

// loseSightOfAll tells the leave callbacks of all that a closing connection held.
func (s *Server) loseSightOfAll(c *Conn) {
	if s.onLeave != nil {
		s.collect(&c.sight, c.sight.AppendHeld(nil), false)
		c.run(s.tellSightings)
	}
}

func (s *Server) dismissWatchers() {
	for _, w := range s.watchers {
		s.collect(&w.sight, w.sight.AppendHeld(nil), false)
	}
	s.tellSightings()
}
