package netserver

import (
	"time"

	"github.com/kagami/kagami/transport"
)

// Stats are a server's figures as of the end of its last tick.
type Stats struct {
	Connections int // admitted and open
	Handshakes  int // waiting to be admitted
	Interrupted int // connections that wait for their clients to resume
	Objects     int
	// The mean and the highest of each figure of the connections' links, taken four times a second.
	MeanQuality, WorstQuality transport.Quality

	// The rest count from the server's start.
	Ticks           uint64
	Admitted        uint64
	Refused         uint64 // connections that ended before they were admitted
	Disconnects     uint64
	Interruptions   uint64
	Resumes         uint64
	TransfersIn     uint64 // connections that transfers have brought
	TransfersOut    uint64 // transfers that have committed
	TransfersFailed uint64 // those that left their players here
	BytesSent       uint64 // payload, without the transport's headers
	BytesReceived   uint64
	Inputs          uint64
	DroppedInputs   uint64 // calls and writes that lost a race, or had no handler
	RejectedWrites  uint64 // by a validator
	HandlerErrors   uint64
	Panics          uint64 // in handlers. Each closes its client's connection, unless another server sent the call

	LastTick Phases
	AllTicks Phases
}

// Phases is the time spent in each part of a tick.
type Phases struct {
	Receive  time.Duration // connections and inputs, with their handlers
	Game     time.Duration // the update, and the callbacks that follow the frames
	Interest time.Duration
	Encode   time.Duration
	Assemble time.Duration // making the frames and handing them to the transports
}

// Total returns the sum of the phases.
func (p Phases) Total() time.Duration { return p.Receive + p.Game + p.Interest + p.Encode + p.Assemble }

// Stats returns the server's figures. Any goroutine may call it.
func (s *Server) Stats() Stats {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	return s.inbox.stats
}

func (s *Server) publishStats() {
	s.stats.Connections, s.stats.Handshakes, s.stats.Objects = len(s.conns.list), s.handshakes.Len(), s.objects.Len()
	s.stats.Refused = s.handshakes.Refused()
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	s.inbox.stats = s.stats
	s.inbox.stats.Panics += s.handshakes.Panics()
}

func (st *Stats) count(tick Phases) {
	all := st.AllTicks
	st.Ticks++
	st.LastTick = tick
	st.AllTicks = Phases{all.Receive + tick.Receive, all.Game + tick.Game, all.Interest + tick.Interest, all.Encode + tick.Encode, all.Assemble + tick.Assemble}
}

type stopwatch struct {
	Phases
	lap time.Time
}

// add puts the time since the last call down to one phase.
func (w *stopwatch) add(phase *time.Duration) {
	elapsed := time.Since(w.lap)
	*phase, w.lap = *phase+elapsed, w.lap.Add(elapsed)
}
