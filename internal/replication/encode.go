package replication

import (
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/workers"
)

// changes is the state of the encoding step.
type changes struct {
	job      workers.Job
	encoders []encoder     // one for each worker
	final    state.Encoder // for objects as they are despawned

	due   []int32 // the objects to encode
	isDue aoi.Marks
	// extrapolated objects have a velocity, or a slow rate that has yet to catch up, so they
	// are checked even if nobody moves them.
	extrapolated []int32
	unsettled    []int32
}

// An encoder is one worker's buffers, and what it gathers for the serial step that follows.
type encoder struct {
	state.Encoder
	private                 []privateRecords
	extrapolated, unsettled []int32
	renewed                 []int32 // the objects whose objectRate.renewed it has set
	released                []byte
	familyEncoder
	_ [64]byte // keeps workers off each other's cache lines
}

type privateRecords struct {
	handle  int32
	records state.Private
}

// Encode writes the records of each object that has changed, once. It returns the arguments of
// the index's Settle: the objects that interest must read again, and those that have a record.
//
// It comes before interest because it visits every changed object anyway, and can tell which
// have moved less than their safe distance.
func (r *Replicator) Encode() (unsettled []int32, changed [][]int32) {
	r.findLastObservers()
	r.growShared()
	r.prepareReleased()
	if r.prepareRates(); r.history != nil {
		r.beginHistory()
	}
	r.prepareFamilies()
	r.startPlayouts()
	c, world := &r.changes, &r.objects.World
	c.due, world.Touched = world.Touched, c.due[:0]
	touched := len(c.due)
	if len(c.extrapolated) > 0 {
		c.isDue.Reset(len(r.objects.Entities))
		for _, h := range c.due {
			c.isDue.Add(h)
		}
		for _, h := range c.extrapolated {
			if !c.isDue.Has(h) {
				c.due = append(c.due, h)
			}
		}
	}
	r.pool.Run(len(c.due), true, c.job)
	r.finishPlayouts()
	c.extrapolated, c.unsettled = c.extrapolated[:0], c.unsettled[:0]
	for i := range c.encoders {
		enc := &c.encoders[i]
		for _, p := range enc.private {
			r.updatePrivate(p.handle).records = p.records
		}
		c.extrapolated, c.unsettled = append(c.extrapolated, enc.extrapolated...), append(c.unsettled, enc.unsettled...)
		r.rates.renewed = r.rates.renewed || len(enc.renewed) > 0
		enc.private, enc.extrapolated, enc.unsettled = enc.private[:0], enc.extrapolated[:0], enc.unsettled[:0]
	}
	r.startReleased()
	world.Expect(c.due[:touched], r.objects.Entities)
	if r.interest.ReadsEveryChange() {
		return c.due[:touched], r.changedLists()
	}
	return c.unsettled, r.changedLists()
}

func (r *Replicator) encodeShare(worker, first, end int) {
	enc, handles := &r.changes.encoders[worker], r.changes.due[first:end]
	entities, tick, extrapolated := r.objects.Entities, r.tick, enc.extrapolated
	enc.SampleAll = r.rates.active || r.released.active
	for i, h := range handles {
		if ahead := i + prefetch.Ahead; ahead < len(handles) {
			entities[handles[ahead]].PrefetchMotion()
		}
		e := entities[h]
		if e == nil {
			continue
		}
		if e.HasPrivate() {
			r.encodePrivate(enc, h, e)
		}
		record, update := enc.Commit(e, tick)
		again := e.Motion.Moving()
		if e.Related() {
			var busy bool
			update, busy = r.encodeRelated(enc, e, update, record != nil && enc.Whole)
			again = again || busy
		}
		if update.Len() > 0 {
			r.shared.updates[0].set(worker, h, update)
		}
		if record != nil {
			r.shared.records.set(worker, h, record)
		}
		if r.rates.active {
			again = r.encodeSlow(worker, enc, e, update.Len() > 0) || again
		}
		if r.released.active {
			again = r.encodeReleased(worker, enc, e) || again
		}
		if again {
			extrapolated = append(extrapolated, h)
		}
		if !e.HasSafeDistance() {
			enc.unsettled = append(enc.unsettled, h)
		} else if enc.RunsLow(e) {
			r.interest.Renew(e)
		}
	}
	enc.extrapolated = extrapolated
}

func (r *Replicator) encodePrivate(enc *encoder, h int32, e *state.Entity) {
	records, born := enc.CommitPrivate(e), r.objects.Entries[h].Born
	changed := len(records.Owner)+len(records.Team) > 0
	if r.teamFields {
		team := &r.teams[h]
		if team.now = e.Team; born {
			team.sent = team.now
		}
		changed = changed || team.now != team.sent
	}
	if changed && !born {
		enc.private = append(enc.private, privateRecords{h, records})
	}
}

// Despawn keeps an object's last changes for those who held it. It precedes the table's Remove,
// after which the game may reset the object.
func (r *Replicator) Despawn(h int32) {
	r.endPlayout(h)
	e, enc := r.objects.Entities[h], &r.changes.final
	if e.HasPrivate() {
		r.privateOf(h).records = enc.CommitPrivate(e)
	}
	if record := enc.CommitFinal(e, r.tick, r.rates.slowNow(h) || r.families.wasChild(h)); record != nil {
		r.privateOf(h).finalDelta = record
	}
	if r.released.active && !r.objects.Entries[h].Born {
		if record := enc.AppendReleased(nil, e, &r.released.baselines[h]); record != nil {
			r.privateOf(h).finalReleased = record
		}
	}
	if r.absences.Load() > 0 || r.calls.called[h] {
		r.privateOf(h).finalSpawn = enc.AppendSpawn(nil, e, r.tick, false)
	}
	if only := r.restrictionOf(e); only != nil {
		r.privateOf(h).restriction = only
	}
	if r.teamFields {
		r.teams[h].now = e.Team
	}
}
