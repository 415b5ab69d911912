package interest

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/shape"
)

// SharedVision is fog of war. A viewer sees its team's objects, and whatever sight lets
// one of its team's look-outs see in that look-out's own scene. Mark heroes and wards with
// identity.Identity.SetLookout; they need no owner. A viewer with no team sees nothing.
//
// Sight is worked out once for each team, however many viewers the team has. The result
// serves one server at a time.
func SharedVision(sight Manager) Manager {
	return &sharedVision{sight: sight, teamOf: map[*identity.Identity]identity.Team{}, lookouts: map[identity.Team][]*identity.Identity{}}
}

type sharedVision struct {
	shape.Exclusive
	sight    Manager
	teamOf   map[*identity.Identity]identity.Team // of each look-out
	lookouts map[identity.Team][]*identity.Identity
}

func (s *sharedVision) Sees(viewer, object *identity.Identity) bool {
	team := viewer.Team()
	if team == identity.NoTeam {
		return false
	}
	return object.Team() == team || slices.ContainsFunc(s.lookouts[team], func(lookout *identity.Identity) bool {
		return lookout.Scene() == object.Scene() && s.sight.Sees(lookout, object)
	})
}

func (s *sharedVision) Shape() (shape.Op, []Manager) { return shape.SharedVision, []Manager{s.sight} }
func (s *sharedVision) String() string               { return "SharedVision" }

func (s *sharedVision) Update(o *identity.Identity) {
	team := identity.NoTeam
	if o.IsLookout() {
		team = o.Team()
	}
	if team == s.teamOf[o] {
		return
	}
	s.Remove(o)
	if team != identity.NoTeam {
		s.teamOf[o], s.lookouts[team] = team, append(s.lookouts[team], o)
	}
}

func (s *sharedVision) Remove(o *identity.Identity) {
	team, ok := s.teamOf[o]
	if !ok {
		return
	}
	delete(s.teamOf, o)
	i := slices.Index(s.lookouts[team], o)
	if s.lookouts[team] = slices.Delete(s.lookouts[team], i, i+1); len(s.lookouts[team]) == 0 {
		delete(s.lookouts, team)
	}
}
