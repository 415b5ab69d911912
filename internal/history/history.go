// Package history lets a server work out what each client drew a moment ago.
//
// A [History] keeps the recent baselines of some types' objects and of their ancestors, once for all
// clients. A [Viewer]
// adds what is one client's own: when it held each object, and at which rate. [Claims] bounds
// what a client may say about the moment that it drew.
package history

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// A gap goes by the drawing before it, which may have had a gap too. gapsKept is how long a chain of
// those is rewound exactly.
const gapsKept = 4

// A History is the recent past of the objects of some types.
type History struct {
	table     *objects.Table
	window    uint64 // the most ticks that a query goes back
	types     []*state.Type
	records   []*record // by handle; nil for an object that is not kept
	ancestors []*record // those that are kept only for a descendant
	children  []int32   // those that have a parent in this tick
	gapTicks  uint64    // how much further back a child's drawing goes; 0 until there is a child
	tick      uint64    // the one whose frames are being made, or were last
}

// A record is the past of one spawn of an object.
type record struct {
	handle      int32
	id          uint64
	kept        bool // its type is, so queries find it
	ownerMoves  bool
	spun        bool // it has had a spin
	teleporting bool // in this tick
	world       tracks
	local       *tracks // in its parents' spaces; nil until it has one
}

// tracks has, for each rate that has been in use, the track of a client that always had that rate.
type tracks [wire.MaxLevel + 1]track.Track

// New returns a History that reaches window ticks back, and keeps no type yet.
func New(table *objects.Table, window uint64) *History {
	return &History{table: table, window: window}
}

// Keep adds a type that is not kept yet.
func (h *History) Keep(t *state.Type) { h.types = append(h.types, t) }

// BeginTick precedes the encoding of a tick's objects, which forgets their teleports. It returns the
// objects with a history that have a parent. Each of those parents needs AddAncestor.
func (h *History) BeginTick(tick uint64) (children []int32) {
	h.tick, h.children = tick, h.children[:0]
	h.records = append(h.records, make([]*record, len(h.table.Entries)-len(h.records))...)
	for _, t := range h.types {
		for _, handle := range h.table.OfType(t) {
			h.begin(handle).kept = true
		}
	}
	h.ancestors = slices.DeleteFunc(h.ancestors, func(r *record) bool { return r.kept || !h.spawned(r) })
	for _, r := range h.ancestors {
		h.begin(r.handle)
	}
	return h.children
}

func (h *History) begin(handle int32) *record {
	e := h.table.Entities[handle]
	if h.records[handle] == nil {
		h.records[handle] = &record{handle: handle, id: e.ID, ownerMoves: e.Type.OwnerMoves}
	}
	if h.records[handle].teleporting = e.Teleporting(); e.Parent() != nil {
		h.children, h.gapTicks = append(h.children, handle), gapsKept*(track.MaxCatchUp+1)
	}
	return h.records[handle]
}

// AddAncestor starts an object's history with the last tick, unless it has one. It reports whether it did.
func (h *History) AddAncestor(handle int32, baselinesOf BaselinesOf) bool {
	if h.records[handle] != nil {
		return false
	}
	r := h.begin(handle)
	if h.ancestors = append(h.ancestors, r); !h.table.Entries[handle].Born {
		h.noteAll(r, baselinesOf, track.Keyframe{Tick: h.tick - 1})
	}
	return true
}

// Baselines are an object's in one space.
type Baselines struct {
	Full   *state.Baseline
	Slow   *[wire.MaxLevel]state.Baseline // from level 1 on
	Levels uint8                          // has bit n set if level n is in use
	Spin   *wire.Motion                   // or nil. What it points to never changes
}

// BaselinesOf returns an object's Baselines in the world and, unless its Full is nil, in its parent's space.
type BaselinesOf func(handle int32) (world, local Baselines)

// EndTick notes the baselines that the tick's frames have left.
func (h *History) EndTick(baselinesOf BaselinesOf) {
	for _, handle := range h.table.Gone() {
		h.records[handle] = nil
	}
	note := func(r *record) { h.noteAll(r, baselinesOf, track.Keyframe{Tick: h.tick, Teleport: r.teleporting}) }
	for _, t := range h.types {
		for _, handle := range h.table.OfType(t) {
			note(h.records[handle])
		}
	}
	for _, r := range h.ancestors {
		note(r)
	}
}

// noteAll adds keyframes with the tick and the teleport of k.
func (h *History) noteAll(r *record, baselinesOf BaselinesOf, k track.Keyframe) {
	world, local := baselinesOf(r.handle)
	r.spun = r.spun || world.Spin != nil
	if h.note(&r.world, &world, &k); local.Full != nil {
		if r.local == nil {
			r.local = new(tracks)
		}
		h.note(r.local, &local, &k)
	}
}

func (h *History) note(ts *tracks, s *Baselines, k *track.Keyframe) {
	for levels := s.Levels | 1; levels != 0; levels &= levels - 1 {
		level, b := uint8(bits.TrailingZeros8(levels)), s.Full
		if level > 0 {
			b = &s.Slow[level-1]
		}
		if t := &ts[level]; len(*t) == 0 || k.Teleport || (*t)[len(*t)-1].Baseline != *b || (*t)[len(*t)-1].Spin != s.Spin {
			k.Baseline, k.Level, k.Spin = *b, level, s.Spin
			t.Add(*k, h.oldest()-min(h.oldest(), h.gapTicks+settleTicks(level)), &h.table.World)
		}
	}
}

// oldest returns the earliest tick that a query may still read.
func (h *History) oldest() uint64 { return h.tick - min(h.tick, h.window) }

// settleTicks is how long after a change to a level a client draws what all others at that level do:
// it has caught up, had an update, and eased that in.
func settleTicks(level uint8) uint64 { return track.MaxCatchUp + 2<<level }

// find returns the record of an object, or nil.
func (h *History) find(handle int32) *record {
	if handle == objects.None || int(handle) >= len(h.records) {
		return nil
	}
	return h.records[handle]
}

// spawned reports whether r's object has not been despawned.
func (h *History) spawned(r *record) bool {
	return h.table.Entities[r.handle] != nil && h.table.Entries[r.handle].ID == r.id
}
