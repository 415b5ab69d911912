package replication

import (
	"maps"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// An absence stands in for the frames that a peer is not sent while its link is lost. It keeps
// the reliable calls, and what is needed to deliver them; one catch-up frame then brings the
// client from what it held to the present.
type absence struct {
	// objects are those that the client holds, and those that the calls are about, by netId.
	objects     map[uint64]*absentObject
	calls       []byte
	recordBytes int
	notReady    *wire.NotReady // if the client has yet to drop what it held before objects
	// arriving says that the client comes from another server, and drops by itself what it is not sent.
	arriving bool
}

type absentObject struct {
	held       bool        // by the client
	access     wire.Access // that the client has
	teleported bool        // on its arrival from another server
	departure  byte        // why it last left the peer's sight
	// record spawns it as it was at its last call or its despawn, if it had either.
	record []byte
}

// A despawn is one that waits for the next frame.
type despawn struct {
	id        uint64
	departure byte
}

// Suspend stops the peer's frames after the next one. Resume brings a catch-up frame, and
// then the usual ones.
func (p *Peer) Suspend() { p.suspended, p.dirty = true, true }

// Resume undoes Suspend.
func (p *Peer) Resume() { p.suspended = false }

// HeldBytes returns how much waits for a suspended peer's catch-up frame.
func (p *Peer) HeldBytes() int {
	if p.absence == nil {
		return 0
	}
	return len(p.absence.calls) + p.absence.recordBytes
}

// startAbsence follows the peer's last frame.
func (a *Assembler) startAbsence(p *Peer) {
	r := a.r
	a.held = p.Observer.AppendHeld(a.held[:0])
	p.absence = &absence{objects: make(map[uint64]*absentObject, len(a.held))}
	for _, h := range a.held {
		_, access := r.access(p, h)
		p.absence.objects[r.objects.Entries[h].ID] = &absentObject{held: true, access: access}
	}
	for _, h := range p.spawns.pending.handles {
		delete(p.absence.objects, r.objects.Entries[h].ID)
	}
	for _, d := range p.despawns {
		p.absence.objects[d.id] = &absentObject{held: true, departure: d.departure}
	}
	p.spawns.pending, p.despawns = spawnQueue{}, nil
	r.absences.Add(1)
}

func (r *Replicator) endAbsence(p *Peer) {
	if p.absence != nil {
		p.absence = nil
		r.absences.Add(-1)
	}
}

// holds reports whether the client has an object already. ab may be nil.
func (ab *absence) holds(id uint64) bool {
	return ab != nil && ab.objects[id] != nil && ab.objects[id].held
}

// absentFrame is Frame for a peer with an absence.
func (a *Assembler) absentFrame(p *Peer) (frame []byte) {
	p.rates, a.spawned = nil, a.spawned[:0] // the catch-up frame starts every object at the full rate
	if p.viewer != nil {
		p.viewer.DespawnAll()
	}
	if p.reset {
		frame = a.resetAbsence(p)
	}
	a.keepCalls(p)
	a.noteDepartures(p)
	if p.updates = p.updates[:0]; frame == nil && !p.suspended {
		frame = a.catchUp(p)
	}
	return frame
}

// resetAbsence notes that the client is to drop every object. The calls from before that need
// their objects, so they get a frame now, to wait in the connection's log.
func (a *Assembler) resetAbsence(p *Peer) (frame []byte) {
	ab, notReady := p.absence, p.notReady()
	if len(ab.calls) > 0 {
		a.addNotReady(ab)
		for _, id := range slices.Sorted(maps.Keys(ab.objects)) {
			a.sections.AddSpawn(ab.objects[id].record)
		}
		a.sections.Calls(ab.calls)
		frame = a.flushCatchUp(p, a.r.tick-1)
	} else if earlier := ab.notReady; earlier != nil && earlier.ChangesScene {
		notReady.ChangesScene = true
	}
	*ab = absence{objects: map[uint64]*absentObject{}, notReady: &notReady}
	p.reset, p.sceneChanged, p.sentPlayer = false, false, 0
	return frame
}

func (a *Assembler) addNotReady(ab *absence) {
	if ab.notReady != nil {
		a.sections.NotReady(*ab.notReady)
	}
}

func (a *Assembler) keepCalls(p *Peer) {
	r, ab := a.r, p.absence
	for _, h := range p.calls.objects {
		entry := &r.objects.Entries[h]
		o := ab.objects[entry.ID]
		if o == nil {
			o = new(absentObject)
			ab.objects[entry.ID] = o
		}
		if !entry.Gone { // or else noteDepartures has its last state
			ab.setRecord(o, a.appendSpawn(o.record[:0], p, h))
		}
	}
	ab.calls = append(ab.calls, p.calls.reliable...)
	p.calls.reliable, p.calls.objects = trimmed(p.calls.reliable), p.calls.objects[:0]
}

func (ab *absence) setRecord(o *absentObject, record []byte) {
	ab.recordBytes, o.record = ab.recordBytes+len(record)-len(o.record), record
}

func (a *Assembler) noteDepartures(p *Peer) {
	r, ab := a.r, p.absence
	for _, h := range p.Observer.Left() {
		entry := &r.objects.Entries[h]
		if o := ab.objects[entry.ID]; o != nil {
			if o.departure = wire.LeftView; entry.Gone && r.getsFinalDelta(p, h) {
				o.departure = entry.Departure
				ab.setRecord(o, r.private[h].finalSpawn)
			}
		}
	}
}

// catchUp ends the absence. The client gets every object afresh, and then the calls in their
// order. An object that has gone, but has calls or a last state, stays until the next frame.
func (a *Assembler) catchUp(p *Peer) []byte {
	r, ab := a.r, p.absence
	a.addNotReady(ab)
	a.held = p.Observer.AppendHeld(a.held[:0])
	gone := maps.Clone(ab.objects)
	for _, h := range a.held {
		delete(gone, r.objects.Entries[h].ID)
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		if o := gone[id]; o.record != nil {
			a.sections.AddSpawn(o.record)
			p.despawns = append(p.despawns, despawn{id, o.departure})
		} else if !ab.arriving {
			a.sections.Despawn(id, o.departure)
		}
	}
	for _, h := range a.held {
		a.addSpawn(p, h)
		if id := r.objects.Entries[h].ID; ab.holds(id) {
			if _, now := r.access(p, h); now == 0 && ab.objects[id].access != 0 {
				a.sections.Access(id, 0)
			}
			if private := a.sections.Private(); ab.objects[id].teleported {
				*private = wire.AppendTeleport(*private, h)
			}
		}
	}
	a.catchUpChildren(p, a.held)
	if p.spawns.reported > 0 {
		p.spawns.reported = 0
		a.sections.Pending(0)
	}
	a.sections.Calls(ab.calls)
	a.addStatus(p)
	r.endAbsence(p)
	p.dirty = true
	return a.flushCatchUp(p, r.tick)
}

func (a *Assembler) flushCatchUp(p *Peer, tick uint64) []byte {
	a.frame, p.lastFrame = a.sections.Flush(wire.AppendCatchUpHead(a.frame[:0], tick)), tick
	return a.frame
}
