package replication

import (
	"math/bits"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/wire"
)

// peerFamily is what one peer was told of the children that it has.
type peerFamily struct {
	children []child
	spun     []int32 // the parents whose spins it has
	joined   []int32 // objects that it sees, and that have become children in this tick
}

// A child is one that a peer has.
type child struct {
	handle, parent int32
	level          uint8
	linked         bool // its baseline is in the parent's space
	origin         origin
}

// An origin says how a child came to be in its peer's list.
type origin uint8

const (
	listedEarlier origin = iota
	spawnedNow
	joinedNow
)

// A familyAssembler is the part of an Assembler that puts in children.
type familyAssembler struct {
	// Of related objects: those that the frame at hand spawns or despawns, and those whose space it changes.
	gained, lost, respaced aoi.Marks
	anyGainedOrLost        bool

	waiting      aoi.Marks // the peer's pending spawns
	knowsWaiting bool

	spinWanted, spinHeld aoi.Marks
	spinning             []int32
}

// appendChildren follows the spawns of p's frame, and precedes its corrections. It appends to the
// changes in b, and adds to the sections.
func (a *Assembler) appendChildren(b []byte, p *Peer) []byte {
	f := &p.family
	if p.reset {
		*f = peerFamily{}
	}
	if !p.current || len(f.children)+len(f.spun)+len(f.joined)+len(a.spawned) == 0 {
		return b
	}
	a.listChildren(p)
	start := len(b)
	if start == a.headBytes {
		b = append(b, byte(a.r.shared.aliasBits))
	}
	before := len(b)
	if b = a.visitChildren(b, p); len(b) == before {
		b = b[:start]
	}
	if a.addSpins(p); p.prediction != nil {
		a.adaptPrediction(p)
	}
	return b
}

// catchUpChildren is appendChildren for a catch-up frame, which has spawned all of held afresh.
func (a *Assembler) catchUpChildren(p *Peer, held []int32) {
	if p.family = (peerFamily{}); a.r.families.used() {
		a.spawned = append(a.spawned[:0], held...)
		a.listChildren(p)
		a.visitChildren(nil, p) // a child that is just spawned has no changes
		a.addSpins(p)
	}
}

// listChildren marks what p gains and loses, and lists the children that are new to it.
func (a *Assembler) listChildren(p *Peer) {
	fs, f := &a.r.families, &p.family
	for _, marks := range [...]*aoi.Marks{&a.gained, &a.lost, &a.respaced, &a.spinWanted, &a.spinHeld} {
		marks.Reset(len(fs.nodes))
	}
	a.anyGainedOrLost, a.knowsWaiting, a.spinning = false, false, a.spinning[:0]
	for _, h := range p.Observer.Left() {
		if fs.nodes[h] != nil && !p.reset {
			a.lost.Add(h)
			a.anyGainedOrLost = true
		}
	}
	for _, h := range a.spawned {
		if n := fs.nodes[h]; n != nil {
			a.gained.Add(h)
			if a.anyGainedOrLost = true; n.parent != objects.None {
				f.children = append(f.children, child{handle: h, parent: n.parent, origin: spawnedNow})
			}
		}
	}
	a.spawned = a.spawned[:0]
	for _, h := range f.joined {
		if !a.gained.Has(h) && a.has(p, h) {
			f.children, a.spawned = append(f.children, child{handle: h, parent: h, origin: joinedNow}), append(a.spawned, h)
		}
	}
	a.addSpawnedPairs(p) // from here on the peer's other rates leave them at level 0
	f.joined = nil
}

// has reports whether the client has an object once the frame at hand is applied.
func (a *Assembler) has(p *Peer, h int32) bool {
	if !a.r.interest.Holds(&p.Observer, h) {
		return false
	}
	if p.spawns.pending.len() == 0 {
		return true
	}
	if !a.knowsWaiting {
		a.knowsWaiting = true
		a.waiting.Reset(len(a.r.objects.Entries))
		for _, waiting := range p.spawns.pending.handles {
			a.waiting.Add(waiting)
		}
	}
	return !a.waiting.Has(h)
}

