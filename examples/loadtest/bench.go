package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/internal/cputime"
)

const (
	tickLength = time.Second / workload.TickRate
	// patience bounds each wait for the clients. It is longer than their own time-outs.
	patience = 40 * time.Second
)

// A bench drives a server, the game or the bare one, and measures this process meanwhile.
// After its first error it does nothing.
type bench struct {
	options
	child    *child
	tick     func() error
	joined   func() int
	commands func() uint64
	traffic  func() traffic

	ticker <-chan time.Time
	err    error
}

// A period is what happened during one measurement.
type period struct {
	start        time.Time
	elapsed, cpu time.Duration
	ticks        []time.Duration // shortest first
	commands     uint64
	traffic      traffic
	heapBytes    uint64 // live at its end
}

// reported says whether every client has an outcome, after which there is nothing to measure.
func (b *bench) reported() bool { return len(b.child.reports) > 0 }

// gather plays until all of the clients have joined and warmed up.
func (b *bench) gather() {
	b.ticker = time.Tick(tickLength)
	b.play("joining", patience, func() bool { return b.joined() == b.clients || b.reported() })
	b.playFor("warming up", b.warmUp)
}

func (b *bench) playFor(stage string, d time.Duration) []time.Duration {
	return b.play(stage, d, func() bool { return false })
}

// play ticks until done or for so long, and returns how long each tick took.
// Like netserver's Run, it does not make up for lost ticks.
func (b *bench) play(stage string, limit time.Duration, done func() bool) (ticks []time.Duration) {
	for start, shown := time.Now(), time.Duration(-1); b.err == nil && !done() && time.Since(start) < limit; {
		if second := time.Since(start).Truncate(time.Second); second != shown {
			shown = second
			show(b.progress, fmt.Sprintf("%s: %v, %d of %d clients", stage, second, b.joined(), b.clients))
		}
		began := time.Now()
		b.err = b.tick()
		ticks = append(ticks, time.Since(began))
		select {
		case <-b.ticker:
		case <-b.child.alive.Done():
			b.err = context.Cause(b.child.alive)
		}
	}
	return ticks
}

func (b *bench) measure(stage string) period {
	start, cpu, commands, counts := time.Now(), cputime.Used(), b.commands(), b.traffic()
	p := period{start: start, ticks: b.playFor(stage, b.duration)}
	p.elapsed, p.cpu = time.Since(start), cputime.Used()-cpu
	p.commands, p.traffic = b.commands()-commands, b.traffic().since(counts)
	slices.Sort(p.ticks)

	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	p.heapBytes = memory.HeapAlloc
	return p
}

// show replaces the line of progress.
func show(terminal io.Writer, line string) { fmt.Fprintf(terminal, "\r%-60s\r", line) }
