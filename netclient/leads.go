package netclient

import (
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// A lead puts an object ahead of its baseline for one tick; see wire.Lead.
type lead struct {
	wire.Lead
	tick   uint64
	listed bool // it is in session.leading
}

// takeLeads notes a frame's leads, before anything that takes the server's transform as the owner's.
func (s *session) takeLeads(leads []wire.ObjectLead) {
	for _, l := range leads {
		r := s.held(l.ID)
		if r.lead == nil {
			r.lead = new(lead)
		}
		if !r.lead.listed {
			s.leading = append(s.leading, r)
		}
		*r.lead = lead{l.Lead, s.tick, true}
	}
}

// followLeads places the objects that have a lead in this tick, or had one in the last.
func (s *session) followLeads() {
	s.leading = slices.DeleteFunc(s.leading, func(r *replica) bool {
		if s.keepsUp(r) {
			if r.follows() {
				s.place(r)
			}
			r.lead.listed = r.lead.tick == s.tick
		}
		return r.gone || !r.lead.listed
	})
}

// follows reports whether r's transform is to be the server's. One that left view stays where it
// was last seen. One that was despawned had its last check.
func (r *replica) follows() bool {
	return !r.entity.LocallyOwned && (!r.gone || r.departure == Unspawned || r.departure == Destroyed)
}

// place gives r the server's transform as of this tick.
func (s *session) place(r *replica) {
	if l := r.lead; l != nil && l.tick == s.tick {
		r.entity.FollowLead(&l.Lead, uint32(s.tick), s.world.Quantum)
	} else {
		r.entity.Follow(uint32(s.tick), s.world.Quantum)
	}
}
