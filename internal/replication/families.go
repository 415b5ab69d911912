package replication

import (
	"math/bits"
	"sync/atomic"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A child's transform is encoded twice, for all peers at once: in the world, and in its parent's
// space. A peer is linked, and gets the second, only while it has the parent too. Neither is in
// the blocks, since a peer that got both could work out where a hidden parent is.

// families is what the peers' parents and children have in common. It is empty until an object
// is first attached.
type families struct {
	nodes   []*node // by handle; nil for an object that is not related
	news    []news  // by handle
	busy    []int32 // the objects that have news of this tick
	settled []int32 // those whose parent or children have changed in it
}

// news is what a tick has brought for a related object.
type news uint8

const (
	newsWorld      news = 1 << iota // its stream in the world has something
	newsLocal                       // its stream in its parent's space has, or its link must be stated again
	newsReparented                  // it has changed its parent
	newsCarried                     // an ancestor has moved it, and it has an owner
	newsOwner                       // it has changed hands
	newsSpin                        // one of its spins is corrected
	spinning                        // it has spins; this one outlasts the tick
)

type node struct {
	parent, sentParent int32 // now, and as of the last frame
	world, local       stream
	shift              state.Pose // from sentParent's space to parent's
}

// A stream is a related object's transform in one space.
type stream struct {
	objectRate
	updates       [wire.MaxLevel + 1]wire.Packed // of this tick
	used          atomic.Uint32                  // the levels that this tick's reviews have chosen
	lead          wire.Lead                      // of this tick, at level 0
	spin          state.Spin
	spinCorrected bool
	keptSpin      *wire.Motion // a copy of the spin, on a server that rewinds
}

// A familyEncoder is the part of an encoder that related objects need.
type familyEncoder struct {
	local state.Encoder
	busy  []int32
}

func (fs *families) used() bool { return len(fs.nodes) > 0 }

func (fs *families) node(h int32) *node {
	if int(h) >= len(fs.nodes) {
		return nil
	}
	return fs.nodes[h]
}

// routes reports whether an object's updates go to each peer apart: it is a child, or was one
// at some time in this tick.
func (fs *families) routes(h int32) bool {
	n := fs.node(h)
	return n != nil && (n.parent != objects.None || fs.news[h]&newsReparented != 0)
}

// wasChild reports whether an object had a parent at the last frame.
func (fs *families) wasChild(h int32) bool {
	n := fs.node(h)
	return n != nil && n.sentParent != objects.None
}

// tell adds news, outside the workers.
func (fs *families) tell(h int32, n news) { fs.news[h], fs.busy = fs.news[h]|n, append(fs.busy, h) }

func (n *node) stream(linked bool) *stream {
	if linked {
		return &n.local
	}
	return &n.world
}

// prepareFamilies precedes the encoding of a tick's objects.
func (r *Replicator) prepareFamilies() {
	fs, world := &r.families, &r.objects.World
	if !fs.used() && len(world.Reparented) == 0 {
		return
	}
	fs.nodes, fs.news = grown(fs.nodes, len(r.objects.Entries)), grown(fs.news, len(r.objects.Entries))
	fs.settled, world.Reparented = world.Reparented, fs.settled[:0]
	for _, h := range fs.settled {
		e := r.objects.Entities[h]
		if e == nil {
			continue
		}
		if fs.nodes[h] == nil {
			fs.nodes[h] = &node{parent: objects.None, sentParent: objects.None}
		}
		n := fs.nodes[h]
		if n.shift = e.Shift(); e.Settle() {
			n.local.endSpin()
			if n.parent = objects.None; e.Parent() != nil {
				n.parent = e.Parent().Handle
			}
			if fs.tell(h, newsReparented); r.playouts.byHandle[h] != nil {
				r.playouts.byHandle[h].Rebase(n.shift, e.Local(), e.Plane)
			}
		}
		if !e.Spins() {
			fs.news[h] &^= spinning
			n.world.endSpin()
			n.local.endSpin()
		}
	}
}

// encodeRelated follows a related object's Commit, whose record may have the whole transform.
// It returns the update if that is for the blocks, and
// reports whether the object has to be encoded again in the next tick.
func (r *Replicator) encodeRelated(enc *encoder, e *state.Entity, update wire.Packed, whole bool) (_ wire.Packed, again bool) {
	fs, h := &r.families, e.Handle
	n, fresh := fs.nodes[h], news(0)
	if e.TakeCarried() && r.objects.Entries[h].Owner != 0 {
		fresh |= newsCarried
	}
	if fs.routes(h) {
		if r.encodeStream(&n.world, &enc.Encoder, e, update, whole) {
			fresh |= newsWorld
		}
		if whole { // the shared record has ended every link
			n.local.renewed, fresh = allLevels, fresh|newsLocal
		}
		update, again = wire.Packed{}, n.world.levels != 0
	}
	if n.parent != objects.None {
		enc.local.SampleAll = enc.SampleAll
		localUpdate := enc.local.CommitLocal(e, r.tick)
		if enc.local.Whole {
			n.local.renewed = allLevels
		}
		if r.encodeStream(&n.local, &enc.local, e.LocalStream(), localUpdate, enc.local.Whole) {
			fresh |= newsLocal
		}
		again = again || n.local.levels != 0 || e.LocalStream().Motion.Moving()
	}
	if e.Spins() {
		corrected, turning := r.encodeSpins(n, e)
		if fs.news[h] |= spinning; corrected {
			fresh |= newsSpin
		}
		again = again || turning
	}
	if fresh != 0 {
		fs.news[h], enc.busy = fs.news[h]|fresh, append(enc.busy, h)
	}
	return update, again
}

const allLevels = 1<<(wire.MaxLevel+1) - 1

// encodeStream follows the Commit of e, and reports whether some level has anything to send.
func (r *Replicator) encodeStream(s *stream, enc *state.Encoder, e *state.Entity, update wire.Packed, whole bool) (sends bool) {
	if s.updates[0], sends = update, update.Len() > 0; sends {
		s.noteUpdate(r.tick)
	}
	for levels := s.levels; levels != 0; levels &= levels - 1 {
		level := uint8(bits.TrailingZeros8(levels))
		if base := &s.slow[level-1]; whole {
			*base = e.Baseline
		} else if level <= dueLevel(e.Handle, r.tick) && enc.SampleAll {
			var renewed bool
			if s.updates[level], renewed = enc.CorrectSlow(e, base, level); renewed {
				s.renewed |= 1 << level
			}
			sends = sends || s.updates[level].Len() > 0
		}
	}
	return sends || s.renewed != 0
}

func (r *Replicator) encodeSpins(n *node, e *state.Entity) (corrected, turning bool) {
	if r.correctSpin(&n.world, e, &e.Rotation); n.parent != objects.None {
		r.correctSpin(&n.local, e, &e.LocalStream().Rotation)
	}
	return n.world.spinCorrected || n.local.spinCorrected, n.world.spin.Motion.Moving() || n.local.spin.Motion.Moving()
}

func (r *Replicator) correctSpin(s *stream, e *state.Entity, rotation *state.Rotation) {
	if s.spinCorrected = s.spin.Correct(e, rotation, uint32(r.tick)); s.spinCorrected && r.history != nil {
		s.keptSpin = new(s.spin.Motion)
	}
}

func (s *stream) endSpin() { s.spin, s.keptSpin = state.Spin{}, nil }

// addChildLeads is addLead for an object whose updates go to each peer apart.
func (r *Replicator) addChildLeads(e *state.Entity, world wire.Lead) {
	n := r.families.nodes[e.Handle]
	if n.world.lead = world; n.parent != objects.None {
		n.local.lead = e.LocalStream().StandDown(r.tick)
	}
	if n.world.lead != (wire.Lead{}) || n.local.lead != (wire.Lead{}) {
		n.world.noteUpdate(r.tick)
		n.local.noteUpdate(r.tick)
		r.families.tell(e.Handle, newsWorld|newsLocal)
	}
}

// routeFamilies tells each peer which of the objects that it holds have become children.
func (r *Replicator) routeFamilies() {
	fs := &r.families
	if !fs.used() {
		return
	}
	for i := range r.changes.encoders {
		enc := &r.changes.encoders[i]
		fs.busy, enc.busy = append(fs.busy, enc.busy...), enc.busy[:0]
	}
	for _, h := range fs.settled {
		if fs.news[h]&newsReparented != 0 && fs.nodes[h].sentParent == objects.None && !r.objects.Entries[h].Born {
			r.EachObserver(h, func(p *Peer) {
				if p.current && p.absence == nil {
					p.family.joined = append(p.family.joined, h)
				}
			})
		}
	}
	for _, h := range fs.busy {
		if fs.news[h]&(newsCarried|newsReparented) != 0 {
			r.correctUnlinkedOwner(h)
		}
	}
}

// endFamilies drops what was kept for the tick's frames.
func (r *Replicator) endFamilies() {
	fs := &r.families
	if !fs.used() {
		return
	}
	for h := firstReviewed(r.tick); r.rates.active && h < len(fs.nodes); h += reviewTicks {
		if n, e := fs.nodes[h], r.objects.Entities[h]; n != nil && e != nil {
			r.renewStreamLevels(n, e)
		}
	}
	for _, h := range fs.busy {
		n := fs.nodes[h]
		n.sentParent, fs.news[h] = n.parent, fs.news[h]&spinning
		if n.parent == objects.None {
			n.world.levels = 0 // its ordinary rates take over
		}
		n.world.endTick()
		n.local.endTick()
	}
	fs.busy = fs.busy[:0]
	for _, h := range fs.settled {
		if e := r.objects.Entities[h]; e != nil && e.ForgetFamily() {
			fs.nodes[h] = nil
		}
	}
	for _, h := range r.objects.Gone() {
		fs.nodes[h], fs.news[h] = nil, 0
	}
}

func (r *Replicator) renewStreamLevels(n *node, e *state.Entity) {
	world, local := uint8(n.world.used.Swap(0)), uint8(n.local.used.Swap(0))
	if n.world.useLevels(world, e, r.phaseOf(e.Handle)); n.parent != objects.None {
		n.local.useLevels(local, e.LocalStream(), r.phaseOf(e.Handle))
	} else {
		n.local.levels = 0
	}
}

func (s *stream) endTick() {
	s.updates, s.lead, s.renewed, s.spinCorrected = [len(s.updates)]wire.Packed{}, wire.Lead{}, 0, false
}
