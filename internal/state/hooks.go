package state

import "github.com/kagami/kagami/internal/panics"

// AddHook makes hook hear of the field's changes until it is detached. It is a
// func(old, now T) for a Var, and a func(Edit[K, V]) for a collection.
func (s *Slot) AddHook(hook any) {
	x := s.entity.extra()
	if x.hooks == nil {
		x.hooks = make([][]any, len(s.entity.Type.Fields))
	}
	x.hooks[s.index], s.guarded = append(x.hooks[s.index], hook), true
}

func (s *Slot) hooks() []any {
	if e := s.entity; e != nil && e.extras != nil && e.extras.hooks != nil {
		return e.extras.hooks[s.index]
	}
	return nil
}

// notify calls each hook: at once on a server, and after the frame on a client.
// If one panics, the others run before the panic goes on.
func (s *Slot) notify(call func(hook any)) {
	e, hooks := s.entity, s.hooks()
	x, logger := e.extras, e.World.Logger
	run := func() {
		panics.Each(logger, hooks, func(hook any) {
			if e.extras == x { // an earlier hook may have despawned the object
				call(hook)
			}
		})
	}
	switch {
	case e.World.Remote:
		e.World.Hook(e, int(s.index), run)
	case x.holdingHooks:
		x.pendingHooks = append(x.pendingHooks, run)
	default:
		e.holdHooks(run)
	}
}

// holdHooks calls write on a server, and only then the entity's hooks for what that wrote,
// even if it panics. So what a hook writes waits until the others have heard of the write before it.
func (e *Entity) holdHooks(write func()) {
	x := e.extras
	if x == nil || x.holdingHooks {
		write()
		return
	}
	x.holdingHooks = true
	panics.Drain(e.World.Logger, func() bool {
		run := write
		switch {
		case write != nil:
			write = nil
		case len(x.pendingHooks) > 0:
			run, x.pendingHooks = x.pendingHooks[0], x.pendingHooks[1:]
		default:
			x.pendingHooks, x.holdingHooks = nil, false
			return false
		}
		run()
		return true
	})
}