// visitChildren reads one byte of news for each of p's children, and passes over those without any.
func (a *Assembler) visitChildren(b []byte, p *Peer) []byte {
	all, list, reviewed := a.r.families.news, p.family.children, int32(-1)
	if p.rates != nil {
		reviewed = int32(firstReviewed(a.r.tick))
	}
	a.run = a.run[:0]
	for i := 0; i < len(list); i++ {
		c := &list[i]
		matters := newsWorld | newsCarried | newsReparented | newsOwner
		if c.linked {
			matters = newsLocal | newsReparented | newsOwner
		}
		review := c.handle%reviewTicks == reviewed
		relink := c.origin != listedEarlier || all[c.handle]&newsReparented != 0 ||
			a.anyGainedOrLost && (a.gained.Has(c.parent) || a.lost.Has(c.parent))
		switch {
		case a.anyGainedOrLost && a.lost.Has(c.handle):
			c.parent = objects.None
		case relink || review || all[c.handle]&matters != 0 || c.level > 0 && p.rates == nil:
			b = a.visitChild(b, p, c, relink, review)
		}
		if last := len(list) - 1; c.parent == objects.None {
			list[i], list, i = list[last], list[:last], i-1
		} else if c.linked && all[c.parent]&spinning != 0 && a.spinWanted.Add(c.parent) {
			a.spinning = append(a.spinning, c.parent)
		}
	}
	p.family.children = list
	a.meterUpdates(a.run)
	return wire.AppendRun(b, a.run, a.r.shared.aliasBits)
}

// visitChild adds a child's update to the run at hand, or states its baseline anew.
func (a *Assembler) visitChild(b []byte, p *Peer, c *child, relink, review bool) []byte {
	r, h, was := a.r, c.handle, *c
	n, reparented := r.families.nodes[h], r.families.news[h]&newsReparented != 0
	if c.origin = listedEarlier; relink {
		c.parent, c.linked = n.parent, n.parent != objects.None && a.has(p, n.parent)
	}
	s, respaced := n.stream(c.linked), c.linked != was.linked || c.linked && reparented
	switch {
	case respaced || was.origin != listedEarlier || c.parent == objects.None || p.rates == nil || r.objects.Entries[h].Owner == p.id:
		c.level = 0
	case review:
		if c.level = a.reviewChild(p, c, s); c.level > 0 {
			s.used.Or(1 << c.level)
		}
	}
	if respaced {
		a.respaced.Add(h)
	}
	mayBeSlow := was.origin == joinedNow && p.rates != nil && r.rates.slowNow(h)
	if respaced || mayBeSlow || c.level != was.level || s.renewed>>c.level&1 != 0 {
		if b = a.appendBaseline(b, c, s); p.viewer != nil {
			a.noteBaseline(p, c, s, respaced)
		}
	} else if was.origin != spawnedNow {
		b = a.appendUpdate(b, c, s)
	}
	if r.objects.Entries[h].Owner == p.id {
		a.tellOwner(p, c, was.origin == spawnedNow)
	}
	return b
}

// appendUpdate adds a child's update and its lead to the run at hand. A lead that is too long for
// that goes to the changes in b.
func (a *Assembler) appendUpdate(b []byte, c *child, s *stream) []byte {
	update := s.updates[c.level]
	if c.level == 0 && s.lead != (wire.Lead{}) {
		if led, ok := s.lead.Before(update); ok {
			update = led
		} else {
			b = s.lead.AppendChange(b, c.handle)
		}
	}
	if update.Len() > 0 {
		a.run = append(a.run, wire.Aliased{Alias: uint32(c.handle), Update: update})
	}
	return b
}

