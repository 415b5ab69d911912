package predict

import (
	"time"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

const (
	// stepsPerTick is the most that a tick runs, while it makes up for late inputs.
	stepsPerTick = 2
	// Past either of these a Buffer leaves the rest with the link.
	maxPackets = 4096
	maxBytes   = 256 << 10
)

// A Buffer stands between a server and the link of a client that predicts. It keeps all of the
// client's payloads in order, and holds an input, and so all behind it, until its step is due.
//
// Each tick owes one step, so no client gets more steps than ticks. A step waits for its input,
// up to a limit. Past that the steps are made up without inputs, until one comes.
type Buffer struct {
	rate, maxOwed int

	packets []transport.Packet // from head on
	head    int
	spare   [][]byte // the memory of small payloads that have been handled
	lent    []byte   // the payload that Receive last returned
	bytes   int
	inputs  int   // received and not yet taken
	ended   error // the link's, for once the packets have run out

	running  bool // there is something to step
	starting bool // and no input has come since
	gaveUp   bool // waiting for inputs
	owed     int
	ran      int // in this tick
	// stale is how many of the next inputs may have lost their steps. They are skipped while more wait.
	stale int
	ack   wire.InputAck
}

// NewBuffer returns a Buffer for a tick rate, whose steps wait up to maxLate ticks.
func NewBuffer(rate, maxLate int) Buffer { return Buffer{rate: rate, maxOwed: maxLate} }

// Start follows when the client is given objects to predict. The time that its first input takes is not owed.
func (b *Buffer) Start() {
	b.running, b.starting, b.gaveUp, b.owed, b.stale = true, true, false, 0, 0
}

// Owed returns how many steps wait for their inputs.
func (b *Buffer) Owed() int { return b.owed }

// Owe follows Start for a client that has gone on making inputs while its objects were frozen.
func (b *Buffer) Owe(steps int) {
	if b.running {
		b.starting, b.owed = false, min(steps, b.maxOwed)
	}
}

// Stop follows when it has none left. Inputs are then skipped as they come.
func (b *Buffer) Stop() { b.running, b.starting, b.owed = false, false, 0 }

// StartTick owes a step.
func (b *Buffer) StartTick() {
	if b.ran = 0; b.running {
		b.owed++
	}
}

// Receive is the link's Receive, except that it reports no packet while an input has to wait.
// It reads no further than the first packet that arrived after now. Call Take for each input.
func (b *Buffer) Receive(link transport.Conn, now time.Time) (transport.Packet, bool, error) {
	b.fill(link, now)
	if b.head == len(b.packets) {
		return transport.Packet{}, false, b.ended
	}
	p := b.packets[b.head]
	if isInput(p) && !b.mayStep() && !b.mustSkip() {
		return transport.Packet{}, false, nil
	}
	if b.lent != nil && cap(b.lent) <= 64 && len(b.spare) < 16 {
		b.spare = append(b.spare, b.lent)
	}
	b.lent, b.bytes = p.Payload, b.bytes-len(p.Payload)
	if b.head++; 2*b.head >= len(b.packets) {
		n := copy(b.packets, b.packets[b.head:])
		clear(b.packets[n:])
		b.packets, b.head = b.packets[:n], 0
	}
	return p, true, nil
}

func isInput(p transport.Packet) bool { return len(p.Payload) > 0 && p.Payload[0] == wire.InInput }

func (b *Buffer) fill(link transport.Conn, now time.Time) {
	for b.ended == nil && len(b.packets)-b.head < maxPackets && b.bytes < maxBytes {
		if n := len(b.packets); n > b.head && b.packets[n-1].Arrived.After(now) {
			break
		}
		p, ok, err := link.Receive()
		if b.ended = err; !ok {
			break
		}
		var memory []byte
		if n := len(b.spare); n > 0 {
			memory, b.spare = b.spare[n-1], b.spare[:n-1]
		}
		p.Payload = append(memory[:0], p.Payload...)
		if b.packets, b.bytes = append(b.packets, p), b.bytes+len(p.Payload); isInput(p) {
			b.inputs++
		}
	}
	if b.starting && b.inputs > 0 {
		b.starting, b.owed = false, min(b.owed, 1)
	}
	if b.slack() > maxEarlySeconds*b.rate {
		b.stale = b.slack()
	}
}

func (b *Buffer) slack() int { return b.inputs - b.owed }

func (b *Buffer) mayStep() bool { return b.owed > 0 && b.ran < stepsPerTick }

func (b *Buffer) mustSkip() bool {
	return !b.running || b.stale > 0 && b.slack() > standingTicks(b.rate)
}

// Take consumes the input that Receive has returned, and reports whether to run its step.
func (b *Buffer) Take() (step bool) {
	if step = b.mayStep() && !b.mustSkip(); step {
		b.owed, b.ran, b.gaveUp = b.owed-1, b.ran+1, false
	}
	b.inputs, b.stale = b.inputs-1, max(0, b.stale-1)
	b.ack.Consumed, b.ack.Disturbed = b.ack.Consumed+1, b.ack.Disturbed || !step
	return step
}

// Overdue returns how many steps to run without an input, once the tick's inputs are taken.
func (b *Buffer) Overdue() (steps int) {
	if b.gaveUp = b.ran == 0 && (b.gaveUp || b.owed > b.maxOwed); b.gaveUp {
		steps = min(b.owed, stepsPerTick)
		b.owed, b.stale, b.ack.Disturbed = b.owed-steps, min(b.stale+steps, maxAheadSeconds*b.rate), true
	}
	return steps
}

// Acknowledge returns what to tell the client, and whether there is any reason to.
func (b *Buffer) Acknowledge() (ack wire.InputAck, due bool) {
	if ack, b.ack = b.ack, (wire.InputAck{}); !b.starting {
		ack.Slack = b.slack()
	}
	return ack, b.running || ack.Consumed > 0
}

// Discard drops what a lost link has delivered. A client that resumes sends it again.
func (b *Buffer) Discard() {
	b.packets, b.head, b.bytes, b.inputs, b.ended = nil, 0, 0, 0, nil
}
