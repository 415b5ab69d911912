package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

func unjoined(b *testing.B, world, interest string) *stage {
	setups, err := combine(setup{workers: 1}, world, interest)
	require.NoError(b, err)
	st, err := newStage(setups[0])
	require.NoError(b, err)
	require.NoError(b, st.admit())
	return st
}

func warm(b *testing.B, world, interest string) *stage {
	st := unjoined(b, world, interest)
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
				b.ReportAllocs()
				for b.Loop() {
					step(b, st)
				}
			})
		}
	}
}

// BenchmarkSpike times single ticks in which a great deal happens at once.
func BenchmarkSpike(b *testing.B) {
	spike := func(name, world string, prepare func(*testing.B, string, string) *stage, event func(*testing.B, *stage)) {
		for _, interest := range []string{"grid", "distance"} {
			b.Run(name+"/"+world+"/"+interest, func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					st := prepare(b, world, interest)
					b.StartTimer()
					event(b, st)
					require.NoError(b, st.server.Tick(nil))
					b.StopTimer()
					st.server.Close()
					b.StartTimer()
				}
			})
		}
	}
	for _, world := range []string{"field", "town"} {
		spike("1000_join", world, unjoined, func(*testing.B, *stage) {})
	}
	spike("1000_teleport_to_one_spot", "field", warm, func(b *testing.B, st *stage) {
		for _, player := range st.world.Avatars {
			require.NoError(b, player.Teleport(identity.Vec3{X: 500, Z: 500}))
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
