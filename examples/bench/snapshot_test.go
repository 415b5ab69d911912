package main

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

// laps holds the times of each step of a benchmark, by name.
type laps map[string][]time.Duration

func (l laps) time(b *testing.B, name string, step func() error) {
	runtime.GC() // no step pays for another's garbage
	start := time.Now()
	err := step()
	l[name] = append(l[name], time.Since(start))
	require.NoError(b, err)
}

func (l laps) reportMedians(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, times := range l {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms")
	}
}

func newSavingServer(b *testing.B) *netserver.Server {
	schema := message.NewSchema()
	require.NoError(b, workload.Register(schema))
	server, err := netserver.New(schema, netserver.Config{Interest: interest.SpatialHash(50)})
	require.NoError(b, err)
	return server
}

// BenchmarkSnapshot saves idle's objects, and a quarter and four times as many.
func BenchmarkSnapshot(b *testing.B) {
	for _, objects := range []int{25_000, 100_000, 400_000} {
		b.Run(fmt.Sprint(objects), func(b *testing.B) {
			spec, err := workload.Named("idle")
			require.NoError(b, err)
			spec.Others = objects - spec.Players
			l := laps{}
			for b.Loop() {
				saveAndRestore(b, l, spec)
			}
			l.reportMedians(b)
		})
	}
}

func saveAndRestore(b *testing.B, l laps, spec workload.Spec) {
	from := newSavingServer(b)
	var world *workload.World
	l.time(b, "create+spawn", func() (err error) { world, err = workload.New(from, spec); return err })
	fixture.Must(b, from.Tick(nil))

	var snap *snapshot.Snapshot
	var data []byte
	l.time(b, "capture", func() (err error) { snap, err = snapshot.New(from, snapshot.Config{}).World(); return err })
	l.time(b, "bytes", func() error { data = snap.Bytes(); return nil })
	b.ReportMetric(float64(len(data))/float64(snap.Len()), "B/object")

	tracked := snapshot.New(from, snapshot.Config{TrackChanges: true})
	l.time(b, "tracked-capture", func() error { _, err := tracked.World(); return err })
	for _, player := range world.Avatars {
		player.Health.Set(1)
	}
	fixture.Must(b, from.Tick(nil))
	l.time(b, "1000-changes", func() (err error) { snap, err = tracked.Changes(); return err })
	require.Equal(b, 1000, snap.Len())
	from.Close()

	to, loaded := newSavingServer(b), snapshot.Loaded{}
	l.time(b, "parse+restore", func() (err error) {
		if snap, err = snapshot.Parse(data); err == nil {
			loaded, err = snapshot.New(to, snapshot.Config{}).Restore(snap, nil)
		}
		return err
	})
	require.Len(b, loaded.Objects, spec.Players+spec.Others)
	to.Close()

	again := newSavingServer(b)
	defer again.Close()
	l.time(b, "spawn", func() error {
		for _, o := range loaded.Objects {
			if err := again.Spawn(o); err != nil {
				return err
			}
		}
		return nil
	})
}
