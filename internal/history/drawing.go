package history

import (
	"iter"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
)

// Drives reports whether a viewer's client moves or predicts a spawned object itself. It draws such
// an object with no delay, and the server has had the moves and inputs that it made before it acted.
type Drives func(handle int32) bool

// maxGaps bounds the work for one object whose ancestors have all just changed their parents.
const maxGaps = 64

// Drawn returns the transform with which the client drew a spawned object, if it held it then.
func (v *Viewer) Drawn(handle int32, m Moment, drives Drives) (track.Transform, bool) {
	r := v.history.find(handle)
	return v.drawn(r, v.spans[r], m, drives)
}

// AllDrawn yields, in no order, the handles of the objects that the client held and that are still spawned.
func (v *Viewer) AllDrawn(m Moment, drives Drives) iter.Seq2[int32, track.Transform] {
	return func(yield func(int32, track.Transform) bool) {
		for r, spans := range v.spans {
			if t, ok := v.drawn(r, spans, m, drives); ok && !yield(r.handle, t) {
				return
			}
		}
	}
}

func (v *Viewer) drawn(r *record, spans []span, m Moment, drives Drives) (track.Transform, bool) {
	h, tick := v.history, uint64(m.Drawn)
	if spans = spawnAt(spans, m.Held); len(spans) == 0 || tick < h.oldest() || !r.kept || !h.spawned(r) {
		return track.Transform{}, false
	}
	d := drawing{Viewer: v, drives: drives}
	t, _ := d.inWorld(r, spans, m.Drawn, tick+1)
	return t, true
}

// spawnAt returns the spans from the spawn to the despawn between which the client held an object at tick.
func spawnAt(spans []span, tick uint64) []span {
	last := slices.IndexFunc(spans, func(s span) bool { return s.from <= tick && tick < s.until })
	if last < 0 {
		return nil
	}
	first := last
	for first > 0 && spans[first-1].spawn == spans[last].spawn {
		first--
	}
	for last+1 < len(spans) && spans[last+1].spawn == spans[last].spawn {
		last++
	}
	return spans[first : last+1]
}

// A drawing places one object on its ancestors, by the rules of netclient's spaces.go.
type drawing struct {
	*Viewer
	drives      Drives
	depth, gaps int
}

// inWorld returns how r was drawn at a moment, after the changes of parent up to the tick entered,
// and whether that may stray from where the server had it.
func (d *drawing) inWorld(r *record, spans []span, moment float64, entered uint64) (_ track.Transform, strays bool) {
	if d.history.spawned(r) && d.drives(r.handle) {
		return d.driven(r, &spans[len(spans)-1], moment, entered), true
	}
	first, end := 0, len(spans)
	for i := 1; i < end; i++ {
		switch s := &spans[i]; {
		case s.parent == spans[i-1].parent:
		case s.from > entered || float64(s.from) > moment && d.cutsTo(r, s):
			end = i
		default:
			first = i
		}
	}
	space, changed := spans[first:end], spans[first].from
	t, strays := d.inSpace(r, space, moment, entered)
	if first == 0 || moment >= float64(changed+track.MaxCatchUp) || d.gaps == maxGaps || d.cutsTo(r, &space[0]) {
		return t, strays
	}
	d.gaps++
	start := float64(changed - 1)
	before, strayed := d.inWorld(r, spans[:first], start, changed-1)
	after, willStray := d.inSpace(r, space, start, changed)
	gap := track.GapBetween(before, after, start, strayed || willStray)
	return gap.Add(t, moment, r.world[0]), strays || gap.Outlasts(moment+1)
}

// cutsTo reports whether r or its new parent teleports as r enters a space. A spawn tells of no teleport.
func (d *drawing) cutsTo(r *record, s *span) bool {
	if r.world[0].Teleports(s.from-1, s.from) {
		return true
	}
	parent := spawnAt(d.spans[s.parent], s.from)
	return len(parent) > 0 && parent[0].spawn < s.from && s.parent.world[0].Teleports(s.from-1, s.from)
}

// inSpace is inWorld for spans that all have one parent.
func (d *drawing) inSpace(r *record, spans []span, moment float64, entered uint64) (_ track.Transform, strays bool) {
	tick := uint64(moment)
	ends := [...]track.Keyframe{d.keyframe(r, spans, tick), d.keyframe(r, spans, tick+1)}
	t := track.Track(ends[:]).Between(moment, &d.history.table.World)
	if parent := spans[0].parent; parent != nil {
		t, strays = d.onParent(t, parent, max(min(tick, spans[len(spans)-1].until-1), spans[0].from), moment, entered)
	}
	return t, strays || r.ownerMoves || ends[0].Level > 0
}

// driven returns the present pose of an object that the client drives, on its parent as that was drawn.
func (d *drawing) driven(r *record, latest *span, moment float64, entered uint64) track.Transform {
	e := d.history.table.Entities[r.handle]
	if latest.parent == nil || e.Parent() == nil || e.Parent().ID != latest.parent.id {
		return track.Of(e.Pose(), e.Plane)
	}
	t, _ := d.onParent(track.Of(e.Local(), e.Plane), latest.parent, min(d.history.tick, latest.until-1), moment, entered)
	return t
}

// onParent places local on a parent that the client held at a tick.
func (d *drawing) onParent(local track.Transform, parent *record, held uint64, moment float64, entered uint64) (_ track.Transform, strays bool) {
	spans := spawnAt(d.spans[parent], held)
	if len(spans) == 0 || d.depth == state.MaxDepth {
		return local, true
	}
	d.depth++
	t, strays := d.inWorld(parent, spans, moment, entered)
	d.depth--
	return t.Compose(local), strays
}
