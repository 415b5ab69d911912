package netserver

import (
	"log/slog"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
)

// objectEvents dispatches spawns, changes of owner and despawns to the game's callbacks.
//
// A callback may cause its object's next event. The other callbacks then hear of the earlier one
// first, so each of them hears an object's events in the order in which they happened.
type objectEvents struct {
	onSpawn, onDespawn registry.PerType[func(identity.Object)]
	onOwnerChange      registry.PerType[func(o identity.Object, old, now *Conn)]

	objects    *objects.Table
	logger     *slog.Logger
	dispatched []dispatched   // by handle
	pending    []pendingEvent // outermost first
}

// dispatched is what the callbacks have been told of an object, or are being told.
type dispatched struct {
	spawn bool
	owner *Conn
}

// A pendingEvent is one event on its way through the callbacks.
type pendingEvent struct {
	entity   *state.Entity
	object   identity.Object
	old, now *Conn
	owner    []func(o identity.Object, old, now *Conn) // still to be called, and then:
	plain    []func(identity.Object)
}

// add makes room for an object that has been added to the table.
func (ev *objectEvents) add(h int32) {
	if int(h) >= len(ev.dispatched) {
		ev.dispatched = append(ev.dispatched, dispatched{})
	}
	ev.dispatched[h] = dispatched{}
}

func (ev *objectEvents) dispatch(event pendingEvent) {
	if len(event.owner)+len(event.plain) == 0 {
		return
	}
	depth := len(ev.pending)
	ev.pending = append(ev.pending, event)
	defer func() { ev.pending[depth], ev.pending = pendingEvent{}, ev.pending[:depth] }()
	ev.finish(event.entity)
}

// finish calls the callbacks that have yet to hear of e's pending events.
func (ev *objectEvents) finish(e *state.Entity) {
	i := 0
	panics.Drain(ev.logger, func() bool {
		if i == len(ev.pending) {
			return false
		}
		switch event := &ev.pending[i]; {
		case event.entity == e && len(event.owner) > 0:
			callback := event.owner[0]
			event.owner = event.owner[1:]
			callback(event.object, event.old, event.now)
		case event.entity == e && len(event.plain) > 0:
			callback := event.plain[0]
			event.plain = event.plain[1:]
			callback(event.object)
		default:
			i++
		}
		return true
	})
}

// spawned makes sure that the callbacks have heard of the spawn of h, and of all since.
func (ev *objectEvents) spawned(h int32) {
	switch entry, e := &ev.objects.Entries[h], ev.objects.Entities[h]; {
	case e == nil || entry.Ghost:
	case ev.dispatched[h].spawn:
		ev.finish(e)
	default:
		ev.dispatched[h].spawn = true
		ev.dispatch(pendingEvent{entity: e, object: entry.Object, plain: ev.onSpawn.For(entry.Type)})
	}
}

// ownerEvent has no callbacks if they know that owner already.
func (ev *objectEvents) ownerEvent(h int32, e *state.Entity, owner *Conn) pendingEvent {
	entry, known := &ev.objects.Entries[h], &ev.dispatched[h].owner
	event := pendingEvent{entity: e, object: entry.Object, now: owner}
	if *known != owner {
		event.old, event.owner, *known = *known, ev.onOwnerChange.For(entry.Type), owner
	}
	return event
}

// despawned follows the table's Remove.
func (ev *objectEvents) despawned(h int32, e *state.Entity) { ev.dispatch(ev.despawnEvent(h, e)) }

func (ev *objectEvents) despawnEvent(h int32, e *state.Entity) pendingEvent {
	event := ev.ownerEvent(h, e, nil)
	event.plain = ev.onDespawn.For(ev.objects.Entries[h].Type)
	return event
}

// dispatchOwner brings the callbacks up to date with the spawn and the owner of h.
func (s *Server) dispatchOwner(h int32) {
	s.steps(func() { s.events.spawned(h) }, func() {
		if e := s.objects.Entities[h]; e != nil {
			s.events.dispatch(s.events.ownerEvent(h, e, s.ownerOf(h)))
		}
	})
}
