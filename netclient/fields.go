package netclient

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// InterpolatedField is [Client.Interpolated] for a field of o that is tagged `sync:"interpolate"`:
// a float, a Vec3 or a Quat. It returns the field's value at the moment that is drawn, between
// those of two ticks. A field that the client itself writes is not delayed, nor is one of an object
// that the client does not have. It panics if the field is not o's, or lacks the tag.
func InterpolatedField[V any](c *Client, o identity.Object, field *identity.Var[V]) V {
	if field == nil || cast.EntityOf(o) == nil {
		panic("kagami: InterpolatedField was given a nil object or field")
	}
	r := c.find(o)
	if r == nil {
		return field.Get()
	}
	f := r.fieldAt(unsafe.Pointer(field))
	switch {
	case f == nil:
		panic(fmt.Sprintf("kagami: InterpolatedField was given a %s, and a field that is not one of its synced fields", r.bound.Name))
	case !f.Interpolated:
		panic(fmt.Sprintf("kagami: field %s of a %s is not tagged `sync:\"interpolate\"`", f.Name, r.bound.Name))
	case r.predicted != nil && slices.Contains(r.predicted.fields, f):
		return state.FromComponents[V](f.Kind, c.session.drawPredictedField(r.predicted, f))
	case r.writes(f):
		return field.Get()
	}
	return state.FromComponents[V](f.Kind, r.fields.tracks[f.Index].at(c.session.momentOf(r), f.Kind, r.track))
}

// fieldAt returns the synced field of the game's object that is at an address, or nil.
func (r *replica) fieldAt(address unsafe.Pointer) *state.FieldInfo {
	base := reflect.ValueOf(r.object).UnsafePointer()
	for _, f := range r.bound.local.Fields {
		if unsafe.Add(base, f.Offset) == address {
			return f
		}
	}
	return nil
}

// writes reports whether the client itself writes a field.
func (r *replica) writes(f *state.FieldInfo) bool {
	return r.owned() && f.OwnerWrites || r.predicted != nil && f.Predicted
}

// fieldTracks are the recent values of an object's interpolated fields.
type fieldTracks struct {
	tracks []fieldTrack // by the client's index
	access wire.Access  // as of the latest frame
}

type fieldTrack []fieldKey

// A fieldKey is the value that a frame has given a field.
type fieldKey struct {
	tick  uint64
	value state.Components
	jumps bool // the value before it is not one that the field had in the tick before
}

// trackChanges notes the values of interpolated fields in some of the latest frame's records.
func (s *session) trackChanges(records []wire.Record) {
	if s.interpolatesFields {
		for i := range records {
			s.trackValues(&records[i])
		}
	}
}

// trackNewFields is trackChanges for the rest of a frame, where fields start from zero.
func (s *session) trackNewFields(f *wire.Frame) {
	if !s.interpolatesFields {
		return
	}
	for i := range f.Spawns {
		r := s.latest(f.Spawns[i].ID)
		isNew := r.fields == nil
		if r.object != nil && isNew && r.bound.local.Interpolates() {
			r.fields = &fieldTracks{tracks: make([]fieldTrack, len(r.bound.local.Fields))}
		}
		s.restartFields(r, func(audience wire.Access) bool { return isNew || audience == 0 })
		s.trackValues(&f.Spawns[i].Record)
	}
	for _, change := range f.Access {
		if r := s.latest(change.ID); r != nil && r.fields != nil {
			kept := r.fields.access & change.Access
			if r.fields.access = change.Access; f.CatchUp {
				kept = 0
			}
			s.restartFields(r, func(audience wire.Access) bool { return audience&^kept != 0 })
		}
	}
	s.trackChanges(f.Private)
}

// restartFields makes the fields of some audiences zero. The frame's records then give the others.
func (s *session) restartFields(r *replica, restarts func(audience wire.Access) bool) {
	if r.fields == nil {
		return
	}
	for i, f := range r.bound.fields {
		if f != nil && f.Interpolated && restarts(r.bound.Fields[i].Audience) {
			r.fields.tracks[f.Index].add(fieldKey{tick: s.tick, jumps: true}, s.clock.oldest(s.tick))
		}
	}
}

func (s *session) trackValues(record *wire.Record) {
	if len(record.Values) == 0 {
		return
	}
	r := s.latest(record.ID)
	if r == nil || r.fields == nil {
		return
	}
	for _, value := range record.Values {
		if f := r.bound.fields[value.Field]; f != nil && f.Interpolated {
			key := fieldKey{tick: s.tick, value: state.ReadComponents(f.Kind, value.Encoded)}
			r.fields.tracks[f.Index].add(key, s.clock.oldest(s.tick))
		}
	}
}

// add appends k, in place of a key of the same tick. It may drop those that no tick from oldest on needs.
func (t *fieldTrack) add(k fieldKey, oldest uint64) {
	keys := *t
	if n := len(keys); n > 0 && keys[n-1].tick == k.tick {
		keys, k.jumps = keys[:n-1], k.jumps || keys[n-1].jumps
	} else if n > 0 && n == cap(keys) {
		keys = slices.Delete(keys, 0, keys.index(oldest))
	}
	keys = append(keys, k)
	*t = keys
}

// index returns the key that stands at tick, or the first if tick is before them all.
func (t fieldTrack) index(tick uint64) int {
	return sort.Search(len(t)-1, func(i int) bool { return t[i+1].tick > tick })
}

// at returns the value at a moment. It jumps when the object's transform does.
func (t fieldTrack) at(moment float64, kind wire.Kind, transforms track.Track) state.Components {
	if len(t) == 0 { // the server lacks the field
		return state.Components{}
	}
	whole, fraction := math.Modf(moment)
	tick := uint64(whole)
	i := t.index(tick)
	if fraction == 0 || i+1 == len(t) || t[i+1].tick != tick+1 || t[i+1].jumps || transforms.Teleports(tick, tick+1) {
		return t[i].value
	}
	return mix(t[i].value, t[i+1].value, fraction, kind)
}

// mix returns the value a fraction of the way from a to b, or a if there is nothing between them.
func mix(a, b state.Components, fraction float64, kind wire.Kind) (mixed state.Components) {
	if kind == wire.KindQuat {
		from, okFrom := state.Quat{X: a[0], Y: a[1], Z: a[2], W: a[3]}.Unit()
		to, okTo := state.Quat{X: b[0], Y: b[1], Z: b[2], W: b[3]}.Unit()
		if !okFrom || !okTo {
			return a
		}
		q := track.Slerp(from, to, fraction)
		return state.Components{q.X, q.Y, q.Z, q.W}
	}
	for i := range mixed {
		if mixed[i] = a[i] + (b[i]-a[i])*fraction; math.IsNaN(mixed[i]) || math.IsInf(mixed[i], 0) {
			return a
		}
	}
	return mixed
}
