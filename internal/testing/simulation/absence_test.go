package simulation

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// An absence is what a peer is owed for the ticks in which it got no frame.
type absence struct {
	held    *view  // by the client
	reset   bool   // it is to drop all that first
	sceneIn uint64 // the tick of a change of scene that it has yet to hear of
	calls   []call
	// last has each object as it was at its last call, or at a despawn that the client may know of.
	last       map[*thing]lastState
	departures map[*thing]netclient.Departure
}

type lastState struct {
	state
	born bool
}

func newAbsence(held *view) *absence {
	ab := &absence{held: held, last: map[*thing]lastState{}, departures: map[*thing]netclient.Departure{}}
	for _, s := range held.sights {
		ab.departures[s.thing] = s.leaves
	}
	return ab
}

// sendFrame takes v, which is what p sees after a tick, and works out what p is sent for it.
func (p *peer) sendFrame(before, v *view) {
	defer p.markArrival()
	away := !p.serverAway.IsZero()
	if p.absence == nil {
		shown := cmp.Or(v.shown, v)
		shown.away = away
		if p.due, p.lastSent = append(p.due, shown), v.tick; away {
			p.absence = newAbsence(shown)
		}
		return
	}
	flushed := false
	if p.notReadyIn == v.tick {
		flushed, before = p.resetAbsence(before), &view{}
	}
	if p.keep(before, v); !away && !flushed {
		v.shown = p.catchUpWith(v)
		p.absence = nil
	}
}

// resetAbsence reports whether there were calls, which then get a frame of the tick before.
func (p *peer) resetAbsence(before *view) (flushed bool) {
	ab := p.absence
	if flushed = len(ab.calls) > 0; flushed {
		// The objects that it holds stay as they are, but for those with a last state.
		rest := &view{tick: before.tick, scene: before.scene, pending: ab.held.pending}
		if !ab.reset {
			rest.player = ab.held.player
			for _, s := range ab.held.sights {
				if _, ok := ab.last[s.thing]; !ok {
					adrift := *s.state
					adrift.unknown[transformSlot] = true
					rest.sights = append(rest.sights, sight{&adrift, s.thing, s.access})
				}
			}
		}
		p.absence = newAbsence(p.catchUpWith(rest))
	} else {
		p.absence = newAbsence(ab.held)
		p.absence.sceneIn = ab.sceneIn
	}
	if p.absence.reset = true; p.sceneChangedIn == p.notReadyIn {
		p.absence.sceneIn = p.sceneChangedIn
	}
	return flushed
}

func (p *peer) keep(before, v *view) {
	ab := p.absence
	for _, c := range p.calls {
		if c.unreliable || !p.gets(c, before, v) {
			continue
		}
		if ab.calls = append(ab.calls, c); c.what == "rpc" {
			ab.last[c.about] = lastState{c.about.state, c.about.bornIn == v.tick}
		}
	}
	for _, s := range before.sights {
		t := s.thing
		if _, known := ab.last[t]; !v.holds(t) && (known || !ab.reset && ab.held.holds(t)) {
			if ab.departures[t] = netclient.LeftView; p.mourns(t) {
				ab.departures[t], ab.last[t] = t.departure, lastState{state: t.state}
			}
		}
	}
}

// catchUpWith sends a catch-up frame, which gives p the objects of now and those that only have a last state.
func (p *peer) catchUpWith(now *view) *view {
	ab := p.absence
	before, v := ab.held, &view{tick: now.tick, sights: slices.Clone(now.sights), player: now.player, scene: now.scene, pending: now.pending}
	if v.resets, v.catchesUp = ab.reset, true; ab.reset {
		v.expectLossOfAll(before, netclient.NotReady)
		before = &view{}
	}
	for t := range ab.last {
		if !now.holds(t) {
			v.sights = append(v.sights, ab.lingering(before, t))
		}
	}
	slices.SortFunc(v.sights, func(a, b sight) int { return cmp.Compare(a.thing.id, b.thing.id) })
	for _, old := range before.sights {
		if !v.holds(old.thing) {
			v.expectLoss(before, old, ab.departures[old.thing])
		}
	}
	if old := before.player; old != nil && old != v.player && v.holds(old) {
		v.expect("local player", old, false)
	}
	if p.sceneIn[v.tick] = ab.sceneIn; ab.sceneIn != 0 {
		v.events = append(v.events, event{what: "scene", detail: v.scene})
	}
	v.expectArrivals(before)
	for i, e := range v.events {
		if s, _ := v.find(e.id); e.what == "spawn" && !now.holds(s.thing) {
			v.events[i].detail = ab.last[s.thing].born
		}
	}
	v.expectChanges(p, before)
	for _, c := range ab.calls {
		_, resolves := v.find(identity.NetID(c.note.About))
		v.events = append(v.events, c.event(resolves))
	}
	p.due, p.lastSent = append(p.due, v), v.tick
	return v
}

// lingering returns an object that stays for one frame, with its last public state. The client
// keeps what it had of the rest.
func (ab *absence) lingering(held *view, t *thing) sight {
	last := ab.last[t].state
	last.leaves, last.parent = ab.departures[t], nil
	old, ok := held.find(t.id)
	if !ok {
		return sight{&last, t, everyone}
	}
	last.values = slices.Clone(last.values)
	for i, f := range t.fields {
		if f.audience != everyone {
			last.values[i] = old.values[i]
		}
	}
	for slot := range last.unknown {
		last.unknown[slot] = old.owned()
	}
	return sight{&last, t, old.access}
}
