package history_test

import (
	"math"
	"testing"
	"time"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// steering returns a world of 1,000 targets that steer in every tick.
func steering(b *testing.B, keep bool) *servertest.World {
	world, targets := fixture.NewWorld(b, newSchema(b), netserver.Config{}), make([]target, 1000)
	if keep {
		keepHistories(b, world.Server)
	}
	for i := range targets {
		fixture.Must(b, world.Spawn(&targets[i]))
	}
	world.Update = func(time.Duration) {
		for i := range targets {
			sin, cos := math.Sincos(float64(world.TickNumber())/5 + float64(i))
			_ = targets[i].SetPosition(vec{X: float64(i%32*4) + sin, Z: float64(i/32*4) + cos})
		}
	}
	world.Step(50)
	return world
}

func BenchmarkTick(b *testing.B) {
	for name, keep := range map[string]bool{"plain": false, "kept": true} {
		b.Run(name, func(b *testing.B) {
			var world *servertest.World
			heap := fixture.HeapGrowth(func() { world = steering(b, keep) })
			for b.Loop() {
				world.Step(1)
			}
			b.ReportMetric(float64(heap)/1000, "heap-B/object")
		})
	}
}

func BenchmarkAlong(b *testing.B) {
	world := steering(b, true)
	cl := world.Join()
	world.Step(20)
	past, hits := cl.Conn.Rewind(), 0
	for b.Loop() {
		for range past.Along(vec{}, vec{X: 1, Z: 1}, 100, 0.5) {
			hits++
		}
	}
	b.ReportMetric(float64(hits)/float64(b.N), "hits/op")
}
