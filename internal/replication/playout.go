package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/playout"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// playouts holds the paths of the objects that owners have moved. Every baseline follows the path
// as it is to be drawn, so it is encoded once, at any rate, like that of any other object.
type playouts struct {
	byHandle map[int32]*objectPath
	playing  []*objectPath // those that are not drawn where they are, or were not in the last tick
	scratch  []byte
}

type objectPath struct {
	playout.Path               // in the space that the object had at the last frame
	entity       *state.Entity // nil once it is despawned
	drawn        state.Pose    // in the world, in this tick
	playing      bool
}

// OwnerMoves precedes a move that p has made of an object. stamp is the time of that on p's clock,
// and arrived is in the server's ticks.
func (r *Replicator) OwnerMoves(p *Peer, h int32, stamp uint16, arrived float64) {
	ps, e := &r.playouts, r.objects.Entities[h]
	if ps.byHandle == nil {
		ps.byHandle = map[int32]*objectPath{}
	}
	path := ps.byHandle[h]
	if path == nil {
		path = &objectPath{entity: e}
		ps.byHandle[h] = path
	}
	if !path.playing {
		path.playing, ps.playing = true, append(ps.playing, path)
	}
	if p.moveClock == nil {
		p.moveClock = playout.NewClock(int(r.tickRate))
	}
	path.Move(e.SettledLocal(), p.moveClock, stamp, arrived, float64(r.tickRate))
}

// ServerMoves precedes the game's own move of an object that an owner may have moved.
func (r *Replicator) ServerMoves(h int32) {
	if path := r.playouts.byHandle[h]; path != nil {
		path.Interrupt(path.entity.SettledLocal())
	}
}

// startPlayouts precedes the encoding of a tick's objects, and puts their drawn poses in place.
func (r *Replicator) startPlayouts() {
	for _, path := range r.playouts.playing {
		e := path.entity
		if e == nil {
			continue
		}
		drawn := path.Advance(e.Local(), float64(r.tick), float64(r.tickRate), e.Plane)
		if path.drawn = e.InWorld(drawn); e.Teleporting() || r.objects.Entries[e.Handle].Born || !e.CanLead(path.drawn.Position) {
			path.Clear()
			drawn, path.drawn = e.Local(), e.Pose()
		}
		if e.Parent() != nil {
			if e.StandInLocal(drawn); drawn == e.Local() {
				path.drawn = e.Pose()
			}
		}
	}
	for _, path := range r.playouts.playing { // only now, since a child goes by its parent's own pose
		if path.entity != nil {
			path.entity.StandIn(path.drawn)
		}
	}
}

// finishPlayouts follows the encoding, and adds the leads to it.
func (r *Replicator) finishPlayouts() {
	r.playouts.playing = slices.DeleteFunc(r.playouts.playing, func(path *objectPath) bool {
		e := path.entity
		if e == nil {
			return true
		}
		if lead := e.StandDown(r.tick); r.families.routes(e.Handle) {
			r.addChildLeads(e, lead)
		} else if lead != (wire.Lead{}) {
			r.addLead(e.Handle, &lead)
		}
		path.playing = !path.Done()
		return !path.playing
	})
}

// addLead puts a lead in an object's update at the full rate or, if it is too long for that, in a record.
func (r *Replicator) addLead(h int32, lead *wire.Lead) {
	if r.rates.active {
		r.rates.objects[h].noteUpdate(r.tick)
	}
	us, rs := &r.shared.updates[0], &r.shared.records
	switch update, ok := lead.Before(us.byHandle[h]); {
	case ok && us.byHandle[h].Len() > 0:
		us.byHandle[h] = update
	case ok:
		us.set(0, h, update)
	default:
		b := lead.AppendChange(rs.appendRecord(slices.Grow(r.playouts.scratch[:0], recordRoom), h), h)
		if r.playouts.scratch = b; rs.size(h) > 0 {
			rs.replace(0, h, b)
		} else {
			rs.set(0, h, b)
		}
	}
}

// endPlayout precedes the last commit of an object that is despawned.
func (r *Replicator) endPlayout(h int32) {
	if path := r.playouts.byHandle[h]; path != nil {
		path.entity.DropLead()
		path.entity = nil
		delete(r.playouts.byHandle, h)
	}
}
