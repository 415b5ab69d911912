package netclient

import (
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// An eventQueue is what the callbacks are to hear of the frame that has been applied.
type eventQueue struct {
	leaving    []*replica
	left       map[uint64]*replica // the same, by netId
	oldPlayer  *replica
	scene      bool
	arriving   []*replica
	reassigned []*replica // those whose owner, or whose being the player, may have changed
	hooks      []hook
	calls      []call
	lastCalls  []call // to objects that leave
}

type hook struct {
	id    uint64
	field int
	run   func() // nil once it has run
}

type call struct {
	wire.Call
	target *replica
}

func (q *eventQueue) leave(r *replica) {
	if q.left == nil {
		q.left = map[uint64]*replica{}
	}
	q.left[r.id], q.leaving = r, append(q.leaving, r)
}

func (s *session) queueHook(e *state.Entity, field int, run func()) {
	s.events.hooks = append(s.events.hooks, hook{e.ID, field, run})
	if slot := wire.FirstFieldSlot + field; e.Type.OwnerWrites(slot) {
		s.held(e.ID).ownedSlot(slot).hookedAt = s.tick
	}
}

func (q *eventQueue) empty() bool {
	return len(q.leaving)+len(q.arriving)+len(q.reassigned)+len(q.hooks)+len(q.calls) == 0 && q.oldPlayer == nil && !q.scene
}

// abandon drops all of a frame but its departures, which the callbacks must still hear of.
func (q *eventQueue) abandon() { *q = eventQueue{leaving: q.leaving, left: q.left} }

func (q *eventQueue) reset() {
	if len(q.leaving) > 64 { // clearing a map costs as much as it ever held
		q.left = nil
	}
	clear(q.left)
	*q = eventQueue{
		leaving: emptied(q.leaving), left: q.left, arriving: emptied(q.arriving), reassigned: emptied(q.reassigned),
		hooks: emptied(q.hooks), calls: emptied(q.calls), lastCalls: emptied(q.lastCalls),
	}
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}
