package main

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/cputime"
	"github.com/kagami/kagami/netserver"
)

func unjoined(b *testing.B, world, strategy string) *stage {
	setups, err := combine(setup{workers: 1}, world, strategy)
	require.NoError(b, err)
	return admitted(b, setups[0])
}

func admitted(b *testing.B, set setup) *stage {
	st, err := newStage(set)
	require.NoError(b, err)
	require.NoError(b, st.admit())
	return st
}

func warm(b *testing.B, world, strategy string) *stage {
	return warmed(b, unjoined(b, world, strategy))
}

// warmWithScenes is warm with the strategy in an All with Scene.
func warmWithScenes(b *testing.B, world, name string) *stage {
	setups, err := combine(setup{workers: 1}, world, name)
	require.NoError(b, err)
	set, inner := setups[0], setups[0].strategy.manager
	set.strategy.manager = func(spec workload.Spec) interest.Manager { return interest.All(interest.Scene(), inner(spec)) }
	return warmed(b, admitted(b, set))
}

func warmed(b *testing.B, st *stage) *stage {
	for range warmup {
		step(b, st)
	}
	return st
}

func step(b *testing.B, st *stage) {
	if _, err := st.tick(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkTick is for profiling one world: -bench Tick/weave/grid -cpuprofile cpu.out.
func BenchmarkTick(b *testing.B) {
	for _, spec := range workload.Specs {
		for _, s := range strategies {
			b.Run(spec.Name+"/"+s.name, func(b *testing.B) {
				st := warm(b, spec.Name, s.name)
				defer st.server.Close()
				timeTicks(b, st)
			})
		}
	}
}

// BenchmarkPlayers multiplies the players by ten in three ways. The job is the players
// and the pairs in sight, so compare the time with those.
func BenchmarkPlayers(b *testing.B) {
	for _, spec := range []workload.Spec{
		{Name: "field/1000", Players: 1000, Others: 9000, Side: 1000},
		{Name: "field/10000", Players: 10_000, Others: 9000, Side: 1000},
		{Name: "alone/1000", Players: 1000, Side: 1000},
		{Name: "alone/10000_same_area", Players: 10_000, Side: 1000},
		{Name: "alone/10000_same_density", Players: 10_000, Side: 3162},
	} {
		spec.MoveEvery = 2
		for _, strategy := range spatial {
			b.Run(spec.Name+"/"+strategy, func(b *testing.B) {
				s, err := strategyNamed(strategy)
				require.NoError(b, err)
				st := warmed(b, admitted(b, setup{spec: spec, strategy: s, workers: 1}))
				defer st.server.Close()
				sent := st.bytesSent()
				timeTicks(b, st)
				b.ReportMetric(float64(st.bytesSent()-sent)/float64(b.N), "sent-B/op")
				b.ReportMetric(float64(st.visiblePairs()), "pairs")
			})
		}
	}
}

var spatial = []string{"grid", "distance", "crosslist"}

func timeTicks(b *testing.B, st *stage) {
	runtime.GC() // of the set-up
	b.ReportAllocs()
	start := cputime.Used()
	for b.Loop() {
		step(b, st)
	}
	reportCPU(b, cputime.Used()-start)
}

func reportCPU(b *testing.B, total time.Duration) {
	b.ReportMetric(1000*total.Seconds()/float64(b.N), "cpu-ms/op")
}

// BenchmarkSpike times single ticks in which a great deal happens at once.
func BenchmarkSpike(b *testing.B) {
	spike := func(name, world string, prepare func(*testing.B, string, string) *stage, event func(*testing.B, *stage)) {
		for _, strategy := range spatial {
			b.Run(name+"/"+world+"/"+strategy, func(b *testing.B) {
				var used time.Duration
				for b.Loop() {
					b.StopTimer()
					st := prepare(b, world, strategy)
					runtime.GC() // of the set-up
					b.StartTimer()
					start := cputime.Used()
					event(b, st)
					require.NoError(b, st.server.Tick(nil))
					used += cputime.Used() - start
					b.StopTimer()
					st.server.Close()
					b.StartTimer()
				}
				reportCPU(b, used)
			})
		}
	}
	for _, world := range []string{"field", "town"} {
		spike("1000_join", world, unjoined, func(*testing.B, *stage) {})
	}
	gather := func(b *testing.B, st *stage) {
		for _, player := range st.world.Avatars {
			require.NoError(b, player.Teleport(identity.Vec3{X: 500, Z: 500}))
		}
	}
	spike("1000_teleport_to_one_spot", "field", warm, gather)
	for _, line := range []struct {
		name string
		way  identity.Vec3
	}{{"x", identity.Vec3{X: 1}}, {"z", identity.Vec3{Z: 1}}} {
		spike("1000_teleport_to_a_line_along_"+line.name, "field", warm, func(b *testing.B, st *stage) {
			for i, player := range st.world.Avatars {
				require.NoError(b, player.Teleport(identity.Vec3{X: 500, Z: 500}.Add(line.way.Scale(float64(i-500)))))
			}
		})
	}
	scatter := func(b *testing.B, st *stage) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, player := range st.world.Avatars {
			require.NoError(b, player.Teleport(identity.Vec3{X: random.Float64() * st.spec.Side, Z: random.Float64() * st.spec.Side}))
		}
	}
	spike("1000_scatter", "field", warm, scatter)
	spike("1000_scatter_from_one_spot", "field", func(b *testing.B, world, strategy string) *stage {
		st := warm(b, world, strategy)
		gather(b, st)
		require.NoError(b, st.server.Tick(nil))
		return st
	}, scatter)
	spike("1000_start_loading_a_scene", "town", warm, func(b *testing.B, st *stage) {
		require.NoError(b, st.server.ChangeSceneForAll("crypt"))
	})
	spike("1000_finish_loading_a_scene", "town", func(b *testing.B, world, strategy string) *stage {
		st := warm(b, world, strategy)
		require.NoError(b, st.server.ChangeSceneForAll("crypt"))
		require.NoError(b, st.server.Tick(nil))
		return st
	}, func(b *testing.B, st *stage) {
		for c := range st.server.Conns() {
			require.NoError(b, st.server.SetClientReady(c))
		}
	})
	spike("1000_move_to_another_scene", "field", warmWithScenes, func(_ *testing.B, st *stage) {
		for _, player := range st.world.Avatars {
			player.SetScene("crypt")
		}
	})
	spike("9000_destroyed", "field", warm, func(b *testing.B, st *stage) {
		for e := range netserver.Objects[*workload.Entity](st.server) {
			if e.Number >= st.spec.Players {
				require.NoError(b, st.server.Destroy(e))
			}
		}
	})
	spike("1000_leave", "town", warm, func(_ *testing.B, st *stage) {
		for c := range st.server.Conns() {
			c.Kick(0, "")
		}
	})
}
