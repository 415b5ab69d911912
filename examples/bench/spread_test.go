package main

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/bench/floor"
	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cputime"
	"github.com/kagami/kagami/internal/probe"
)

// BenchmarkSpawnLimit plays the spikes of field with Config.SpawnsPerTick set, and reports the
// CPU time of the longest tick, also as a multiple of the floor's mean tick with the grid, and how
// much of the game's time passes until every view is complete.
func BenchmarkSpawnLimit(b *testing.B) {
	teleport := func(to func(*rand.Rand) identity.Vec3) func(*testing.B, *stage) {
		return func(b *testing.B, st *stage) {
			random := rand.New(rand.NewPCG(1, 2))
			for _, player := range st.world.Avatars {
				require.NoError(b, st.world.Teleport(player, to(random)))
			}
		}
	}
	for _, spike := range []struct {
		name  string
		event func(*testing.B, *stage) // nil for the join
	}{
		{"1000_join", nil},
		{"1000_scatter", teleport(func(r *rand.Rand) identity.Vec3 { return identity.Vec3{X: 1000 * r.Float64(), Z: 1000 * r.Float64()} })},
		{"1000_teleport_to_one_spot", teleport(func(*rand.Rand) identity.Vec3 { return identity.Vec3{X: 525, Z: 525} })},
	} {
		for _, interest := range []string{"grid", "distance"} {
			b.Run(spike.name+"/"+interest, func(b *testing.B) {
				var longest, base time.Duration
				var ticks int
				for b.Loop() {
					base += floorTick(b)
					worst, count := playSpike(b, interest, spike.event)
					longest, ticks = longest+worst, ticks+count
				}
				b.ReportMetric(1000*longest.Seconds()/float64(b.N), "longest-tick-ms")
				b.ReportMetric(float64(longest)/float64(base), "times-floor")
				b.ReportMetric(float64(ticks)/float64(b.N)/workload.TickRate, "complete-after-s")
			})
		}
	}
}

var spawnsPerTick = flag.Int("spawns", 25_000, "Config.SpawnsPerTick, for BenchmarkSpawnLimit")

// complete reports whether every client is ready, and has all that it sees.
func complete(st *stage) bool {
	for c := range st.server.Conns() {
		if !c.IsReady() {
			return false
		}
	}
	return probe.Of(st.server).Replicator.PendingSpawns() == 0
}

func floorTick(b *testing.B) time.Duration {
	base, err := floor.Run(floor.Options{World: "field", Warmup: warmup, Measured: 100})
	require.NoError(b, err)
	return base.Tick
}

func playSpike(b *testing.B, interest string, event func(*testing.B, *stage)) (longest time.Duration, ticks int) {
	setups, err := combine(setup{workers: 1, spawnsPerTick: *spawnsPerTick}, "field", interest)
	require.NoError(b, err)
	st, err := newStage(setups[0])
	require.NoError(b, err)
	defer st.server.Close()
	require.NoError(b, st.server.Tick(nil))
	runtime.GC() // of the set-up
	start := cputime.Used()
	if require.NoError(b, st.admit()); event == nil {
		longest = cputime.Used() - start
	} else {
		warmed(b, st)
		runtime.GC()
		require.NoError(b, st.server.Do(func() { event(b, st) }))
	}
	for ticks == 0 || !complete(st) {
		start = cputime.Used()
		step(b, st)
		longest, ticks = max(longest, cputime.Used()-start), ticks+1
	}
	return longest, ticks
}
