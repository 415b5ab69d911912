package replication

import (
	"maps"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// SendTransfer puts t in the peer's next frame, in place of any that is waiting.
func (p *Peer) SendTransfer(t wire.Transfer) { p.transfer, p.dirty = &t, true }

func (a *Assembler) addTransfer(p *Peer) {
	if p.transfer != nil {
		a.sections.Transfer(p.transfer)
		p.transfer = nil
	}
}

// FinalFrame returns what waits for an Absent peer that will get no catch-up frame: its calls, and
// the objects that they need. It leaves the rest of the client's world as it is. The frame is nil
// if nothing waits. Call it between two ticks' frames.
func (r *Replicator) FinalFrame(p *Peer) (tick uint64, frame []byte) {
	a, ab := &r.assemblers[0], p.absence
	if ab == nil || len(ab.calls) == 0 && ab.notReady == nil && p.transfer == nil {
		return 0, nil
	}
	a.addNotReady(ab)
	for _, id := range slices.Sorted(maps.Keys(ab.objects)) {
		if o := ab.objects[id]; !o.held {
			a.sections.AddSpawn(o.record)
		}
	}
	a.sections.Calls(ab.calls)
	a.addTransfer(p)
	return p.lastFrame + 1, a.sections.Flush(wire.AppendFrameHead(nil, p.lastFrame+1, p.lastFrame))
}

// Arrive starts a new peer whose client comes from another server, and holds the objects with
// these netIds among others. Its first frame is a catch-up frame that despawns nothing.
func (r *Replicator) Arrive(p *Peer, ids []uint64, scene string, epoch, sceneEpoch uint64) {
	p.scene, p.epoch, p.sceneEpoch = scene, epoch, sceneEpoch
	p.absence = &absence{objects: make(map[uint64]*absentObject, len(ids)), arriving: true}
	for _, id := range ids {
		p.absence.objects[id] = &absentObject{held: true}
	}
	r.absences.Add(1)
}

// NoteTeleports tells an arriving peer which of the objects that it has brought were teleported.
// It precedes encoding, which forgets teleports.
func (r *Replicator) NoteTeleports(p *Peer) {
	ab := p.absence
	if ab == nil || !ab.arriving {
		return
	}
	for id, o := range ab.objects {
		h, spawned := r.objects.ByID(id)
		o.teleported = spawned && r.objects.Entities[h].Teleporting()
	}
}

// WriteSequences returns a counter for each slot of an owned object, and the netId of the parent in
// whose space its owner's moves are, or 0. A counter is twice the number that writes have to quote,
// and one more if the owner has yet to be sent that correction.
func (r *Replicator) WriteSequences(h int32) (counters []uint64, space uint64) {
	for _, w := range r.private[h].writes {
		if counters = append(counters, 2*w.number); w.unsent {
			counters[len(counters)-1]++
		}
	}
	return counters, r.private[h].ownersParent()
}

// ContinueWrites follows OwnerChanged for an owner that never lost the object. It withdraws the
// correction of a slot, which goes on from a counter of WriteSequences. Moves in the space of a parent
// that the object no longer has are void.
func (r *Replicator) ContinueWrites(h int32, slot int, counter, space uint64) {
	private, e := r.private[h], r.objects.Entities[h]
	if !e.Type.OwnerWrites(slot) {
		return
	}
	private.writes[slot] = writeSequence{number: counter / 2, unsent: counter%2 == 1}
	switch {
	case slot != wire.TransformSlot || space == 0:
	case e.Parent() != nil && e.Parent().ID == space:
		private.space = &ownerSpace{parent: space}
	default:
		private.writes[slot].correct()
	}
}
