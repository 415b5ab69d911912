// Package history lets a server work out what each client drew a moment ago.
//
// A [History] keeps the recent baselines of some types' objects, once for all clients. A [Viewer]
// adds what is one client's own: when it held each object, and at which rate. [Claims] bounds
// what a client may say about the moment that it drew.
package history

import (
	"math/bits"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// A History is the recent past of the objects of some types.
type History struct {
	table   *objects.Table
	window  uint64 // the most ticks that a query goes back
	types   []*state.Type
	records []*record // by handle; nil for an object that is not kept
	tick    uint64    // the one whose frames are being made, or were last
}

// A record is the past of one spawn of an object.
type record struct {
	handle      int32
	id          uint64
	teleporting bool // in this tick
	// levels has, for each rate that has been in use, the track of a client that always had that rate.
	levels [wire.MaxLevel + 1]track.Track
}

// New returns a History that reaches window ticks back, and keeps no type yet.
func New(table *objects.Table, window uint64) *History {
	return &History{table: table, window: window}
}

// Keep adds a type that is not kept yet.
func (h *History) Keep(t *state.Type) { h.types = append(h.types, t) }

// BeginTick precedes the encoding of a tick's objects, which forgets their teleports.
func (h *History) BeginTick(tick uint64) {
	h.tick = tick
	h.records = append(h.records, make([]*record, len(h.table.Entries)-len(h.records))...)
	for _, t := range h.types {
		for _, handle := range h.table.OfType(t) {
			e := h.table.Entities[handle]
			if h.records[handle] == nil {
				h.records[handle] = &record{handle: handle, id: e.ID}
			}
			h.records[handle].teleporting = e.Teleporting()
		}
	}
}

// SlowBaselines returns an object's baselines from level 1 on, and has bit n of levels set if level n is in use.
type SlowBaselines func(handle int32) (levels uint8, baselines *[wire.MaxLevel]state.Baseline)

// EndTick notes the baselines that the tick's frames have left.
func (h *History) EndTick(slow SlowBaselines) {
	for _, handle := range h.table.Gone() {
		h.records[handle] = nil
	}
	for _, t := range h.types {
		for _, handle := range h.table.OfType(t) {
			r := h.records[handle]
			h.note(r, 0, &h.table.Entities[handle].Baseline)
			for levels, baselines := slow(handle); levels != 0; levels &= levels - 1 {
				level := uint8(bits.TrailingZeros8(levels))
				h.note(r, level, &baselines[level-1])
			}
		}
	}
}

func (h *History) note(r *record, level uint8, b *state.Baseline) {
	if t := &r.levels[level]; len(*t) == 0 || r.teleporting || (*t)[len(*t)-1].Baseline != *b {
		oldest := h.oldest() - min(h.oldest(), settleTicks(level))
		t.Add(track.Keyframe{Tick: h.tick, Baseline: *b, Level: level, Teleport: r.teleporting}, oldest, &h.table.World)
	}
}

// oldest returns the earliest tick that a query may still read.
func (h *History) oldest() uint64 { return h.tick - min(h.tick, h.window) }

// settleTicks is how long after a change to a level a client draws what all others at that level do:
// it has caught up, had an update, and eased that in.
func settleTicks(level uint8) uint64 { return track.MaxCatchUp + 2<<level }

// find returns the record of an object, or nil.
func (h *History) find(handle int32) *record {
	if int(handle) >= len(h.records) {
		return nil
	}
	return h.records[handle]
}

// spawned reports whether r's object has not been despawned.
func (h *History) spawned(r *record) bool {
	return h.table.Entities[r.handle] != nil && h.table.Entries[r.handle].ID == r.id
}
