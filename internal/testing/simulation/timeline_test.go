package simulation

import (
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// A timeline is the model of a client with Config.Timeline. It must hear of each object just what
// any client would, in the same order: on arrival while it owns the object, and otherwise when the
// tick is drawn. The peer's due frames stay until they are drawn.
type timeline struct {
	arrived int // of the due frames
	owed    map[topic][]owedEvent
	spawned map[identity.NetID]uint64 // the frame of each object's latest OnSpawn
	cut     uint64                    // the last tick to which drawing has jumped
	// As of the latest frame, whether the client has had a player since it entered the world, and where.
	placed bool
	scene  string
}

// A topic is an object, or a kind of callback that has none.
type topic struct {
	id   identity.NetID
	what string
}

type owedEvent struct {
	event
	tick uint64
}

func topicOf(e event) topic {
	switch {
	case e.id != 0:
		return topic{id: e.id}
	case e.what == "failure":
		return topic{what: "reply"}
	}
	return topic{what: e.what}
}

// timeless leaves out whether a call's reference resolves, since its object may be at another tick.
func timeless(e event) event {
	if d, ok := e.detail.(delivery); ok {
		e.detail = delivery{note: d.note}
	}
	return e
}

func (l *timeline) owe(v *view) {
	for _, e := range v.events {
		l.owed[topicOf(e)] = append(l.owed[topicOf(e)], owedEvent{timeless(e), v.tick})
	}
}

func (l *timeline) followCuts(v *view) {
	if v.resets || v.catchesUp {
		l.cut, l.placed = v.tick, l.placed && !v.resets
	}
	if v.player != nil {
		if s, ok := v.find(v.player.id); ok && (!l.placed || l.scene != s.scene) {
			l.cut, l.placed, l.scene = v.tick, true, s.scene
		}
	}
}

// firstBlank returns the first tick, from the given one on, that has or follows an empty picture,
// or else 0. Drawing may jump to such a tick, since frames may have been left out before it.
func firstBlank(frames []*view, from uint64) uint64 {
	for i := 1; i < len(frames); i++ {
		if frames[i].tick >= from && (len(frames[i].sights) == 0 || len(frames[i-1].sights) == 0) {
			return frames[i].tick
		}
	}
	return 0
}

// spawnFrame returns the frame whose spawn of an object the client is about to hear.
func (p *peer) spawnFrame(id identity.NetID) *view {
	i := slices.IndexFunc(p.due, func(v *view) bool {
		return v.tick > p.timeline.spawned[id] && slices.ContainsFunc(v.events, func(e event) bool { return e.what == "spawn" && e.id == id })
	})
	p.check(i >= 0, "%v gets object %d, whose spawn is not due", p, id)
	p.timeline.spawned[id] = p.due[i].tick
	return p.due[i]
}

// drawnTicks returns the least and the most that the drawn tick can be. They differ by rounding alone.
func (p *peer) drawnTicks() (least, most uint64) {
	const rounding, tick = 10 * time.Nanosecond, time.Second / tickRate
	moment := p.client.ServerTime() - p.client.InterpolationDelay()
	return uint64(max(0, moment-rounding) / tick), uint64(max(0, moment+rounding) / tick)
}

// checkTimeline follows a Tick of the client, which the frames up to through have reached.
func (p *peer) checkTimeline(through uint64) {
	l := p.timeline
	l.owe(&view{events: p.applied.events})
	p.applied.events = nil
	for ; l.arrived < len(p.due) && p.due[l.arrived].tick <= through; l.arrived++ {
		l.owe(p.due[l.arrived])
		l.followCuts(p.due[l.arrived])
	}
	frames := append([]*view{p.applied}, p.due[:l.arrived]...)
	if p.ended {
		p.checkTimelineEnd(frames[len(frames)-1])
		return
	}
	least, most := p.drawnTicks()
	drawn, early, latest := max(least, l.cut), p.hastened(frames), frames[len(frames)-1]
	for _, e := range p.heard {
		if owed := p.takeOwed(e); owed.tick > max(drawn, most, early[e.id]) && topicOf(e).what != "reply" {
			l.cut = firstBlank(frames, owed.tick)
			p.check(l.cut != 0, "%v hears %v of frame %d while it draws %d", p, e, owed.tick, drawn)
			drawn = l.cut
		}
	}
	p.heard = p.heard[:0]
	for about, owed := range l.owed {
		s, held := latest.find(about.id)
		if owed[0].tick <= drawn || held && s.owned() || about.what == "reply" || about.what == "scene" {
			p.check(false, "%v has yet to hear %v, with frame %d drawn and %d arrived", p, owed[0], drawn, latest.tick)
		}
	}
	for ; l.arrived > 0 && p.due[0].tick <= drawn; l.arrived, p.due = l.arrived-1, p.due[1:] {
		p.applied, p.due[0].events = p.due[0], nil
		p.lateRumours = append(p.lateRumours, p.applied.rumours...)
	}
	p.count.delayed += l.arrived
	if drawn >= most {
		p.checkPicture(latest, early)
	}
}

func (p *peer) takeOwed(e event) owedEvent {
	about := topicOf(e)
	owed := p.timeline.owed[about]
	if len(owed) == 0 || owed[0].event != timeless(e) {
		p.check(false, "%v hears %v, and is owed %v", p, e, owed)
	}
	if p.timeline.owed[about] = owed[1:]; len(owed) == 1 {
		delete(p.timeline.owed, about)
	}
	return owed[0]
}

// hastened returns, for each object, the last of those frames that does not wait for it: one in which
// the client owns it or loses it, or in which it carries such an object.
func (p *peer) hastened(frames []*view) map[identity.NetID]uint64 {
	early := map[identity.NetID]uint64{}
	for i, v := range frames {
		for _, owned := range frames[max(0, i-1) : i+1] {
			for _, s := range owned.sights {
				if !s.owned() {
					continue
				}
				early[s.thing.id] = v.tick
				for s, ok := v.find(s.thing.id); ok; s, ok = p.heldParent(v, s) {
					early[s.thing.id] = v.tick
				}
			}
		}
	}
	return early
}

// checkPicture checks what the client owns against the latest frame, and the rest against the drawn one.
func (p *peer) checkPicture(latest *view, early map[identity.NetID]uint64) {
	var player identity.Object
	for o := range netclient.Objects[object](p.client) {
		r := p.replicaOf(o)
		v, id := p.applied, r.thing.id
		if latest.owns(r.thing) {
			v = latest
		} else if early[id] > v.tick {
			continue // it is between the two, and its callbacks say where
		}
		s, ok := v.find(id)
		if !ok {
			p.check(false, "%v holds %v, which is not in frame %d", p, r.thing, v.tick)
		}
		for above, ok := s, true; ok && s.parent != nil; above, ok = p.heldParent(v, above) {
			if early[above.thing.id] != 0 || above.parent != nil && early[above.parent.id] != 0 {
				s = s.adrift()
				break
			}
		}
		if p.checkReplica(v, p.predicted(v, s, r), r); r.thing == latest.player {
			player = o
		}
	}
	for _, s := range p.applied.sights {
		if _, held := p.client.Spawned(s.thing.id); !held && early[s.thing.id] <= p.applied.tick {
			p.check(false, "%v lacks %v in frame %d", p, s.thing, p.applied.tick)
		}
	}
	p.check(player == p.client.LocalPlayer(), "the local player of %v is not %v", p, latest.player)
}

// adrift returns s with a transform that the model does not know.
func (s sight) adrift() sight {
	s.state = new(*s.state)
	s.unknown[transformSlot] = true
	return s
}

// checkTimelineEnd checks that the client has heard all that was waiting, unless it closed by itself.
func (p *peer) checkTimelineEnd(latest *view) {
	l, last := p.timeline, &view{}
	last.expectLossOfAll(latest, netclient.Disconnected)
	l.owe(last)
	for _, e := range p.heard {
		if loss := e.detail == false || e.detail == netclient.Disconnected; !p.left || !loss && p.owes(e) {
			p.takeOwed(e)
		} else if !loss {
			p.check(slices.ContainsFunc(l.owed[topicOf(e)], func(o owedEvent) bool { return o.event == timeless(e) }), "%v hears %v as it closes", p, e)
		}
	}
	p.check(p.left || len(l.owed) == 0, "%v ends without hearing %v", p, l.owed)
	p.check(len(p.replicas) == 0 && len(p.asked) == 0, "%v ends with objects, or with requests that have no outcome", p)
	clear(l.owed)
	p.applied, p.due, p.heard, l.arrived = &view{}, nil, nil, 0
}

func (p *peer) owes(e event) bool {
	owed := p.timeline.owed[topicOf(e)]
	return len(owed) > 0 && owed[0].event == timeless(e)
}

// unsureOfFrame reports whether the client is in a callback that may be of a frame before TickNumber.
func (p *peer) unsureOfFrame() bool { return p.timeline != nil && p.ticking }
