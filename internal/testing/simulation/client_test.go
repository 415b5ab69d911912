package simulation

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
)

// tick runs the client, and checks it against the frames that have reached it.
func (p *peer) tick() {
	if p.pausedFor > 0 {
		p.pausedFor--
		return
	}
	p.ticking = true
	err := p.client.Tick()
	if p.ticking = false; p.abroad {
		p.tickAbroad()
		return
	}
	through, end := p.reached()
	if p.left {
		through = p.leftAfter
	}
	mustEnd := p.left || end
	same(p.game, mustEnd, p.ended, "whether the client of %v has had OnDisconnect", p)
	same(p.game, mustEnd, err != nil, "whether Tick fails for %v, with %v", p, err)
	if p.timeline != nil {
		p.checkTimeline(through)
		return
	}

	want := p.applied.events
	for ; len(p.due) > 0 && p.due[0].tick <= through; p.due = p.due[1:] {
		p.applied = p.due[0]
		want = append(want, p.applied.events...)
	}
	if p.ended {
		last := &view{}
		last.expectLossOfAll(p.applied, netclient.Disconnected)
		want, p.applied = append(want, last.events...), last
		p.check(len(p.asked) == 0, "%v has requests with no outcome", p)
	}
	sameList(p.game, want, p.heard, "the callbacks of %v up to frame %d", p, through)
	p.applied.events, p.heard = nil, nil
	p.checkHoldings()
}

func (p *peer) checkHoldings() {
	v := p.applied
	held := slices.Collect(netclient.Objects[object](p.client))
	same(p.game, len(v.sights), len(held), "how many objects %v holds", p)
	var player identity.Object
	for i, s := range v.sights {
		r := p.replicaOf(held[i])
		same(p.game, s.thing, r.thing, "an object of %v", p)
		if p.checkReplica(v, p.predicted(v, s, r), r); s.thing == v.player {
			player = r.object
		}
	}
	p.check(player == p.client.LocalPlayer(), "the local player of %v is not %v", p, v.player)
	if v.tick != 0 {
		same(p.game, v.scene, p.client.Scene(), "the scene of the client of %v", p)
		same(p.game, v.pending, p.client.PendingSpawns(), "how many spawns %v waits for", p)
	}
}

// checkReplica is the innermost loop, so it builds no message unless it fails.
func (p *peer) checkReplica(v *view, s sight, r *replica) {
	fail := func(part, want, got any) {
		p.check(false, "after frame %d, %v has %v with %v: want %v, got %v", v.tick, p, r.thing, part, want, got)
	}
	if o, _ := p.client.Spawned(r.thing.id); o != r.object || (p.isHost() && (s.leaves == 0 || !r.thing.copied)) != r.thing.is(o) {
		fail("the wrong struct", r.object, o)
	}
	if p.client.Owns(r.object) != s.owned() {
		fail("authority", s.owned(), !s.owned())
	}
	for i := range r.fields {
		if want := s.value(i); (r.fields[i].scribble == nil || p.hostable) && !slices.Equal(want, r.hooked[i]) {
			fail(entry{"the hooks of field", i}, want, r.hooked[i])
		}
	}
	if p.isHost() {
		return // its reads are live
	}
	for i := range r.fields {
		if r.fields[i].scribble == nil && r.fields[i].holds(s.value(i)) {
			continue
		}
		want, got := s.value(i), r.fields[i].read()
		if w, certain := p.ownWrite(r, s, i); w != nil && i != transformSlot && (certain || w.value == got[0].value) {
			want = contents{{value: w.value}}
		}
		if !slices.Equal(want, got) && (r.fields[i].scribble == nil || !s.unknown[i]) {
			fail(entry{"field", i}, want, got)
		}
	}
	id, position, rotation := identity.Of(r.object), s.position, s.rotation
	if w, certain := p.ownWrite(r, s, transformSlot); w != nil && (certain || w.value == id.Position()) {
		position, rotation = w.value.(identity.Vec3), w.rotation
	}
	if s.unknown[transformSlot] || p.slowed {
		position, rotation = id.Position(), id.Rotation()
	}
	if !near(position, id.Position(), p.quantum) {
		p.inexact++
	}
	var parent identity.Object
	if held, ok := p.heldParent(v, s); ok {
		parent, _ = p.client.Spawned(held.thing.id)
	}
	if parent != id.Parent() && !s.unknown[transformSlot] {
		fail("the parent", parent != nil, id.Parent() != nil)
	}
	distance, degrees := p.inherited(v, s)
	if !near(position, id.Position(), p.quantum+s.allowed.distance+distance) {
		fail("the position", position, id.Position())
	}
	if fixture.DegreesBetween(rotation, id.Rotation()) > 0.5+degrees && !s.allowed.anyAngle {
		fail("the rotation", rotation, id.Rotation())
	}
	if id.Scene() != s.scene || id.Team() != s.team {
		fail("the scene and team", entry{s.scene, s.team}, entry{id.Scene(), id.Team()})
	}
	friend := r.object.common().Friend.Get()
	_, seen := v.find(identity.NetID(friend))
	if p.timeline != nil {
		_, seen = p.client.Spawned(identity.NetID(friend))
	}
	if o, ok := friend.Get(p.client); ok != seen || ok && identity.RefTo(o) != friend {
		fail("a reference that resolves", seen, ok)
	}
}

// near allows for the rounding of a float64 on top of the quantum.
func near(a, b identity.Vec3, quantum float64) bool {
	gap := a.Sub(b)
	return max(math.Abs(gap.X), math.Abs(gap.Y), math.Abs(gap.Z)) <= quantum+1e-14*(1+a.Len())
}

// checkCalm checks that all that the client sent has had its effect, and that its own writes
// have become the server's values or been set back.
func (p *peer) checkCalm() {
	if p.check(p.ended == !p.open(), "only one end of %v is closed", p); p.ended {
		return
	}
	p.check(len(p.inputs) == 0, "inputs of %v were lost: %v", p, p.inputs)
	p.check(p.ready || !p.hasSaidReady(), "%v said that it is ready, in vain", p)
	for _, r := range p.replicas {
		clear(r.written[:])
	}
	if p.timeline != nil {
		p.checkTimeline(0)
	} else {
		p.checkHoldings()
	}
}
