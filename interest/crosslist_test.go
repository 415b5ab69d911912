package interest_test

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
)

// A field drives a CrossList directly, as a server would. Its first objects are the viewers.
type field struct {
	interest.Tracker
	random  *rand.Rand
	side    float64
	objects []*identity.Identity
	links   map[pair]bool // for a test that keeps them
}

func newField(r, side float64, viewers, objects int) *field {
	f := &field{Tracker: interest.CrossList(r).(interest.Tracker), random: rand.New(rand.NewPCG(1, 2)), side: side, links: map[pair]bool{}}
	for i := range objects {
		if o := f.spawn(); i < viewers {
			f.AddViewer(o)
		}
	}
	return f
}

func (f *field) spawn() *identity.Identity {
	o := &identity.Identity{}
	f.objects = append(f.objects, o)
	f.scatter(o)
	return o
}

func (f *field) scatter(o *identity.Identity) {
	f.move(o, identity.Vec3{X: (f.random.Float64() - 0.5) * f.side, Z: (f.random.Float64() - 0.5) * f.side})
}

func (f *field) move(o *identity.Identity, to identity.Vec3) {
	if err := o.SetPosition(to); err != nil {
		panic(err)
	}
	f.Update(o)
}

// walk moves every second object by a sixth of a unit, in one of four ways that turn with the tick.
func (f *field) walk(tick int) {
	ways := [...]identity.Vec3{{X: 0.6, Z: 0.8}, {X: -0.8, Z: 0.6}, {X: -0.6, Z: -0.8}, {X: 0.8, Z: -0.6}}
	for i := 0; i < len(f.objects); i += 2 {
		f.move(f.objects[i], f.objects[i].Position().Add(ways[(i/2+tick/100)%len(ways)].Scale(1.0/6)))
	}
}

func ignoreLink(_, _ *identity.Identity, _ bool) {}

type pair struct{ viewer, object *identity.Identity }

func TestCrossListLinksFollowSeesThroughEveryKindOfMove(t *testing.T) {
	moves := map[string]func(f *field, tick int){
		"walking": (*field).walk,
		"teleporting": func(f *field, tick int) {
			for _, o := range f.objects[tick%3*50:][:100] {
				f.scatter(o)
			}
		},
		"teleporting one at a time": func(f *field, tick int) {
			f.walk(tick)
			f.scatter(f.objects[tick*5])
		},
		"leaving and coming back": func(f *field, tick int) {
			for _, o := range f.objects[100+tick*20:][:40] {
				f.Remove(o)
				maps.DeleteFunc(f.links, func(p pair, _ bool) bool { return p.object == o })
				f.scatter(o)
			}
		},
		"spawning among walkers": func(f *field, tick int) {
			f.walk(tick)
			f.spawn()
		},
		"marching past the whole crowd": func(f *field, _ int) {
			for _, o := range f.objects {
				f.move(o, o.Position().Add(identity.Vec3{X: 6 + 2*f.random.Float64(), Z: -7}))
			}
		},
		"gathering and scattering": func(f *field, tick int) {
			for _, o := range f.objects[10:200] {
				if tick%2 == 0 {
					f.move(o, identity.Vec3{X: float64(tick), Z: -8.1})
				} else {
					f.scatter(o)
				}
			}
		},
		"hopping between points that round": func(f *field, _ int) {
			for _, o := range f.objects {
				f.move(o, identity.Vec3{X: 0.1 * float64(f.random.IntN(3)+81*f.random.IntN(2))})
			}
		},
	}
	for name, move := range moves {
		t.Run(name, func(t *testing.T) {
			const viewers = 30
			f := newField(8.1, 20, viewers, 400)
			for tick := range 12 {
				f.Track(func(viewer, object *identity.Identity, linked bool) {
					if linked != f.Sees(viewer, object) {
						t.Fatalf("tick %d: a passing link from %v to %v", tick, viewer.Position(), object.Position())
					}
					f.links[pair{viewer, object}] = linked
				})
				for _, viewer := range f.objects[:viewers] {
					for _, object := range f.objects {
						if f.links[pair{viewer, object}] != f.Sees(viewer, object) {
							t.Fatalf("tick %d: a stale link from %v to %v", tick, viewer.Position(), object.Position())
						}
					}
				}
				move(f, tick)
			}
		})
	}
}

