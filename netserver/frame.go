package netserver

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// unreliableBatch is how many bytes of unreliable calls share a payload, to fit one datagram.
const unreliableBatch = 1000

// A failure is a connection that a worker found it must close.
type failure struct {
	conn *Conn
	err  error
}

// assemble sends c its frame. A connection that is out of the world gets one only when there
// is news, or once a second to keep its clock.
func (w *worker) assemble(c *Conn) {
	s := w.server
	if s.teamFields {
		c.followTeam()
	}
	news := c.news || c.sight.Changed()
	if !news && c.lastFrame != 0 && s.tick-c.lastFrame < uint64(s.config.TickRate) && !c.sight.Active() {
		return
	}
	b := w.frame[:0]
	if c.lastFrame != 0 && c.lastFrame == s.tick-1 {
		b = append(b, wire.OutFrame)
	} else {
		b = binary.AppendUvarint(append(b, wire.OutFrameAt), s.tick)
	}
	if c.lastFrame = s.tick; !c.reset {
		b = s.sight.AppendRecords(b, &c.sight)
	}
	if news {
		b = w.appendNews(b, c)
	}
	w.send(c, b)
	if c.news {
		c.news = false
		w.sendUnreliable(c)
	}
	c.link.Flush()
	w.checkBacklog(c, len(b))
	w.frame = b
}

func (c *Conn) followTeam() {
	if c.sentTeam, c.team = c.team, 0; c.player != noPlayer {
		c.team = c.server.entities[c.player].Team
	}
	c.news = c.news || c.team != c.sentTeam
}

// appendNews ends the shared records, and appends the sections that have anything in them.
func (w *worker) appendNews(b []byte, c *Conn) []byte {
	entered := c.sight.Entered()
	if c.reset {
		w.sections[wire.SectionNotReady] = c.appendNotReady(w.sections[wire.SectionNotReady])
		w.held = c.sight.AppendHeld(w.held[:0])
		entered, c.sentPlayer = w.held, 0
	} else {
		b = w.appendDepartures(b, c)
	}
	for batch := range slices.Chunk(entered, arrivalBatch) {
		w.prefetchArrivals(batch)
		for _, h := range batch {
			w.appendArrival(c, h)
		}
	}
	if c.news {
		w.appendOwnNews(c)
	}
	records := len(b)
	b = append(b, 0)
	for tag := range w.sections {
		if section := &w.sections[tag]; len(*section) > 0 {
			b, *section = wire.AppendBytes(append(b, byte(tag)), *section), (*section)[:0]
		}
	}
	if len(b) == records+1 {
		return b[:records]
	}
	return b
}

// appendOwnNews fills the sections that the observer index knows nothing of.
func (w *worker) appendOwnNews(c *Conn) {
	sections := &w.sections
	if !c.reset {
		w.appendNotices(c)
	}
	var player uint64
	if c.ready && c.player != noPlayer {
		player = w.server.nodes[c.player].id
	}
	if player != c.sentPlayer {
		sections[wire.SectionPlayer], c.sentPlayer = binary.AppendUvarint(sections[wire.SectionPlayer], player), player
	}
	if len(c.reliable) > 0 {
		sections[wire.SectionCalls], c.reliable = append(sections[wire.SectionCalls], c.reliable...), trimmed(c.reliable)
	}
	if c.rttChanged {
		sections[wire.SectionRTT] = binary.AppendUvarint(sections[wire.SectionRTT], uint64(c.rtt.Microseconds()))
	}
	c.reset, c.sceneChanged, c.rttChanged, c.notices = false, false, false, c.notices[:0]
}

func (c *Conn) appendNotReady(b []byte) []byte {
	if b = binary.AppendUvarint(b, c.epoch); c.sceneChanged {
		b = wire.AppendBytes(b, c.scene)
	}
	return b
}

// appendDepartures lists what c has lost. The last shared records of despawned objects go to b.
func (w *worker) appendDepartures(b []byte, c *Conn) []byte {
	despawns := w.sections[wire.SectionDespawns]
	for _, h := range c.sight.Left() {
		n := &w.server.nodes[h]
		departure := n.departure
		if t := n.ties; n.gone && t != nil && t.mayMourn(c) {
			b = append(b, t.farewell...)
			w.appendPrivate(c, h, false)
		} else if n.gone && t != nil {
			departure = wire.LeftView // it was hidden first, and its end is not for c to know
		}
		despawns = binary.AppendUvarint(despawns, n.id<<wire.DepartureBits|uint64(departure))
	}
	w.sections[wire.SectionDespawns] = despawns
	return b
}

