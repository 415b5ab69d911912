// Package state is the inside of a replicated object: what it holds, what was last sent
// of it, and how the difference is written and read. Package identity is its public face.
package state

import (
	"fmt"
	"unsafe"

	"github.com/kagami/kagami/internal/wire"
)

// Visibility converts to identity.Visibility.
type Visibility uint8

// The visibilities.
const (
	Default Visibility = iota
	ForceHidden
	ForceShown
	TeamOnly
	PinnedOnly
)

type changes uint8

// The first three are the bits of a record's extras.
const (
	teleported      changes = wire.ExtraTeleport
	changedTeam     changes = wire.ExtraTeam
	changedScene    changes = wire.ExtraScene
	changedPosition changes = 1 << 4
	changedRotation changes = 1 << 5
	newborn         changes = 1 << 6
	listed          changes = 1 << 7 // it is in World.Touched

	extraChanges = teleported | changedTeam | changedScene
)

// marks are facts about an entity that are needed when it moves.
type marks uint8

const (
	guarded      marks = 1 << iota // a move needs a check or a report
	private                        // its type has private fields
	visibleRange                   // one is set
	related                        // it has a family
	ghost                          // another zone runs it
)

// An Entity is the state behind an identity.Identity. All that a tick needs of an object that
// has only moved and turned comes before its Rotation.Tilt: three cache lines.
type Entity struct {
	Position     Vec3
	World        *World  // nil unless spawned
	dirty        uint32  // bit i%32 for field i
	Handle       int32   // the world's dense number for it, reused after a despawn
	safeDistance float32 // how far it may yet move before its steady keys must be read again
	changed      changes
	queued       bool // no list needs to hear of the next change
	marks        marks
	Plane        Plane
	trail        trail
	Baseline     // of the full rate, or on a client of its own
	Rotation     Rotation

	ID         uint64
	Team       int32
	Visibility Visibility
	Lookout    bool
	Stays      bool // it outlives its owner
	Destroyed  bool

	ViewRange, visibleRange float64
	Scene                   string
	Type                    *Type
	Self                    any // the user's struct, by pointer
	extras                  *extras
	Level                   uint8 // the rate at which a client's copy is updated
	FollowsOwner            bool  // it changes scene with its owner
	LocallyOwned            bool  // a client's copy whose transform is the client's to write
}

// MarkReplicated implements pack.Replicated, so that no object travels by value.
func (*Entity) MarkReplicated() {}

// HasPrivate reports whether the type of a spawned entity has private fields.
func (e *Entity) HasPrivate() bool { return e.marks&private != 0 }

// Teleporting reports whether the entity has been teleported since its Commit.
func (e *Entity) Teleporting() bool { return e.changed&teleported != 0 }

// VisibleRange returns the visible range, or 0.
func (e *Entity) VisibleRange() float64 {
	if e.marks&visibleRange == 0 {
		return 0
	}
	return e.visibleRange
}

// SetVisibleRange sets the visible range.
func (e *Entity) SetVisibleRange(r float64) { e.visibleRange, e.marks = r, e.marks|visibleRange }

// extras is what few entities need. Its first three lists go by field index.
type extras struct {
	hooks        [][]any  // each a func of the field's own hook type
	packed       [][]byte // the encodings last sent
	written      []string // the encodings that guarded Vars were last written with, if they are kept
	pendingHooks []func() // on a server, the changes that hooks have yet to hear of
	standIn      *standIn // on a server, while it is not drawn where it is
	runningHooks bool     // pendingHooks is being worked off
	family       *family
}

func (e *Entity) extra() *extras {
	if e.extras == nil {
		e.extras = new(extras)
	}
	return e.extras
}

// Base returns the address of the user's struct.
func (e *Entity) Base() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(e), -int(e.Type.Offset)) }

// Field returns the entity's field f.
func (e *Entity) Field(f *FieldInfo) Field { return f.Access(unsafe.Add(e.Base(), f.Offset)) }

// Attach makes the entity part of w. On an error nothing has changed.
func (e *Entity) Attach(w *World, t *Type, self any, id uint64, handle int32) error {
	err := e.join(w, t, self, id, handle)
	if err == nil {
		e.touch(newborn)
	}
	return err
}

// join is Attach that tells nobody.
func (e *Entity) join(w *World, t *Type, self any, id uint64, handle int32) error {
	was := *e
	e.Type, e.extras = t, nil
	if !w.Remote {
		for _, f := range t.Held {
			if err := e.Field(f).rebase(e, f); err != nil {
				*e = was
				return fmt.Errorf("field %s: %w", f.Name, err)
			}
		}
	}
	e.World, e.Plane, e.Self, e.ID, e.Handle = w, w.Plane, self, id, handle
	e.dirty, e.changed, e.queued, e.safeDistance = 0, 0, w.Remote, 0
	if w.Remote || t.OwnerMoves {
		e.marks |= guarded
	}
	if t.Audiences != 0 {
		e.marks |= private
	}
	for _, f := range t.held(w) {
		e.Field(f).attach(Slot{entity: e, index: uint16(f.Index), guarded: w.Remote || f.OwnerWrites})
	}
	return nil
}

// Detach returns the entity to being a plain struct. It keeps its values and its netId.
func (e *Entity) Detach() {
	e.LeaveFamily()
	for _, f := range e.Type.held(e.World) {
		e.Field(f).detach()
	}
	e.World, e.extras, e.marks, e.LocallyOwned = nil, nil, e.marks&visibleRange, false
}

func (e *Entity) touch(c changes) {
	e.changed |= c
	if !e.queued && e.World != nil {
		e.enqueue()
	}
}

func (e *Entity) enqueue() {
	w := e.World
	e.queued = true
	if e.changed&listed == 0 {
		e.changed |= listed
		w.Touched = append(w.Touched, e.Handle)
		if next := w.upcoming(); next != nil {
			next.PrefetchMotion()
		}
	}
	if w.Querying {
		w.Stale = append(w.Stale, e.Handle)
	}
}

// Rearm makes the next change put the entity in World.Stale again.
func (e *Entity) Rearm() { e.queued = false }

// Invalidate makes interest read the entity again.
func (e *Entity) Invalidate() {
	e.safeDistance = 0
	e.touch(0)
}