// reviewChild chooses a child's level as review does for any other object.
func (a *Assembler) reviewChild(p *Peer, c *child, s *stream) uint8 {
	rs := &a.r.rates
	rate, activity := rs.objects[c.handle].Rate, uint8(bits.OnesCount32(s.recent<<(uint32(a.r.tick)-s.recentAt)))
	if rate.Exempt || activity == 0 {
		return 0
	}
	a.viewFrom(p)
	distance, mean := a.distance(c.handle), 0.0
	if p.slowdown > 0 {
		mean = p.rates.meanDistance()
	}
	levelAt := func(distance float64) uint8 {
		return slowed(rs.levelAt(distance, rate.Level), p.slowdown, distance, mean)
	}
	var fastest uint8
	if activity >= busyAt(p.congested()) || rate.Level > 0 {
		fastest = levelAt(distance / hysteresis)
	}
	return min(max(c.level, fastest), levelAt(distance))
}

// appendBaseline states a child's baseline: in the world among the changes in b, or as a link.
func (a *Assembler) appendBaseline(b []byte, c *child, s *stream) []byte {
	r, h := a.r, c.handle
	e, start := r.objects.Entities[h], len(b)
	if !c.linked {
		base := s.baseline(c.level, e, r.phaseOf(h))
		b = wire.AppendLevel(b, h, c.level, &base.Motion, base.Turn, uint32(r.tick))
		if c.level == 0 && s.lead != (wire.Lead{}) {
			b = s.lead.AppendChange(b, h)
		}
		a.meterTransform(h, len(b)-start)
		return b
	}
	base, link := s.baseline(c.level, e.LocalStream(), r.phaseOf(h)), wire.Link{Parent: r.objects.Entries[c.parent].ID, Level: c.level}
	if c.level == 0 && s.lead != (wire.Lead{}) || e.Lead() != nil { // the frame may have its lead in the world
		link.Lead = &s.lead
	}
	a.addRelation(h, link.Append(*a.sections.Private(), h, &base.Motion, base.Turn, uint32(r.tick)))
	return b
}

// noteBaseline tells p's viewer what appendBaseline has stated.
func (a *Assembler) noteBaseline(p *Peer, c *child, s *stream, respaced bool) {
	e, parent := a.r.objects.Entities[c.handle], objects.None
	if c.linked {
		e, parent = e.LocalStream(), c.parent
	}
	if respaced {
		p.viewer.SetParent(c.handle, parent)
	} else {
		p.viewer.SetLevel(c.handle, c.level, s.baseline(c.level, e, a.r.phaseOf(c.handle)))
	}
}

// addRelation takes the private section as it is after a record about h.
func (a *Assembler) addRelation(h int32, section []byte) {
	private := a.sections.Private()
	a.meterTransform(h, len(section)-len(*private))
	*private = section
}

// addSpins follows visitChildren. A peer gets a spin only while it has a linked child that needs it.
func (a *Assembler) addSpins(p *Peer) {
	fs, f, tick := &a.r.families, &p.family, uint32(a.r.tick)
	for _, h := range f.spun {
		if a.spinHeld.Add(h); !a.spinWanted.Has(h) && !a.lost.Has(h) {
			a.addRelation(h, wire.AppendSpin(*a.sections.Private(), h, nil, tick))
		}
	}
	for _, h := range a.spinning {
		if lacks := !a.spinHeld.Has(h) || a.respaced.Has(h); lacks || fs.news[h]&newsSpin != 0 {
			n := fs.nodes[h]
			if s := n.stream(n.parent != objects.None && a.has(p, n.parent)); lacks || s.spinCorrected {
				a.addRelation(h, wire.AppendSpin(*a.sections.Private(), h, &s.spin.Motion, tick))
			}
		}
	}
	if f.spun = append(f.spun[:0], a.spinning...); p.viewer != nil {
		p.viewer.HoldSpins(f.spun)
	}
}
