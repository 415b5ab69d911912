package netserver

import (
	"log/slog"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
)

// sightings tells the game what enters and leaves the sight of connections and watchers.
type sightings struct {
	onEnter, onLeave registry.PerType[func(*Conn, identity.Object)]

	objects  *objects.Table
	interest *aoi.World
	conns    *connList
	logger   *slog.Logger

	watchers, stopped []*watcher
	byViewpoint       map[int32][]*watcher
	queue             []sighting
	resets            []*Conn // whose clients drop every object in this tick
}

// A sighting is an object entering or leaving the sight of a connection, or else of a watcher.
type sighting struct {
	conn    *Conn
	watcher *watcher
	object  identity.Object
	typ     *state.Type
	entered bool
}

// A watcher is an observer with no connection.
type watcher struct {
	observer  aoi.Observer
	viewpoint int32
	at        int    // in sightings.watchers
	matches   []bool // by type
	callback  func(o identity.Object, entered bool)
}

// OnEnter adds a callback for each object of type T that comes into a connection's sight.
// It runs at the end of the tick, after the frames, so what it changes goes out in the next.
func OnEnter[T identity.Object](s *Server, callback func(c *Conn, o T)) {
	s.sightings.onEnter.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object) { callback(c, o.(T)) })
}

// OnLeave adds the counterpart of [OnEnter]. It also runs when the object is despawned, when
// the connection is set not ready, and when it ends.
func OnLeave[T identity.Object](s *Server, callback func(c *Conn, o T)) {
	s.sightings.onLeave.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object) { callback(c, o.(T)) })
}

// Watch tells the game when an object of type T enters or leaves the sight of viewer, which needs
// no connection: a monster that wakes when a player comes near. viewer sees what [Server.SeenBy]
// gives. The callbacks, of which either may be nil, run when [OnEnter]'s do.
//
// After stop, or the despawn of viewer, all that was in sight leaves it at the end of the tick.
func Watch[T identity.Object](s *Server, viewer identity.Object, enter, leave func(o T)) (stop func(), err error) {
	matcher := registry.Match[T](s.catalog)
	h, err := s.handleOfAny(viewer)
	if err != nil {
		return nil, err
	}
	w := &watcher{viewpoint: h, callback: func(o identity.Object, entered bool) {
		if entered && enter != nil {
			enter(o.(T))
		} else if !entered && leave != nil {
			leave(o.(T))
		}
	}}
	for _, t := range s.catalog.Types {
		w.matches = append(w.matches, matcher.Matches(t))
	}
	w.observer.Member = identity.Of(viewer)
	s.sightings.startWatcher(w)
	return func() { s.sightings.stopWatcher(w) }, nil
}

func (st *sightings) startWatcher(w *watcher) {
	w.observer.Owner, w.at, st.watchers = w, len(st.watchers), append(st.watchers, w)
	st.byViewpoint[w.viewpoint] = append(st.byViewpoint[w.viewpoint], w)
	st.interest.AddObserver(&w.observer)
	st.interest.AddViewpoint(&w.observer, w.viewpoint)
}

func (st *sightings) stopWatcher(w *watcher) {
	if w.observer.Active() {
		removeFrom(st.byViewpoint, w.viewpoint, w)
		w.observer.Member, st.stopped = nil, append(st.stopped, w)
		st.interest.RemoveViewpoint(&w.observer, w.viewpoint)
	}
}

func (st *sightings) stopWatchersAt(h int32) {
	for _, w := range slices.Clone(st.byViewpoint[h]) {
		st.stopWatcher(w)
	}
}

// replace makes old leave the sight of all who hold h, and the struct that has taken its place enter.
func (st *sightings) replace(h int32, old identity.Object) {
	if len(st.watchers) == 0 && st.onEnter == nil && st.onLeave == nil {
		return
	}
	st.interest.Observers(h, func(o *aoi.Observer) {
		at := len(st.queue)
		if st.add(o, []int32{h}, false); len(st.queue) > at {
			st.queue[at].object = old
		}
		st.add(o, []int32{h}, true)
	})
}

// collect queues the tick's sightings, between the index's Settle and the frames.
func (st *sightings) collect() {
	if len(st.watchers) > 0 || st.onEnter != nil || st.onLeave != nil {
		for o := range st.interest.WithEvents {
			if p := replication.PeerOf(o); p == nil || !p.Resetting() {
				st.add(o, o.Left(), false)
				st.add(o, o.Entered(), true)
			}
		}
		for _, c := range st.resets {
			st.addReset(c)
		}
	}
	clear(st.resets)
	st.resets = st.resets[:0]
}

// addReset makes all that c held leave, and all that it holds enter. To the index, an object
// that is both was simply kept.
func (st *sightings) addReset(c *Conn) {
	if st.conns.byID[c.id] == nil {
		return
	}
	o := &c.peer.Observer
	held, entered := o.AppendHeld(nil), slices.Sorted(slices.Values(o.Entered()))
	st.add(o, o.Left(), false)
	st.add(o, slices.DeleteFunc(slices.Clone(held), func(h int32) bool {
		_, isNew := slices.BinarySearch(entered, h)
		return isNew
	}), false)
	st.add(o, held, true)
}

func (st *sightings) add(o *aoi.Observer, handles []int32, entered bool) {
	if len(handles) == 0 {
		return
	}
	var c *Conn
	w, _ := o.Owner.(*watcher)
	if w == nil {
		c = st.conns.byID[replication.PeerOf(o).ID()]
	}
	for _, h := range handles {
		entry := &st.objects.Entries[h]
		if w != nil && w.matches[entry.Type.Index] || w == nil && len(st.callbacks(entry.Type, entered)) > 0 {
			st.queue = append(st.queue, sighting{c, w, entry.Object, entry.Type, entered})
		}
	}
}

func (st *sightings) callbacks(t *state.Type, entered bool) []func(*Conn, identity.Object) {
	if entered {
		return st.onEnter.For(t)
	}
	return st.onLeave.For(t)
}

// endTick forgets the watchers that had stopped before the frames, and runs the callbacks.
func (st *sightings) endTick() {
	for _, w := range st.stopped {
		st.interest.RemoveObserver(&w.observer)
		last := len(st.watchers) - 1
		st.watchers[w.at], st.watchers[last].at = st.watchers[last], w.at
		st.watchers[last], st.watchers = nil, st.watchers[:last]
	}
	clear(st.stopped)
	st.stopped = st.stopped[:0]
	st.dispatch()
}

func (st *sightings) dispatch() {
	queue := st.queue
	st.queue = nil
	panics.Each(st.logger, queue, func(event sighting) {
		if event.watcher != nil {
			event.watcher.callback(event.object, event.entered)
			return
		}
		panics.Each(st.logger, st.callbacks(event.typ, event.entered), func(callback func(*Conn, identity.Object)) { callback(event.conn, event.object) })
	})
	if clear(queue); st.queue == nil { // or else a callback has promoted a ghost
		st.queue = queue[:0]
	}
}

// leaveAll runs the leave callbacks for all that a closing connection held.
func (st *sightings) leaveAll(c *Conn) {
	if o := &c.peer.Observer; st.onLeave != nil {
		st.add(o, o.AppendHeld(nil), false)
		st.dispatch()
	}
}

// endWatchers is leaveAll for every watcher, at shutdown.
func (st *sightings) endWatchers() {
	for _, w := range st.watchers {
		st.add(&w.observer, w.observer.AppendHeld(nil), false)
	}
	st.dispatch()
}
