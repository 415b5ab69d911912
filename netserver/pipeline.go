package netserver

import (
	"time"

	"github.com/kagami/kagami/internal/crew"
	"github.com/kagami/kagami/internal/sight"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A pipeline is what the encoding and assembling at the end of a tick work with.
type pipeline struct {
	crew                   *crew.Crew
	workers                []worker
	encodeJob, assembleJob crew.Job
	farewells              state.Encoder // for objects as they are despawned

	due        []int32 // the objects to encode
	coasting   []int32 // those that have a velocity, and so are checked although nobody moves them
	isDue      sight.Marks
	noticed    []int32 // those whose private side has news
	teamFields bool    // some type has them
	// sentAt is when the frames of the latest ticks went out, counted from the server's start.
	sentAt [256]time.Duration
}

// A worker is one goroutine's buffers, and what it gathers for the serial steps.
type worker struct {
	state.Encoder
	server *Server

	encoded  []encoded
	coasting []int32

	frame, payload []byte
	sections       [wire.SectionCount][]byte
	held           []int32
	entered        sight.Marks
	spawns         spawnCache
	bytesSent      uint64
	spawnBytes     []uint64 // by type, while the meter runs
	failed         []failure
	_              [64]byte // keeps workers off each other's cache lines
}

type encoded struct {
	handle  int32
	private bool // its type has private fields
	records state.Records
}

func (s *Server) startPipeline() {
	s.farewells = state.NewEncoder(s.config.Quantum)
	s.workers = make([]worker, s.crew.Size())
	for i := range s.workers {
		s.workers[i] = worker{Encoder: state.NewEncoder(s.config.Quantum), server: s}
	}
	s.encodeJob = func(i, first, end int) { s.workers[i].encode(s.due[first:end]) }
	s.assembleJob = func(i, first, end int) {
		for _, c := range s.conns[first:end] {
			s.workers[i].assemble(c)
		}
	}
}

// encode makes the records of each object that has changed, once, and gives them to the index.
func (s *Server) encode() {
	s.due = s.world.Touched
	if len(s.coasting) > 0 {
		s.isDue.Reset(len(s.entities))
		for _, h := range s.due {
			s.isDue.Add(h)
		}
		for _, h := range s.coasting {
			if !s.isDue.Has(h) {
				s.due = append(s.due, h)
			}
		}
	}
	s.refreshQueries() // before Commit clears what tells an object that it is on the stale list
	s.crew.Run(len(s.due), true, s.encodeJob)
	s.world.Touched, s.coasting = s.due[:0], s.coasting[:0]
	for i := range s.workers {
		w := &s.workers[i]
		for k := range w.encoded {
			s.publish(&w.encoded[k])
		}
		s.coasting = append(s.coasting, w.coasting...)
		w.encoded, w.coasting = w.encoded[:0], w.coasting[:0]
	}
}

func (w *worker) encode(handles []int32) {
	s := w.server
	var records state.Records
	for _, h := range handles {
		e := s.entities[h]
		if e == nil {
			continue
		}
		if w.Commit(e, s.tick, &records) {
			w.encoded = append(w.encoded, encoded{h, e.Type.Audiences != 0, records})
		}
		if e.Motion.Moving() {
			w.coasting = append(w.coasting, h)
		}
	}
}

func (s *Server) publish(e *encoded) {
	h := e.handle
	if len(e.records.Shared) > 0 {
		s.sight.SetRecord(h, e.records.Shared)
		s.meterRecord(h, len(e.records.Shared))
	}
	if !e.private {
		return
	}
	n := &s.nodes[h]
	if n.team = s.entities[h].Team; n.born {
		n.sentTeam = n.team
	} else if n.team != n.sentTeam || len(e.records.Owner)+len(e.records.Team) > 0 {
		s.tiesOf(h).records = e.records
		s.notice(h)
	}
}

func (s *Server) resetEncoder(enc *state.Encoder) {
	for _, err := range enc.Errors {
		s.config.Logger.Error("kagami: a value cannot be sent, so clients keep the one before", "err", err)
	}
	enc.Reset()
}

// assemble makes each connection's frame and hands it to its transport.
func (s *Server) assemble(now time.Time) {
	s.sentAt[s.tick%uint64(len(s.sentAt))] = now.Sub(s.started)
	s.crew.Run(len(s.conns), true, s.assembleJob)
	for i := range s.workers {
		w := &s.workers[i]
		s.stats.BytesSent += w.bytesSent
		for _, f := range w.failed {
			f.conn.fault(f.err)
		}
		w.bytesSent, w.failed = 0, nil
		w.spawns.reset()
	}
	if s.meter.until >= s.tick {
		s.meter.ticks++
	}
}