// arrivalBatch objects fit the processor's first cache.
const arrivalBatch = 32

func (w *worker) prefetchArrivals(handles []int32) {
	s := w.server
	if len(w.spawns.get(handles[0])) > 0 {
		return
	}
	for _, h := range handles {
		prefetch.Line(&s.nodes[h])
		s.entities[h].PrefetchAll()
	}
	for _, h := range handles {
		s.entities[h].PrefetchStrings()
	}
}

func (w *worker) appendArrival(c *Conn, h int32) {
	s, spawns := w.server, &w.sections[wire.SectionSpawns]
	n, start := &s.nodes[h], len(*spawns)
	if record := w.spawns.get(h); len(record) > 0 {
		*spawns = append(*spawns, record...)
	} else {
		*spawns = w.AppendSpawn(*spawns, s.entities[h], s.tick, n.born)
		w.spawns.put(h, (*spawns)[start:])
	}
	if n.ties != nil && n.ties.owner == c || s.teamFields {
		w.appendPrivate(c, h, true)
	}
	if c.isHost {
		c.host.Objects = append(c.host.Objects, n.object)
	}
	if s.meter.until >= s.tick {
		w.spawnBytes[n.typ.Index] += uint64(len(*spawns) - start)
	}
}

// appendNotices adds the private news of the objects that c held before and still holds.
func (w *worker) appendNotices(c *Conn) {
	notices := c.notices
	if c.team != c.sentTeam {
		w.held = c.sight.AppendHeld(w.held[:0])
		notices = w.held
	}
	if len(notices) == 0 {
		return
	}
	w.entered.Reset(len(w.server.nodes))
	for _, h := range c.sight.Entered() {
		w.entered.Add(h)
	}
	for _, h := range notices {
		if !w.entered.Has(h) {
			w.appendPrivate(c, h, false)
		}
	}
}

// send hands over a reliable payload, in parts if it is large. A transport's failure is left
// for Receive to report.
func (w *worker) send(c *Conn, payload []byte) {
	if len(payload) > wire.MaxFrameBytes {
		w.failed = append(w.failed, failure{c, fmt.Errorf("%w: a frame of %d bytes, past %d", transport.ErrTooLarge, len(payload), wire.MaxFrameBytes)})
		return
	}
	if len(payload) <= wire.FragmentBytes {
		w.transmit(c, transport.Reliable, payload)
		return
	}
	for len(payload) > 0 {
		kind, n := byte(wire.OutFragment), min(len(payload), wire.FragmentBytes)
		if n == len(payload) {
			kind = wire.OutLastFragment
		}
		w.payload, payload = append(append(w.payload[:0], kind), payload[:n]...), payload[n:]
		w.transmit(c, transport.Reliable, w.payload)
	}
}

func (w *worker) sendUnreliable(c *Conn) {
	if len(c.unreliable) == 0 {
		return
	}
	batch := w.payload[:0]
	batch = append(batch, wire.OutCalls)
	for r := wire.NewReader(c.unreliable); r.More(); {
		call := r.Bytes()
		if len(batch) > 1 && len(batch)+len(call) > unreliableBatch {
			w.transmit(c, transport.Unreliable, batch)
			batch = batch[:1]
		}
		batch = append(batch, call...)
	}
	w.transmit(c, transport.Unreliable, batch)
	w.payload, c.unreliable = batch, trimmed(c.unreliable)
}

func (w *worker) transmit(c *Conn, channel transport.Channel, payload []byte) {
	if c.link.Send(channel, payload) == nil {
		w.bytesSent += uint64(len(payload))
	}
}

// checkBacklog drops a client that has fallen too far behind. Its largest frame since it was
// last well within the limit does not count, so that one still working through a join is safe.
func (w *worker) checkBacklog(c *Conn, frameBytes int) {
	queued, limit := c.link.Queued(), w.server.config.Limits.SendQueueBytes
	if c.largest = max(c.largest, frameBytes); queued <= limit/2 {
		c.largest = frameBytes
	}
	if queued > limit+c.largest {
		w.failed = append(w.failed, failure{c, fmt.Errorf("%w: the client is %d bytes behind", transport.ErrTooSlow, queued)})
	}
}