// The world is many times r across, and the steps are on both sides of the longest that slides.
func TestCrossListReportsExactlyTheChangedLinksInAWideWorld(t *testing.T) {
	for seed := range uint64(12) {
		const r, viewers = 4, 40
		f := newField(r, []float64{30, 60, 150}[seed%3], viewers, 160)
		f.random = rand.New(rand.NewPCG(seed, 0))
		stride := func() float64 {
			return r * []float64{0, 0.05, 0.199, 0.199, 0.199, 0.3}[f.random.IntN(3+int(seed%4))] * float64(2*f.random.IntN(2)-1)
		}
		for tick := range 60 {
			before := maps.Clone(f.links)
			f.Track(func(viewer, object *identity.Identity, linked bool) {
				if before[pair{viewer, object}] == linked {
					t.Fatalf("seed %d, tick %d: a report of a link that has not changed", seed, tick)
				}
				if f.links[pair{viewer, object}] = linked; !linked {
					delete(f.links, pair{viewer, object})
				}
			})
			for _, viewer := range f.objects[:viewers] {
				for _, object := range f.objects {
					if f.links[pair{viewer, object}] != f.Sees(viewer, object) {
						t.Fatalf("seed %d, tick %d: a stale link from %v to %v", seed, tick, viewer.Position(), object.Position())
					}
				}
			}
			for i, o := range f.objects {
				switch roll := f.random.IntN(100); {
				case roll == 0 || tick%20 == 19 && roll < 80:
					f.scatter(o)
				case roll == 1:
					f.Remove(o)
					maps.DeleteFunc(f.links, func(p pair, _ bool) bool { return p.viewer == o || p.object == o })
					if f.scatter(o); i < viewers {
						f.AddViewer(o)
					}
				default:
					f.move(o, o.Position().Add(identity.Vec3{X: stride(), Z: stride()}))
				}
			}
		}
	}
}

func TestCrossListKeepsNothingForPlacesThatWereLeft(t *testing.T) {
	f := newField(1, 1e8, 10, 20)
	growth := fixture.HeapGrowth(func() {
		for range 1000 {
			for _, o := range f.objects {
				f.scatter(o)
			}
			f.Track(ignoreLink)
		}
	})
	assert.Less(t, growth, int64(200<<10))
	runtime.KeepAlive(f)
}

func TestCrossListReportsLinksInTheSameOrderEveryRun(t *testing.T) {
	run := func() (order [][2]identity.Vec3) {
		f := newField(10, 50, 10, 100)
		for tick := range 20 {
			f.walk(tick)
			f.scatter(f.objects[tick])
			f.Track(func(viewer, object *identity.Identity, _ bool) {
				order = append(order, [2]identity.Vec3{viewer.Position(), object.Position()})
			})
		}
		return order
	}
	first := run()
	require.NotEmpty(t, first)
	assert.Equal(t, first, run())
}

func TestCrossListAllocatesNothingInASteadyTick(t *testing.T) {
	f, tick := newField(75, 300, 100, 1000), 0
	f.Track(ignoreLink)
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		f.walk(tick)
		f.scatter(f.objects[tick])
		f.Track(ignoreLink)
		tick++
	}))
}

func BenchmarkCrossList(b *testing.B) {
	for _, load := range []struct {
		name string
		tick func(f *field, tick int)
	}{
		{"walk", (*field).walk},
		{"teleportAll", func(f *field, _ int) {
			for _, o := range f.objects {
				f.scatter(o)
			}
		}},
	} {
		b.Run(load.name, func(b *testing.B) {
			f := newField(75, 1000, 1000, 10_000)
			f.Track(ignoreLink)
			b.ReportAllocs()
			for tick := 0; b.Loop(); tick++ {
				load.tick(f, tick)
				f.Track(ignoreLink)
			}
		})
	}
	b.Run("spawn100000", func(b *testing.B) {
		for b.Loop() {
			newField(75, 3162, 1000, 100_000).Track(ignoreLink)
		}
	})
	b.Run("spawn100Among100000", func(b *testing.B) {
		f := newField(75, 3162, 1000, 100_000)
		f.Track(ignoreLink)
		for tick := 0; b.Loop(); tick++ {
			for _, o := range f.objects[1000+tick%990*100:][:100] {
				f.Remove(o)
				f.scatter(o)
			}
			f.Track(ignoreLink)
		}
	})
	b.Run("marchPile100000", func(b *testing.B) {
		f := newField(75, 0, 10, 100_000)
		f.Track(ignoreLink)
		for b.Loop() {
			for _, o := range f.objects {
				f.move(o, o.Position().Add(identity.Vec3{X: 1}))
			}
			f.Track(ignoreLink)
		}
	})
}
