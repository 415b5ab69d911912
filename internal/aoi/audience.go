package aoi

import "github.com/kagami/kagami/identity"

// An audience is what an object's visibility says about who may hold it.
type audience struct {
	visibility identity.Visibility
	team       identity.Team // under TeamOnly
}

func (ix *Index) audienceOf(o *identity.Identity) audience {
	switch visibility := o.Visibility(); {
	case visibility != identity.TeamOnly:
		return audience{visibility: visibility}
	case ix.ignoresTeams:
		return audience{}
	}
	return audience{identity.TeamOnly, o.Team()}
}

// managed reports whether the manager has a say.
func (a audience) managed() bool {
	return a.visibility == identity.DefaultVisibility || a.visibility == identity.TeamOnly
}

// shutsOut reports whether the audience is a team, and not this one.
func (a audience) shutsOut(team identity.Team) bool {
	return a.visibility == identity.TeamOnly && (team != a.team || team == identity.NoTeam)
}

// admits reports whether q is a reason to hold an object of this audience.
func (a audience) admits(q *interestQuery) bool {
	switch o := q.observer; {
	case q == &o.own:
		return true
	case q == &o.pin:
		return a.visibility != identity.ForceHidden
	default:
		return a.visibility != identity.ForceHidden && a.visibility != identity.PinnedOnly && !a.shutsOut(o.team)
	}
}

// Team returns the team that o is on now.
func (o *Observer) Team() identity.Team {
	if o.Member == nil {
		return identity.NoTeam
	}
	return o.Member.Team()
}

// settleTeams moves each observer that has changed team to the new team's groups. While no object
// is TeamOnly, an observer's team does not matter, and is left as it was.
func (ix *Index) settleTeams() {
	if ix.teamGroups == 0 {
		return
	}
	for _, o := range ix.observers {
		if team := o.Team(); team != o.team {
			ix.followTeamGroups(o, -1)
			o.team = team
			ix.followTeamGroups(o, 1)
			o.restart()
		}
	}
}

func (ix *Index) followTeamGroups(o *Observer, by int) {
	for _, view := range o.views {
		for i := range view.queries {
			q := &view.queries[i]
			for _, f := range q.buckets {
				for _, g := range f.bucket.groups {
					if g.visibility == identity.TeamOnly {
						ix.follow(q, g, by)
					}
				}
			}
		}
	}
}
