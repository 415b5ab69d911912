package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// An owner moves a child in the space that it has the child's baseline in. A change of parent must
// not void the moves on their way, or the owner would jump back. So it raises the write sequence,
// and both sides take what was in the old space to the new one by the same shift.

// maxFormerSpaces bounds the changes of parent that an owner has yet to answer with a move.
const maxFormerSpaces = 32

// An ownerSpace is the space that an object's owner has it in.
type ownerSpace struct {
	parent uint64 // a netId, or 0 for the world
	// former takes a move to that space from each of the sequences just before sequence.
	// Any correction since has voided them.
	former   []state.Pose
	sequence uint64
}

// ownerDrives reports whether an object's owner keeps a transform of its own for it.
func (r *Replicator) ownerDrives(h int32) bool {
	entry := &r.objects.Entries[h]
	return entry.Owner != 0 && entry.Type.OwnerMoves
}

// formerSpace returns where a stale sequence of the transform is in former, or -1 if it is void.
func (private *privateState) formerSpace(sequence uint64) int {
	sp := private.space
	if sp == nil || sp.sequence != private.writes[wire.TransformSlot].number || sequence >= sp.sequence || sp.sequence-sequence > uint64(len(sp.former)) {
		return -1
	}
	return len(sp.former) - int(sp.sequence-sequence)
}

func (private *privateState) ownersParent() uint64 {
	if private.space == nil {
		return 0
	}
	return private.space.parent
}

// sentParentID returns the netId of the parent that an object had at the last frame, or 0.
func (r *Replicator) sentParentID(h int32) uint64 {
	if r.families.wasChild(h) {
		return r.objects.Entries[r.families.nodes[h].sentParent].ID
	}
	return 0
}

// MoveInWorld takes a move that MayWrite has allowed to world space.
func (r *Replicator) MoveInWorld(h int32, sequence uint64, m state.Move) state.Move {
	e, private := r.objects.Entities[h], r.private[h]
	if !e.Related() && private.space == nil {
		return m
	}
	pose := state.Pose{Position: m.Position, Rotation: m.Rotation}
	if i := private.formerSpace(sequence); i >= 0 {
		pose, private.space.former = private.space.former[i].Compose(pose, e.Plane), private.space.former[i:]
	} else if private.space != nil {
		private.space.former = nil
	}
	if private.ownersParent() == r.sentParentID(h) {
		pose = e.InWorld(e.Shift().Compose(pose, e.Plane))
	}
	m.Position, m.Rotation = pose.Position.Clamped(), pose.Rotation
	return m
}

// correctUnlinkedOwner is tellOwner for an owner that no link can reach: a released client, or an
// absent one.
func (r *Replicator) correctUnlinkedOwner(h int32) {
	if r.objects.Entries[h].Gone || !r.ownerDrives(h) {
		return
	}
	p, n := r.peerByID[r.objects.Entries[h].Owner], r.families.news[h]
	if p == nil || p.current && p.absence == nil {
		return
	}
	if n&newsCarried != 0 && r.private[h].ownersParent() == 0 || n&newsReparented != 0 && p.current && !r.objects.Entries[h].Born {
		r.Correct(h, wire.TransformSlot)
		r.private[h].space = nil
	}
}

// tellOwner keeps the owner's own transform of a child in step with the space of its baseline.
// It writes to the object's private state, which only its owner's worker touches.
func (a *Assembler) tellOwner(p *Peer, c *child, spawned bool) {
	r, h := a.r, c.handle
	if !r.ownerDrives(h) {
		return
	}
	private, n, news := r.private[h], r.families.nodes[h], r.families.news[h]
	if private.space == nil {
		private.space = new(ownerSpace)
	}
	sp, w, was := private.space, &private.writes[wire.TransformSlot], private.space.parent
	if sp.parent = 0; c.linked {
		sp.parent = r.objects.Entries[c.parent].ID
	}
	if sp.sequence != w.number {
		sp.former = nil
	}
	switch {
	case w.unsent || spawned && !p.absence.holds(r.objects.Entries[h].ID): // the frame has a correction
	case news&newsReparented != 0 && !spawned && was == r.sentParentID(h) && c.linked == (c.parent != objects.None) &&
		len(sp.former) < maxFormerSpaces && a.mayTellOf(p, n.sentParent):
		sp.former = slices.Grow(sp.former, 1)[:len(sp.former)+1]
		sp.former[len(sp.former)-1] = state.Pose{}
		for i, pose := range sp.former {
			sp.former[i] = n.shift.Compose(pose, r.objects.World.Plane)
		}
		w.number++
		sp.sequence = w.number
		a.addRelation(h, wire.AppendRebase(*a.sections.Private(), h, state.RebaseOf(n.shift, w.number)))
	case sp.parent != was || !c.linked && news&newsCarried != 0:
		w.correct()
		a.addCorrections(r.objects.Entries[h].ID, private)
	}
}

// mayTellOf reports whether p, which had a former parent, may learn where that is in this tick.
func (a *Assembler) mayTellOf(p *Peer, parent int32) bool {
	return parent == objects.None || !a.lost.Has(parent) || a.r.objects.Entries[parent].Gone && a.r.getsFinalDelta(p, parent)
}
