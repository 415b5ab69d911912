package netserver

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// exactRate is how many times a second an owner gets the exact state, if nothing interferes.
const exactRate = 10

// A predicted is one object that its owner predicts.
type predicted struct {
	*stepper
	id     uint64
	handle int32
	entity *state.Entity

	known, spare state.Snapshot // known is as its last step, or the last look at it, left it
	causes       byte           // that the owner has yet to hear of
	due          uint64         // the tick of its next exact state
}

func (o *predicted) belongsTo(c *Conn) bool {
	entry := &c.server.objects.Entries[o.handle]
	return entry.ID == o.id && c.server.objects.Entities[o.handle] == o.entity && entry.Owner == c.id
}

func (o *predicted) step(c *Conn) {
	o.noteChanges()
	if o.run(c.server.objects.Entries[o.handle].Object); o.belongsTo(c) { // or else a pool may have reset it
		o.entity.Save(&o.known, o.fields)
	}
}

// noteChanges finds out whether anything but a step has changed the object.
func (o *predicted) noteChanges() {
	if o.entity.Save(&o.spare, o.fields); !o.spare.Within(&o.known, o.fields, 0) {
		o.known, o.spare = o.spare, o.known
		o.causes |= wire.CauseChange
	}
}

func (p *predictor) blameLateInputs() {
	for _, o := range p.objects {
		o.causes |= wire.CauseLateInputs
	}
}

// gained follows when c has come to own an object of type t.
func (c *Conn) gained(t *state.Type) {
	if p := c.predictor; p != nil && p.steppers[t] != nil {
		p.stale = true
	}
}

// listPredicted brings the list of what c predicts up to date: the oldest of the objects that it
// owns and has a step for, while it is in the world.
func (c *Conn) listPredicted() {
	p, table, inWorld := c.predictor, c.server.objects, c.peer.Observer.Active()
	if !p.stale && inWorld == p.inWorld && !slices.ContainsFunc(p.objects, func(o *predicted) bool { return !o.belongsTo(c) }) {
		return
	}
	var handles []int32
	for _, h := range table.Owned(c.id) {
		if inWorld && p.steppers[table.Entries[h].Type] != nil {
			handles = append(handles, h)
		}
	}
	slices.SortFunc(handles, func(a, b int32) int { return cmp.Compare(table.Entries[a].ID, table.Entries[b].ID) })
	// An object that is predicted stays so, since its client cannot be told otherwise.
	objects := slices.DeleteFunc(slices.Clone(p.objects), func(o *predicted) bool { return !inWorld || !o.belongsTo(c) })
	p.dropped = p.dropped || len(objects) < len(p.objects)
	for _, h := range handles {
		entry := &table.Entries[h]
		if slices.ContainsFunc(objects, func(o *predicted) bool { return o.handle == h }) {
			continue
		}
		if len(objects) == wire.MaxPredicted {
			c.drop("inputs", entry.ID, dropTooManyPredicted)
			break
		}
		o := &predicted{stepper: p.steppers[entry.Type], id: entry.ID, handle: h, entity: table.Entities[h]}
		if o.entity.Save(&o.known, o.fields); p.dropped { // if it is the same one, its client has gone on predicting it
			o.causes = wire.CauseChange
		}
		objects = append(objects, o)
	}
	switch {
	case len(objects) == 0:
		p.buffer.Stop()
	case len(p.objects) == 0:
		p.buffer.Start()
	}
	p.objects, p.inWorld, p.stale = objects, inWorld, false
}

// report tells each client that predicts of its inputs, and of the exact states that are due.
// It precedes encoding, which forgets teleports.
func (all *predictions) report() {
	for _, c := range all.conns {
		c.reportPrediction()
	}
}

func (c *Conn) reportPrediction() {
	c.listPredicted()
	s, p, afresh := c.server, c.predictor, c.peer.Resetting()
	if afresh && len(p.objects) > 0 {
		p.buffer.Start()
	}
	p.news.States, p.news.Objects = p.news.States[:0], p.news.Objects[:0]
	for _, o := range p.objects {
		p.news.Objects = append(p.news.Objects, o.handle)
		if o.noteChanges(); o.entity.Teleporting() {
			o.causes |= wire.CauseTeleport
		}
		if afresh || o.causes&^wire.CauseLateInputs != 0 {
			o.due = 0
		}
		if o.due <= s.TickNumber() && !c.peer.Absent() {
			exact := o.known.Exact()
			exact.ID, exact.Causes = o.id, o.causes
			p.news.States = append(p.news.States, exact)
			o.causes, o.due = 0, s.TickNumber()+uint64(s.config.TickRate/exactRate)
		}
	}
	if !c.peer.Absent() {
		p.dropped = false
		var due bool
		if p.news.Ack, due = p.buffer.Acknowledge(); due {
			c.peer.SendPrediction(&p.news)
		}
	}
}

// forget follows the end of c.
func (all *predictions) forget(c *Conn) {
	if c.predictor != nil {
		all.conns = slices.DeleteFunc(all.conns, func(other *Conn) bool { return other == c })
		c.predictor = nil
	}
}
