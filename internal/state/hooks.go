package state

import "github.com/kagami/kagami/internal/panics"

// AddHook makes hook hear of the field's changes until it is detached. It is a
// func(old, now T) for a Var, and a func(Edit[K, V]) for a collection.
func (s *Slot) AddHook(hook any) {
	x := s.entity.extra()
	if x.hooks == nil {
		x.hooks = make([][]any, len(s.entity.Type.Held))
	}
	if f := s.info(); !s.guarded {
		if v, ok := s.entity.Field(f).(Writable); ok {
			v.remember(s.entity, f)
		}
	}
	x.hooks[s.index], s.guarded = append(x.hooks[s.index], hook), true
}

func (s *Slot) hooks() []any {
	if e := s.entity; e != nil && e.extras != nil && e.extras.hooks != nil {
		return e.extras.hooks[s.index]
	}
	return nil
}

func (s *Slot) hooked() bool { return len(s.hooks()) > 0 }

// notify calls each hook for each of some changes: at once on a server, and after the frame
// on a client. If one panics, the others run before the panic goes on.
func (s *Slot) notify(changes int, call func(change int, hook any)) {
	e, hooks := s.entity, s.hooks()
	x, logger := e.extras, e.World.Logger
	run := func() {
		calls := 0
		panics.Drain(logger, func() bool {
			change, hook := calls/len(hooks), hooks[calls%len(hooks)]
			if calls++; change == changes || e.extras != x { // a hook may despawn the object
				return false
			}
			call(change, hook)
			return true
		})
	}
	if e.World.Remote {
		e.World.Hook(e, int(s.index), run)
		return
	}
	// What a hook writes waits until the other hooks have heard of the write before it.
	if x.pendingHooks = append(x.pendingHooks, run); x.runningHooks {
		return
	}
	x.runningHooks = true
	panics.Drain(logger, func() bool {
		if len(x.pendingHooks) == 0 {
			x.pendingHooks, x.runningHooks = nil, false
			return false
		}
		next := x.pendingHooks[0]
		x.pendingHooks = x.pendingHooks[1:]
		next()
		return true
	})
}
