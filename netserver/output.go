package netserver

import (
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/internal/workers"
	"github.com/kagami/kagami/transport"
)

// output hands each connection's frame to its transport.
type output struct {
	server  *Server
	job     workers.Job
	senders []sender // one for each worker
	// sentAt is when the frames of the latest ticks went out, counted from the server's start.
	sentAt [256]time.Duration
}

// A sender gathers what one worker has to report.
type sender struct {
	bytes    uint64
	failures []failure
	_        [64]byte // keeps workers off each other's cache lines
}

// A failure is a connection that a worker found it must close.
type failure struct {
	conn *Conn
	err  error
}

func (o *output) init(s *Server) {
	o.server, o.job, o.senders = s, o.sendShare, make([]sender, s.pool.Size())
}

func (o *output) sendFrames(now time.Time) {
	s := o.server
	o.sentAt[s.TickNumber()%uint64(len(o.sentAt))] = now.Sub(s.started)
	s.pool.Run(len(s.conns.list), true, o.job)
	for i := range o.senders {
		w := &o.senders[i]
		s.stats.BytesSent += w.bytes
		for _, f := range w.failures {
			f.conn.fault(f.err)
		}
		w.bytes, w.failures = 0, nil
	}
}

func (o *output) sendShare(worker, first, end int) {
	s, w := o.server, &o.senders[worker]
	assembler, conns, limit := s.replicator.Assembler(worker), s.conns.list[first:end], s.config.Limits.SendQueueBytes
	for i, c := range conns {
		prefetchForFrame(s.replicator, conns, i)
		frame, unreliable := assembler.Frame(&c.peer)
		if c.resume != nil && frame != nil {
			c.resume.frames.Append(c.peer.LastFrame(), frame)
		}
		switch {
		case c.IsInterrupted():
			w.checkBacklog(c, c.keptBytes(), len(frame), limit)
		case frame != nil:
			w.sendReliable(c, frame)
			for _, payload := range unreliable {
				w.send(c, transport.Unreliable, payload)
			}
			c.link.Flush()
			w.checkBacklog(c, max(c.link.Queued(), c.keptBytes()), len(frame), limit)
		}
	}
}

// sendReliable hands over a payload, in fragments if it is large.
func (w *sender) sendReliable(c *Conn, payload []byte) {
	switch {
	case len(payload) <= wire.FragmentBytes:
		w.send(c, transport.Reliable, payload)
	case len(payload) <= wire.MaxFrameBytes:
		for fragment := range wire.Fragments(payload) {
			w.send(c, transport.Reliable, fragment)
		}
	default:
		w.failures = append(w.failures, failure{c, fmt.Errorf("%w: a frame of %d bytes, past %d", transport.ErrTooLarge, len(payload), wire.MaxFrameBytes)})
	}
}

// send leaves a transport's failure for Receive to report.
func (w *sender) send(c *Conn, channel transport.Channel, payload []byte) {
	if c.link.Send(channel, payload) == nil {
		w.bytes += uint64(len(payload))
	}
}

// checkBacklog drops a client that has fallen too far behind. Its largest frame since it was
// last well within the limit does not count, so that one still working through a join is safe.
func (w *sender) checkBacklog(c *Conn, queued, frameBytes, limit int) {
	if c.largestFrame = max(c.largestFrame, frameBytes); queued <= limit/2 {
		c.largestFrame = frameBytes
	}
	if queued > limit+c.largestFrame {
		w.failures = append(w.failures, failure{c, fmt.Errorf("%w: the client is %d bytes behind", transport.ErrTooSlow, queued)})
	}
}
