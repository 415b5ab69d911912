package objects

import (
	"cmp"
	"errors"
	"slices"
)

// MaxID is the highest netId. A float64 holds it exactly, for clients that have no other numbers.
const MaxID = 1<<53 - 1

// ErrNoIDs is netserver.ErrNoIDs.
var ErrNoIDs = errors.New("kagami: the server has given out all the netIds of its range")

// A Span is the ids from First to Last, both included.
type Span struct{ First, Last uint64 }

// Has reports whether id is in the span.
func (s Span) Has(id uint64) bool { return s.First <= id && id <= s.Last }

// Overlaps reports whether the two have an id in common.
func (s Span) Overlaps(other Span) bool { return max(s.First, other.First) <= min(s.Last, other.Last) }

// IDs gives out a server's netIds, and knows which it has had.
type IDs struct {
	Range Span
	Next  uint64 // past the range once that is used up

	given []Span // the ranges that the game has set
	from  uint64 // all from here to Next were given out
	used  []Span // in order: the others that were, and those that Use was told of
}

// Ranged reports whether the game has set a range, and so answers for its being this server's alone.
func (ids *IDs) Ranged() bool { return len(ids.given) > 0 }

// Left returns how many ids are yet to be given out.
func (ids *IDs) Left() uint64 { return ids.Range.Last + 1 - ids.Next }

// Apart reports whether the server has ranges, and none of them overlaps r.
func (ids *IDs) Apart(r Span) bool {
	return ids.Ranged() && !slices.ContainsFunc(ids.given, r.Overlaps)
}

// SkipTo makes next the next id. Those that it passes over do not count as used.
func (ids *IDs) SkipTo(next uint64) {
	if next == ids.Next {
		return
	}
	if ids.from < ids.Next {
		ids.used = append(ids.used, Span{ids.from, ids.Next - 1})
		ids.Use(nil)
	}
	ids.from, ids.Next = next, next
}

// Use notes ids that came from elsewhere, none of which is Used.
func (ids *IDs) Use(list []uint64) {
	for _, id := range list {
		if last := len(ids.used) - 1; last >= 0 && ids.used[last].Last+1 == id {
			ids.used[last].Last = id
		} else {
			ids.used = append(ids.used, Span{id, id})
		}
	}
	slices.SortFunc(ids.used, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
}

// Used reports whether id was given out, or passed to Use.
func (ids *IDs) Used(id uint64) bool {
	i, _ := slices.BinarySearchFunc(ids.used, id, func(s Span, id uint64) int { return cmp.Compare(s.Last, id) })
	return ids.from <= id && id < ids.Next || i < len(ids.used) && ids.used[i].Has(id)
}

// SetRange makes the next ids come from r, which is not empty, unless some id of it has been used.
func (t *Table) SetRange(r Span) bool {
	ids := &t.IDs
	if r.Overlaps(Span{ids.from, ids.Next - 1}) || slices.ContainsFunc(ids.used, r.Overlaps) ||
		slices.ContainsFunc(t.Entries, func(e Entry) bool { return r.Has(e.ID) && !e.Ghost }) {
		return false
	}
	ids.SkipTo(r.First)
	ids.Range, ids.given = r, append(ids.given, r)
	for _, e := range t.Entries {
		ids.avoid(e.ID)
	}
	return true
}
