package simulation

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// A view is what one client must hold after the frame of one tick, and hear because of it.
type view struct {
	tick              uint64
	sights            []sight // by netId
	player            *thing
	scene             string
	events            []event
	away              bool    // the server knew that the frame would be the last before an absence
	rumours           []int32 // the unreliable calls that it may get
	shown             *view   // what the client gets in its place, after an absence or while spawns wait
	resets, catchesUp bool    // the frame has a not-ready, or ends an absence
	pending           int     // the spawns that wait
}

// A sight is one object in a view.
type sight struct {
	*state
	thing  *thing
	access audience
}

func (s sight) owned() bool { return s.access.includes(ownerOnly) }

// value returns field i as the client has it.
func (s sight) value(i int) contents {
	if f := &s.thing.fields[i]; !s.access.includes(f.audience) {
		return f.zero
	}
	return s.values[i]
}

func (v *view) find(id identity.NetID) (sight, bool) {
	i, ok := slices.BinarySearchFunc(v.sights, id, func(s sight, id identity.NetID) int { return cmp.Compare(s.thing.id, id) })
	if !ok {
		return sight{}, false
	}
	return v.sights[i], true
}

func (v *view) holds(t *thing) bool {
	_, ok := v.find(t.id)
	return ok
}

func (v *view) owns(t *thing) bool {
	s, ok := v.find(t.id)
	return ok && s.owned()
}

// An event is one callback on a client.
type event struct {
	what   string
	id     identity.NetID
	detail any
	change change
}

func (v *view) expect(what string, t *thing, detail any) {
	v.events = append(v.events, event{what: what, id: t.id, detail: detail})
}

// foresee works out the frame of a tick for p. states are those of the spawned things.
func (g *game) foresee(p *peer, tick uint64, states []state) *view {
	before, v, eyes := p.latest, &view{tick: tick, scene: p.scene}, p.eyes()
	for i, t := range g.things {
		if g.sees(p, eyes, t) {
			s := &states[i]
			if allowed := p.allowance(t, eyes, tick); p.slow[t].period > 0 {
				s = new(*s)
				s.allowed, s.slow = allowed, true
			}
			t.seenIn[p] = tick
			v.sights = append(v.sights, sight{s, t, p.access(t)})
		}
	}
	if p.ready {
		v.player = p.player
	}
	p.expectFrame(before, v)
	return v
}

// expectFrame works out what the client hears as its sight goes from seen to now.
func (p *peer) expectFrame(seen, now *view) {
	held, dropped := cmp.Or(seen.shown, seen), &view{}
	if p.notReadyIn == now.tick {
		seen, held, dropped = dropped, dropped, held
	}
	before := held.staying()
	v := p.withhold(seen, before, now)
	v.resets = p.notReadyIn == now.tick
	v.expectLossOfAll(dropped, netclient.NotReady)
	lastCalls, calls := p.routeCalls(seen, now, v)
	for _, old := range held.sights {
		if old.leaves != 0 {
			v.expectLoss(before, old, old.leaves)
		} else if !v.holds(old.thing) {
			v.expectDeparture(p, before, old, lastCalls[old.thing])
		}
	}
	if old := before.player; old != nil && old != v.player && v.holds(old) {
		v.expect("local player", old, false)
	}
	if p.sceneChangedIn == v.tick {
		v.events = append(v.events, event{what: "scene", detail: p.scene})
	}
	v.expectArrivals(before)
	v.expectChanges(p, before)
	v.events = append(v.events, calls...)
}

// mourns reports whether p, if it held t, learns of its end and of what led up to that.
func (p *peer) mourns(t *thing) bool {
	return t.gone() && (!t.shutsOut(p.player) || t.owner == p || t.pins[p] && t.visibility != identity.ForceHidden)
}

func (v *view) expectDeparture(p *peer, before *view, old sight, lastCalls []event) {
	why := netclient.LeftView
	if t := old.thing; p.mourns(t) {
		why = t.departure
		kept := old.access & p.access(t)
		v.expectHooks(p, sight{old.state, t, kept}, sight{&t.state, t, kept})
	}
	v.events = append(v.events, lastCalls...)
	v.expectLoss(before, old, why)
}

func (v *view) expectLoss(before *view, old sight, why netclient.Departure) {
	if old.thing == before.player {
		v.expect("local player", old.thing, false)
	}
	if old.owned() {
		v.expect("authority", old.thing, false)
	}
	v.expect("despawn", old.thing, why)
}

func (v *view) expectLossOfAll(before *view, why netclient.Departure) {
	for _, old := range before.sights {
		v.expectLoss(before, old, why)
	}
}

func (v *view) expectArrivals(before *view) {
	for _, players := range []bool{false, true} {
		for _, s := range v.sights {
			if s.thing == v.player == players && !before.holds(s.thing) {
				v.expect("spawn", s.thing, s.thing.bornIn == v.tick)
				v.expectStanding(before, sight{}, s)
			}
		}
	}
}

func (v *view) expectStanding(before *view, old, now sight) {
	if old.owned() != now.owned() {
		v.expect("authority", now.thing, now.owned())
	}
	if now.thing == v.player && before.player != v.player {
		v.expect("local player", now.thing, true)
	}
}

func (v *view) expectChanges(p *peer, before *view) {
	both := func(visit func(old, now sight)) {
		for _, now := range v.sights {
			if old, ok := before.find(now.thing.id); ok {
				visit(old, now)
			}
		}
	}
	both(func(old, now sight) { v.expectStanding(before, old, now) })
	both(func(old, now sight) { v.expectHooks(p, old, now) })
}

// foreseesHook reports whether the model says just which hooks p hears of a field. It does not
// for a collection's, which are replayed instead, or for those that p's own writes and inputs can set off.
func (p *peer) foreseesHook(f *field) bool {
	return f.shape == single && (f.scribble == nil || p.hostable) && (!f.predicted || !p.predicts)
}

func (v *view) expectHooks(p *peer, old, now sight) {
	for i := range now.thing.fields {
		if p.foreseesHook(&now.thing.fields[i]) {
			if from, to := old.value(i)[0].value, now.value(i)[0].value; from != to {
				v.events = append(v.events, event{"hook", now.thing.id, i, change{Op: identity.Replaced, Old: from, New: to}})
			}
		}
	}
}
