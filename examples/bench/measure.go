package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/bench/floor"
	"github.com/kagami/kagami/examples/internal/workload"
)

const warmup = 60

// A result is one row of the table.
type result struct {
	World    string `json:"world"`
	Interest string `json:"interest"`
	Workers  int    `json:"workers"`

	TickMS               float64 `json:"tick_ms"`
	WorstTickMS          float64 `json:"worst_tick_ms"`
	JoinTickMS           float64 `json:"join_tick_ms"`
	BytesPerClientPerSec int     `json:"bytes_per_client_per_sec"`
	VisiblePairs         int     `json:"visible_pairs"`
	AllocsPerTick        float64 `json:"allocs_per_tick"`
	LiveHeapMB           float64 `json:"live_heap_mb"`
	// Checksum covers every byte sent to the connections that only count. It needs -verify.
	Checksum string `json:"checksum,omitempty"`
	// DrawnErrorP99 is how far off far movers are drawn, as a share of their distance, and
	// LongestDrawnStep the most that one is moved in a tick. They need -verify and -rates.
	DrawnErrorP99    float64 `json:"drawn_error_p99,omitempty"`
	LongestDrawnStep float64 `json:"longest_drawn_step,omitempty"`

	FloorTickMS               float64 `json:"floor_tick_ms"`
	FloorBytesPerClientPerSec int     `json:"floor_bytes_per_client_per_sec"`
	FloorVisiblePairs         int     `json:"floor_visible_pairs"`
	TimesFloor                float64 `json:"times_floor"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// floorWorld names the floor's world that is the yardstick for spec. The floor does not play
// the variations on field.
func floorWorld(spec workload.Spec) string {
	switch spec.Motion {
	case workload.Hills, workload.Uneven, workload.Steer:
		return "field"
	default:
		return spec.Name
	}
}

// median plays the floor and the library in turn, and returns the run whose ratio is the median.
func median(set setup, runs int) (result, error) {
	// With no more threads than workers, the collector's work counts too.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(set.workers))
	results := make([]result, runs)
	for i := range results {
		runtime.GC()
		base, err := floor.Run(floor.Options{World: floorWorld(set.spec), Distance: set.strategy.ranged, Warmup: warmup, Measured: set.ticks})
		if err != nil {
			return result{}, err
		}
		r := &results[i]
		if *r, err = measure(set); err != nil {
			return result{}, fmt.Errorf("%s with %s: %w", set.spec.Name, set.strategy.name, err)
		}
		r.FloorTickMS, r.FloorBytesPerClientPerSec, r.FloorVisiblePairs = milliseconds(base.Tick), base.BytesPerClientPerSec, base.VisiblePairs
		r.TimesFloor = r.TickMS / (base.Tick.Seconds() * 1000)
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.TimesFloor, b.TimesFloor) })
	return results[runs/2], nil
}

func measure(set setup) (result, error) {
	r := result{World: set.spec.Name, Interest: set.strategy.name, Workers: set.workers}
	st, err := newStage(set)
	if err != nil {
		return r, err
	}
	defer st.server.Close()
	err = st.admit()
	start := time.Now()
	err = errors.Join(err, st.server.Tick(nil))
	r.JoinTickMS = milliseconds(time.Since(start))
	runtime.GC() // the floor's garbage is not the library's to collect
	for i := 0; i < warmup && err == nil; i++ {
		_, err = st.tick()
	}

	st.drawing.errors, st.drawing.longestStep = nil, 0

	var before, after runtime.MemStats
	var total, worst time.Duration
	sent := st.bytesSent()
	runtime.ReadMemStats(&before)
	for i := 0; i < set.ticks && err == nil; i++ {
		var elapsed time.Duration
		elapsed, err = st.tick()
		total, worst = total+elapsed, max(worst, elapsed)
	}
	runtime.ReadMemStats(&after)

	r.TickMS, r.WorstTickMS = milliseconds(total/time.Duration(set.ticks)), milliseconds(worst)
	r.BytesPerClientPerSec = (st.bytesSent() - sent) * workload.TickRate / set.ticks / set.spec.Players
	r.AllocsPerTick = float64(after.Mallocs-before.Mallocs) / float64(set.ticks)
	r.LiveHeapMB, r.VisiblePairs = float64(liveHeap())/1e6, st.visiblePairs()
	if set.verify {
		var sum uint32
		for _, link := range st.links {
			sum = sum*31 + link.hash
		}
		r.Checksum = fmt.Sprintf("%08x", sum)
	}
	if err == nil {
		r.DrawnErrorP99, err = st.drawing.judge()
		r.LongestDrawnStep = st.drawing.longestStep
	}
	return r, err
}
