package replication

import (
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A writeSequence numbers the corrections of one slot that an owner may write. A write must
// quote the latest number, so none that is in flight can undo a correction.
type writeSequence struct {
	number uint64
	unsent bool
}

func (w *writeSequence) correct() { w.number, w.unsent = w.number+1, true }

// correctAll sets back every slot, for an owner who is new or gets the object afresh.
func (private *privateState) correctAll(t *state.Type) {
	for slot := range t.Slots() {
		if !t.OwnerWrites(slot) {
			continue
		}
		if private.writes == nil {
			private.writes = make([]writeSequence, t.Slots())
		}
		private.writes[slot].correct()
	}
}

// Correct sets the owner's copy of a slot that it may write back to the server's value.
func (r *Replicator) Correct(h int32, slot int) {
	if r.objects.Entries[h].Owner != 0 {
		r.updatePrivate(h).writes[slot].correct()
	}
}

// MayWrite reports whether p owns a spawned object, and quotes the latest correction of a
// slot that owners may write. A change of parent since then voids no move.
func (r *Replicator) MayWrite(p *Peer, h int32, slot int, sequence uint64) bool {
	entry := &r.objects.Entries[h]
	return !entry.Gone && entry.Owner == p.id &&
		(r.private[h].writes[slot].number == sequence || slot == wire.TransformSlot && r.private[h].formerSpace(sequence) >= 0)
}

// addCorrections writes to the object's sequences, which only its owner's worker touches.
func (a *Assembler) addCorrections(id uint64, private *privateState) {
	for slot := range private.writes {
		if w := &private.writes[slot]; w.unsent {
			a.sections.Correct(id, slot, w.number)
			w.unsent = false
		}
	}
}
