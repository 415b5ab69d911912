package aoi

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/cast"
)

// A vision stands in for a SharedVision. In an index of its own, each team is an observer
// whose viewpoints are its look-outs. To the index outside it is then an exact keyed
// manager, which files an object under each team that it belongs to or is revealed to.
type vision struct {
	inner    *Index
	teams    map[identity.Team]*Observer
	looksFor []identity.Team   // by handle; NoTeam unless it is a look-out
	revealed [][]identity.Team // by handle, sorted
	idle     []identity.Team   // teams that may have lost their last look-out
	touched  []int32
	marks    Marks
}

func (v *vision) add(h int32, id *identity.Identity) {
	v.looksFor, v.revealed = grown(v.looksFor, h), grown(v.revealed, h)
	v.inner.add(h, id)
}

func (v *vision) remove(h int32) {
	v.enlist(h, identity.NoTeam)
	v.inner.remove(h)
}

// enlist makes h a look-out of team alone.
func (v *vision) enlist(h int32, team identity.Team) {
	old := v.looksFor[h]
	if old == team {
		return
	}
	if v.looksFor[h] = team; old != identity.NoTeam {
		v.inner.RemoveViewpoint(v.teams[old], h)
		v.idle = append(v.idle, old)
	}
	if team == identity.NoTeam {
		return
	}
	if v.teams[team] == nil {
		v.teams[team] = &Observer{Owner: team}
		v.inner.AddObserver(v.teams[team])
	}
	v.inner.AddViewpoint(v.teams[team], h)
}

// settle returns touched, with the objects added that some team has gained or lost.
func (v *vision) settle(touched []int32) []int32 {
	v.marks.Reset(len(v.inner.items))
	for _, h := range touched {
		v.marks.Add(h)
		if id := v.inner.items[h].id; id != nil && id.IsLookout() {
			v.enlist(h, id.Team())
		} else {
			v.enlist(h, identity.NoTeam)
		}
	}
	v.inner.settle(touched, nil)
	v.touched = append(v.touched[:0], touched...)
	for o := range v.inner.WithEvents {
		v.reveal(o.Left(), o.Owner.(identity.Team), false)
		v.reveal(o.Entered(), o.Owner.(identity.Team), true)
	}
	v.inner.Commit()
	for _, team := range v.idle {
		if o := v.teams[team]; o != nil && !o.Active() {
			v.inner.RemoveObserver(o)
			delete(v.teams, team)
		}
	}
	v.idle = v.idle[:0]
	return v.touched
}

func (v *vision) reveal(handles []int32, team identity.Team, revealed bool) {
	for _, h := range handles {
		if i, _ := slices.BinarySearch(v.revealed[h], team); revealed {
			v.revealed[h] = slices.Insert(v.revealed[h], i, team)
		} else {
			v.revealed[h] = slices.Delete(v.revealed[h], i, i+1)
		}
		if v.marks.Add(h) {
			v.touched = append(v.touched, h)
		}
	}
}

func (v *vision) Sees(viewer, object *identity.Identity) bool {
	team := viewer.Team()
	return team != identity.NoTeam && (team == object.Team() || slices.Contains(v.revealed[cast.Entity(object).Handle], team))
}

func (v *vision) Traits() interest.Traits {
	return interest.Traits{Pure: true, Exact: true, Concurrent: true}
}

func (v *vision) AppendKeys(keys []interest.Key, o *identity.Identity) []interest.Key {
	keys, _ = v.AppendWatched(keys, o)
	for _, team := range v.revealed[cast.Entity(o).Handle] {
		if team != o.Team() {
			keys = append(keys, interest.Key{X: int64(team)})
		}
	}
	return keys
}

func (v *vision) AppendWatched(keys []interest.Key, viewer *identity.Identity) ([]interest.Key, bool) {
	if viewer.Team() != identity.NoTeam {
		keys = append(keys, interest.Key{X: int64(viewer.Team())})
	}
	return keys, true
}
