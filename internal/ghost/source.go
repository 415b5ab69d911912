package ghost

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// A source is the stream from one neighbour.
type source struct {
	zone    *Zone
	session uint64
	askAt   uint64 // the tick of the next subscription
	retryAt uint64 // before it, no new session is asked for

	// Of the latest stream that has started:
	address string // of the instance that sends it
	stream  uint32
	next    uint64 // the sequence of its next part
	inStep  bool   // no part has been missed
	heardAt uint64 // when a part last came in step; 0 once its ghosts have gone
	partial []byte // the parts so far of a large body
	schema  *schema
	decoder *wire.Decoder
	frame   wire.Frame
	clock   clock

	// unfollowed are the objects that it holds and no ghost follows it for, and since when.
	unfollowed map[uint64]uint64
}

// A clock is the tick of a source that its ghosts are shown at. It advances evenly, however the frames arrive.
type clock struct {
	latest, shown uint64
	// leastLead is the least that shown was past latest, in so many ticks.
	leastLead uint64
	ticks     int
}

// clockWindow is for how many ticks every frame must be late before the clock waits for them.
const clockWindow = 16

func (c *clock) advance() {
	if c.ticks++; c.ticks < clockWindow || c.leastLead == 0 {
		c.shown++
	}
	if c.ticks == clockWindow {
		c.ticks, c.leastLead = 0, maxLead
	}
	c.shown = min(max(c.shown, c.latest), c.latest+maxLead)
	c.leastLead = min(c.leastLead, c.shown-c.latest)
}

func (b *Border) isLive(src *source) bool { return src.inStep && !b.passed(stallTime, src.heardAt) }

// tend is a source's share of the start of a tick.
func (b *Border) tend(src *source) {
	src.clock.advance()
	if src.heardAt != 0 && b.passed(silenceTime, src.heardAt) {
		for _, g := range b.following(src) {
			b.end(g, wire.LeftView)
			g.source = nil
		}
		clear(src.unfollowed)
		src.heardAt, src.inStep, src.schema, src.decoder, src.partial = 0, false, nil, nil, nil
		src.session++
	}
	if b.isLive(src) && b.isMissed(src) {
		b.resync(src)
	}
	if b.now() >= src.askAt {
		b.ask(src)
	}
}

// isMissed reports whether a source has held an object for a while that no other speaks for.
func (b *Border) isMissed(src *source) bool {
	for id, since := range src.unfollowed {
		if !b.passed(stallTime, since) {
			continue
		}
		_, spawned := b.server.Objects.ByID(id)
		if g := b.ghosts[id]; !spawned || g != nil && (g.source == nil || !b.isLive(g.source)) {
			return true
		}
	}
	return false
}

// following returns the ghosts that follow a source, in order of netId.
func (b *Border) following(src *source) (list []*ghost) {
	for _, id := range slices.Sorted(maps.Keys(b.ghosts)) {
		if g := b.ghosts[id]; g.source == src {
			list = append(list, g)
		}
	}
	return list
}

func (b *Border) ask(src *source) {
	src.askAt = b.now() + b.ticks(keepAlive)
	b.send(src.zone.Address, subscription{b.config.Address, src.session}.payload(b.self().Name))
}

// resync asks for a new stream. The ghosts stay, and its first frame refreshes them.
func (b *Border) resync(src *source) {
	if src.inStep, src.partial = false, nil; b.now() >= src.retryAt {
		src.session++
		b.stats.Resyncs++
		b.ask(src)
	}
}

func (b *Border) receivePart(src *source, p *part) error {
	sameStream := p.stream == src.stream
	switch {
	case p.session == src.session && p.sequence == 0:
		src.stream, src.inStep, src.partial, src.schema, src.decoder = p.stream, true, nil, nil, nil
	case p.session == src.session && sameStream && src.inStep && p.sequence == src.next:
	default:
		if sameStream && p.sequence >= src.next && p.first && p.last && src.schema != nil { // its calls need no earlier frame
			src.next = p.sequence + 1
			if bd, err := parseBody(p.bytes); err == nil {
				_ = b.relayCalls(src, bd.Calls)
			}
		}
		if p.session == src.session && (sameStream || !b.isLive(src)) {
			b.resync(src)
		}
		return nil
	}
	src.next, src.heardAt = p.sequence+1, b.now()
	err := b.assemble(src, p)
	if err != nil {
		src.inStep, src.partial, src.retryAt = false, nil, b.now()+b.ticks(retryTime)
		return err
	}
	if src.schema != nil {
		err, src.schema.problem = src.schema.problem, nil
	}
	return err
}

func (b *Border) assemble(src *source, p *part) error {
	whole := p.bytes
	if !p.first || !p.last {
		if len(src.partial)+len(p.bytes) > wire.MaxFrameBytes {
			return fmt.Errorf("%w: a frame of over %d bytes", wire.ErrTooLarge, wire.MaxFrameBytes)
		}
		if src.partial = append(src.partial, p.bytes...); !p.last {
			return nil
		}
		whole, src.partial = src.partial, nil
	}
	bd, err := parseBody(whole)
	if err == nil && src.decoder == nil {
		err = b.start(src, &bd)
	}
	if err == nil {
		err = src.decoder.Decode(bd.Frame, &src.frame)
	}
	if err == nil {
		err = b.apply(src, &bd)
	}
	return err
}

// start takes the first body of a stream.
func (b *Border) start(src *source, bd *body) error {
	theirs, err := wire.ParseWelcome(bd.welcome)
	if err != nil {
		return err
	}
	if ours := b.server.Welcome; theirs.TickRate != ours.TickRate || theirs.Plane != ours.Plane {
		return fmt.Errorf("it has TickRate %d and Plane %d, and this zone %d and %d", theirs.TickRate, theirs.Plane, ours.TickRate, ours.Plane)
	}
	src.address, src.schema, src.decoder = bd.address, bind(b.server.Catalog, theirs), wire.NewDecoder(theirs, maxGhosts)
	src.clock = clock{latest: theirs.Tick, shown: theirs.Tick}
	return nil
}
