package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// An Assembler puts frames together, on one worker.
type Assembler struct {
	r        *Replicator
	encoder  state.Encoder
	frame    []byte
	sections wire.Sections

	batches    [][]byte // of unreliable calls
	batchBytes []byte

	held    []int32
	entered aoi.Marks // and, for calls, those that left
	sharedAssembler
	pendingAssembler
	familyAssembler
	_ [64]byte // keeps workers off each other's cache lines
}

// Frame returns p's frame of this tick, and the payloads for its unreliable channel. They are
// valid until the next call. A peer that is out of the world gets a frame only when there is
// something to say, or once a second to keep its clock; otherwise frame is nil.
func (a *Assembler) Frame(p *Peer) (frame []byte, unreliable [][]byte) {
	r := a.r
	if r.teamFields {
		r.followTeam(p)
	}
	if p.absence != nil {
		if frame = a.absentFrame(p); r.meter.running {
			p.meteredBytes += uint64(len(frame))
		}
		return frame, nil
	}
	hasSections := p.dirty || p.Observer.Changed()
	if !hasSections && p.lastFrame != 0 && r.tick-p.lastFrame < r.tickRate && !p.Observer.Active() {
		return nil, nil
	}
	b := wire.AppendFrameHead(a.frame[:0], r.tick, p.lastFrame)
	if b = a.appendChanges(b, p); r.meter.running {
		a.meterChanges(p)
	}
	if hasSections {
		a.batches = a.batches[:0]
		b = a.appendSections(b, p)
		unreliable = a.batches
	} else if r.families.used() {
		b = a.sections.Flush(a.appendChildren(b, p))
	}
	if a.frame, p.lastFrame = b, r.tick; p.limited || p.metered {
		p.budget.spend(payloadBytes(b, unreliable))
	}
	if r.meter.running {
		p.meteredBytes += uint64(payloadBytes(b, unreliable))
	}
	return b, unreliable
}

func payloadBytes(frame []byte, unreliable [][]byte) int {
	size := len(frame)
	for _, payload := range unreliable {
		size += len(payload)
	}
	return size
}

// appendSections ends the shared records, and appends the sections that have anything in them.
func (a *Assembler) appendSections(b []byte, p *Peer) []byte {
	entered, late := p.Observer.Entered(), p.despawns
	if p.despawns, a.anyUnsent = nil, false; p.limited {
		a.markPending(p)
	}
	p.noteLosses()
	if p.reset {
		a.sections.NotReady(p.notReady())
		a.held = p.Observer.AppendHeld(a.held[:0])
		entered, p.sentPlayer = a.held, 0
	} else {
		b = a.addDespawns(b, p)
		for _, d := range late {
			a.sections.Despawn(d.id, d.departure)
		}
	}
	if p.limited {
		a.addLimitedSpawns(p, entered)
	} else {
		a.addSpawns(p, entered)
	}
	if a.addSpawnedPairs(p); a.r.families.used() {
		b = a.appendChildren(b, p)
	}
	if p.dirty {
		if a.addOwnSections(p); p.suspended {
			a.startAbsence(p)
		}
	}
	return a.sections.Flush(b)
}

// addDespawns lists what p has lost. The final deltas of despawned objects go to the records in b.
func (a *Assembler) addDespawns(b []byte, p *Peer) []byte {
	a.prefetchEntries(p.Observer.Left())
	for _, h := range p.Observer.Left() {
		entry := &a.r.objects.Entries[h]
		departure := entry.Departure
		switch {
		case a.isUnsent(h):
			a.dropPending(p, h)
			continue
		case !entry.Gone || a.r.private[h] == nil:
		case a.r.getsFinalDelta(p, h):
			b = a.appendFinal(b, p, a.r.private[h])
			a.addPrivate(p, h, false)
		default:
			departure = wire.LeftView // it was hidden first, and its end is not for p to know
		}
		start := a.sections.Len(wire.SectionDespawns)
		if a.sections.Despawn(entry.ID, departure); a.r.meter.running {
			a.meterDespawn(p, h, a.sections.Len(wire.SectionDespawns)-start)
		}
	}
	return b
}

func (a *Assembler) addSpawns(p *Peer, handles []int32) {
	for batch := range slices.Chunk(handles, spawnBatch) {
		a.prefetchSpawns(p, batch)
		for _, h := range batch {
			a.addSpawn(p, h)
		}
	}
}

func (a *Assembler) addSpawn(p *Peer, h int32) {
	r, spawns := a.r, a.sections.Spawns()
	entry, start := &r.objects.Entries[h], len(*spawns)
	*spawns = a.appendSpawn(*spawns, p, h)
	if entry.Owner == p.id || r.teamFields {
		a.addPrivate(p, h, true)
	}
	if p.viewer != nil {
		p.viewer.Spawn(h)
	}
	if p.host != nil {
		p.host.Objects = append(p.host.Objects, entry.Object)
	}
	if r.meter.running {
		a.tallyOf(h, 1).spawns += float64(len(*spawns) - start)
	}
}

// addOwnSections fills the sections that the observer index knows nothing of.
func (a *Assembler) addOwnSections(p *Peer) {
	if !p.reset {
		a.addPrivateUpdates(p)
	}
	a.sections.Calls(p.calls.reliable)
	a.batchUnreliable(p)
	a.addPrediction(p)
	a.addStatus(p)
	p.updates, p.calls.reliable = p.updates[:0], trimmed(p.calls.reliable)
	// A released client reads no epoch after the scene, so it needs a not-ready of its own.
	again := !p.current && p.sceneChanged && p.sceneEpoch != p.epoch && !p.ready
	p.dirty, p.reset, p.repeating, p.sceneChanged = again || len(p.despawns) > 0, again, again, false
}

// addStatus adds what the client is told of its own connection.
func (a *Assembler) addStatus(p *Peer) {
	var player uint64
	if p.ready && p.player != objects.None {
		player = a.r.objects.Entries[p.player].ID
	}
	if player != p.sentPlayer {
		a.sections.Player(player)
	}
	if p.rttChanged {
		a.sections.RTT(p.rtt)
	}
	if p.received != 0 {
		a.sections.Received(p.received)
	}
	a.addTransfer(p)
	p.sentPlayer, p.rttChanged, p.received = player, false, 0
}
