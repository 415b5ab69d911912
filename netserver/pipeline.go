package netserver

import (
	"time"
	"unsafe"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/internal/workers"
)

// A pipeline is what the encoding and assembling at the end of a tick work with.
type pipeline struct {
	pool                   *workers.Pool
	workers                []worker
	encodeJob, assembleJob workers.Job
	farewells              state.Encoder // for objects as they are despawned

	due        []int32 // the objects to encode
	coasting   []int32 // those that have a velocity, and so are checked although nobody moves them
	unsettled  []int32
	isDue      aoi.Marks
	noticed    []int32 // those whose private side has news
	teamFields bool    // some type has them
	// sentAt is when the frames of the latest ticks went out, counted from the server's start.
	sentAt [256]time.Duration
}

// A worker is one goroutine's buffers, and what it gathers for the serial steps.
type worker struct {
	state.Encoder
	server *Server
	index  int

	private             []privateNews
	coasting, unsettled []int32

	frame, payload []byte
	sections       [wire.SectionCount][]byte
	held           []int32
	entered        aoi.Marks
	spawns         spawnCache
	bytesSent      uint64
	spawnBytes     []uint64 // by type, while the meter runs
	failed         []failure
	_              [64]byte // keeps workers off each other's cache lines
}

type privateNews struct {
	handle  int32
	records state.Private
}

func (s *Server) startPipeline() {
	s.farewells = state.NewEncoder(s.config.Quantum)
	s.workers = make([]worker, s.pool.Size())
	for i := range s.workers {
		s.workers[i] = worker{Encoder: state.NewEncoder(s.config.Quantum), server: s, index: i}
	}
	s.encodeJob = func(i, first, end int) { s.workers[i].encode(s.due[first:end]) }
	s.assembleJob = func(i, first, end int) {
		conns := s.conns[first:end]
		for k, c := range conns {
			if ahead := k + prefetch.Ahead; ahead < len(conns) {
				prefetch.Bytes(conns[ahead], unsafe.Offsetof(c.sight)+aoi.HotBytes)
				conns[ahead-prefetch.Ahead/2].sight.PrefetchGroups()
			}
			s.workers[i].assemble(c)
		}
	}
}

// encode makes the records of each object that has changed, once, and gives them to the index.
// It returns the objects that interest must read again. It comes before interest, because it
// visits every changed object anyway, and can tell which have stayed within their slack.
func (s *Server) encode() (unsettled []int32) {
	s.due, s.world.Touched = s.world.Touched, s.due[:0]
	touched := len(s.due)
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
	s.pool.Run(len(s.due), true, s.encodeJob)
	s.coasting, s.unsettled = s.coasting[:0], s.unsettled[:0]
	for i := range s.workers {
		w := &s.workers[i]
		for _, p := range w.private {
			s.tiesOf(p.handle).records = p.records
			s.notice(p.handle)
		}
		s.coasting, s.unsettled = append(s.coasting, w.coasting...), append(s.unsettled, w.unsettled...)
		w.private, w.coasting, w.unsettled = w.private[:0], w.coasting[:0], w.unsettled[:0]
	}
	s.world.Expect(s.due[:touched], s.entities)
	if s.sight.ReadsEveryChange() {
		return s.due[:touched]
	}
	return s.unsettled
}

func (w *worker) encode(handles []int32) {
	s := w.server
	entities, tick, coasting := s.entities, s.tick, w.coasting
	for i, h := range handles {
		if ahead := i + prefetch.Ahead; ahead < len(handles) {
			entities[handles[ahead]].PrefetchMotion()
		}
		e := entities[h]
		if e == nil {
			continue
		}
		if e.HasPrivate() {
			w.commitPrivate(h, e)
		}
		if record := w.Commit(e, tick); record != nil {
			s.sight.SetRecord(w.index, h, record)
		}
		if e.Motion.Moving() {
			coasting = append(coasting, h)
		}
		if !e.HasSafeDistance() {
			w.unsettled = append(w.unsettled, h)
		} else if w.RunsLow(e) {
			s.sight.Renew(e)
		}
	}
	w.coasting = coasting
}

func (w *worker) commitPrivate(h int32, e *state.Entity) {
	n, records := &w.server.nodes[h], w.CommitPrivate(e)
	if n.team = e.Team; n.born {
		n.sentTeam = n.team
	} else if n.team != n.sentTeam || len(records.Owner)+len(records.Team) > 0 {
		w.private = append(w.private, privateNews{h, records})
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
	s.pool.Run(len(s.conns), true, s.assembleJob)
	for i := range s.workers {
		w := &s.workers[i]
		s.stats.BytesSent += w.bytesSent
		for _, f := range w.failed {
			f.conn.fault(f.err)
		}
		w.bytesSent, w.failed = 0, nil
		w.spawns.reset()
	}
	s.meterTick()
}
