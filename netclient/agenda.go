package netclient

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// An agenda is what the callbacks are to hear of the frame that has been applied.
type agenda struct {
	leaving    []*replica
	left       map[uint64]*replica // the same, by netId
	dethroned  *replica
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
	run   func()
}

type call struct {
	wire.Call
	target *replica
}

func byNetID(a, b *replica) int { return cmp.Compare(a.id, b.id) }

func (a *agenda) leave(r *replica) {
	if a.left == nil {
		a.left = map[uint64]*replica{}
	}
	a.left[r.id], a.leaving = r, append(a.leaving, r)
}

func (s *session) addHook(e *state.Entity, field int, run func()) {
	s.agenda.hooks = append(s.agenda.hooks, hook{e.ID, field, run})
	if slot := wire.FirstFieldSlot + field; e.Type.OwnerWrites(slot) {
		s.held(e.ID).claim(slot).hookedAt = s.tick
	}
}

// abandon drops all of a frame but its departures, which the callbacks must still hear of.
func (a *agenda) abandon() { *a = agenda{leaving: a.leaving, left: a.left} }

func (a *agenda) reset() {
	if len(a.leaving) > 64 { // clearing a map costs as much as it ever held
		a.left = nil
	}
	clear(a.left)
	*a = agenda{
		leaving: emptied(a.leaving), left: a.left, arriving: emptied(a.arriving), reassigned: emptied(a.reassigned),
		hooks: emptied(a.hooks), calls: emptied(a.calls), lastCalls: emptied(a.lastCalls),
	}
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// announce runs the callbacks, in the order that the package's documentation gives.
func (s *session) announce() {
	a := &s.agenda
	defer a.reset()
	slices.SortStableFunc(a.hooks, func(a, b hook) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.field, b.field)) })
	s.announceDepartures()
	if r := a.dethroned; r != nil && r != s.player {
		s.tellPlayer(r, false)
	}
	if a.scene {
		s.announceScene()
	}
	s.announceArrivals()
	slices.SortFunc(a.reassigned, byNetID)
	for _, r := range a.reassigned {
		s.tellStanding(r)
	}
	for _, h := range a.hooks {
		if h.run != nil {
			h.run()
		}
	}
	for _, c := range a.calls {
		s.dispatch(c)
	}
}

func (s *session) announceDepartures() {
	a := &s.agenda
	slices.SortFunc(a.leaving, byNetID)
	slices.SortStableFunc(a.lastCalls, func(a, b call) int { return byNetID(a.target, b.target) })
	hooks, calls := a.hooks, a.lastCalls
	for _, r := range a.leaving {
		for ; len(hooks) > 0 && hooks[0].id <= r.id; hooks = hooks[1:] {
			if h := &hooks[0]; h.id == r.id {
				h.run()
				h.run = nil
			}
		}
		for ; len(calls) > 0 && calls[0].target == r; calls = calls[1:] {
			s.dispatch(calls[0])
		}
		if r.object != nil {
			s.tellDespawn(r)
		}
	}
}

func (s *session) tellDespawn(r *replica) {
	s.tellPlayer(r, false)
	r.access = 0
	s.tellOwned(r)
	if r.entity.Detach(); r.toldSpawn {
		for _, callback := range s.onDespawn.For(r.bound.local) {
			callback(r.object, r.departure)
		}
	}
	if e := cast.EntityOf(r.object); s.shown[e] == r {
		delete(s.shown, e)
	}
}

func (s *session) announceArrivals() {
	arriving := s.agenda.arriving
	slices.SortFunc(arriving, byNetID)
	if i := slices.Index(arriving, s.player); i >= 0 {
		copy(arriving[i:], arriving[i+1:])
		arriving[len(arriving)-1] = s.player
	}
	if s.host != nil {
		for _, r := range arriving {
			s.shown[cast.EntityOf(r.object)] = r
		}
	}
	for _, r := range arriving {
		r.toldSpawn, s.announcing = true, r
		for _, callback := range s.onSpawn.For(r.bound.local) {
			callback(r.object)
		}
		s.tellStanding(r)
	}
	s.announcing = nil
}

// tellStanding brings the callbacks up to date on whether r is owned, and is the player.
func (s *session) tellStanding(r *replica) {
	if r.toldSpawn && !r.gone {
		s.tellOwned(r)
		s.tellPlayer(r, r == s.player)
	}
}

func (s *session) tellOwned(r *replica) {
	if r.toldOwned != r.owned() {
		r.toldOwned = r.owned()
		for _, callback := range s.onAuthority.For(r.bound.local) {
			callback(r.object, r.toldOwned)
		}
	}
}

func (s *session) tellPlayer(r *replica, isPlayer bool) {
	if r.toldPlayer != isPlayer {
		r.toldPlayer = isPlayer
		for _, callback := range s.onLocalPlayer.For(r.bound.local) {
			callback(r.object, isPlayer)
		}
	}
}
