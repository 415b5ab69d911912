package netclient

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/panics"
)

// steps runs all of its arguments in order, even if one panics. Whatever has work left to do
// after calling game code goes through steps, each or panics.Drain.
func steps(list ...func()) {
	next := 0
	panics.Drain(nil, func() bool {
		if next == len(list) {
			return false
		}
		next++
		list[next-1]()
		return true
	})
}

// each is steps for the items of a list.
func each[T any](items []T, visit func(T)) {
	if len(items) > 0 {
		panics.Each(nil, items, visit)
	}
}

// dispatch empties the event queue into the callbacks, in the order that the package's documentation gives.
func (s *session) dispatch() {
	q := &s.events
	if q.empty() {
		return
	}
	defer q.reset()
	slices.SortStableFunc(q.hooks, func(a, b hook) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.field, b.field)) })
	slices.SortFunc(q.reassigned, byNetID)
	steps(
		s.dispatchDepartures,
		func() {
			if r := q.oldPlayer; r != nil && r != s.player {
				s.dispatchPlayer(r, false)
			}
		},
		func() {
			if q.scene {
				s.dispatchScene()
			}
		},
		s.dispatchArrivals,
		func() { each(q.reassigned, s.dispatchOwnership) },
		func() { dispatchHooks(q.hooks) },
		func() { each(q.calls, s.dispatchCall) },
	)
}

func dispatchHooks(hooks []hook) {
	defer clear(hooks)
	each(hooks, func(h hook) {
		if h.run != nil {
			h.run()
		}
	})
}

func (s *session) dispatchDepartures() {
	q := &s.events
	slices.SortFunc(q.leaving, byNetID)
	slices.SortStableFunc(q.lastCalls, func(a, b call) int { return byNetID(a.target, b.target) })
	hooks, calls := q.hooks, q.lastCalls
	each(q.leaving, func(r *replica) {
		cutWhile(&hooks, func(h hook) bool { return h.id < r.id })
		lastHooks := cutWhile(&hooks, func(h hook) bool { return h.id == r.id })
		lastCalls := cutWhile(&calls, func(c call) bool { return c.target == r })
		if r.object != nil {
			steps(func() { dispatchHooks(lastHooks) }, func() { each(lastCalls, s.dispatchCall) }, func() { s.dispatchDespawn(r) })
		}
	})
}

// cutWhile removes the items that match from the front of a list, and returns them.
func cutWhile[T any](list *[]T, match func(T) bool) (front []T) {
	n := 0
	for n < len(*list) && match((*list)[n]) {
		n++
	}
	front, *list = (*list)[:n], (*list)[n:]
	return front
}

func (s *session) dispatchDespawn(r *replica) {
	defer func() {
		if e := cast.EntityOf(r.object); s.byEntity[e] == r {
			delete(s.byEntity, e)
		}
		if s.timeline != nil {
			s.timeline.forget(r)
		}
	}()
	steps(
		func() { s.dispatchPlayer(r, false) },
		func() {
			r.access = 0
			s.dispatchAuthority(r)
		},
		func() {
			if r.entity.Detach(); r.dispatched.spawn {
				each(s.onDespawn.For(r.bound.local), func(callback func(identity.Object, Departure)) { callback(r.object, r.departure) })
			}
		},
	)
}

func (s *session) dispatchScene() {
	counter := s.sceneCounter
	ready := func() { s.sendReady(counter) }
	steps(
		func() { each(s.onScene, func(callback func(string, func())) { callback(s.scene, ready) }) },
		func() {
			if !s.config.ManualReady {
				ready()
			}
		},
	)
}

func (s *session) dispatchArrivals() {
	arriving := s.events.arriving
	slices.SortFunc(arriving, byNetID)
	if i := slices.Index(arriving, s.player); i >= 0 {
		copy(arriving[i:], arriving[i+1:])
		arriving[len(arriving)-1] = s.player
	}
	if s.host != nil {
		for _, r := range arriving {
			s.byEntity[cast.EntityOf(r.object)] = r
		}
	}
	defer func() { s.spawning = nil }()
	each(arriving, func(r *replica) {
		r.dispatched.spawn, s.spawning = true, r
		steps(
			func() {
				each(s.onSpawn.For(r.bound.local), func(callback func(identity.Object)) { callback(r.object) })
			},
			func() { s.dispatchOwnership(r) },
		)
	})
}

// dispatchOwnership brings the callbacks up to date on whether r is owned, and is the player.
func (s *session) dispatchOwnership(r *replica) {
	if r.dispatched.spawn && !r.gone {
		steps(func() { s.dispatchAuthority(r) }, func() { s.dispatchPlayer(r, r == s.player) })
	}
}

func (s *session) dispatchAuthority(r *replica) {
	if owned := r.owned(); r.dispatched.owned != owned {
		r.dispatched.owned = owned
		each(s.onAuthority.For(r.bound.local), func(callback func(identity.Object, bool)) { callback(r.object, owned) })
	}
}

func (s *session) dispatchPlayer(r *replica, isPlayer bool) {
	if r.dispatched.player != isPlayer {
		r.dispatched.player = isPlayer
		each(s.onLocalPlayer.For(r.bound.local), func(callback func(identity.Object, bool)) { callback(r.object, isPlayer) })
	}
}
