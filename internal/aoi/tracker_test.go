package aoi

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/workers"
)

// A crowd is a world in which each object is the viewpoint of one observer.
type crowd struct {
	*World
	objects   []identity.Identity
	observers []Observer
	handles   []int32
}

func newCrowd(t *testing.T, m interest.Manager, size int) *crowd {
	w, err := NewWorld(m, workers.New(1))
	require.NoError(t, err)
	c := &crowd{World: w, objects: make([]identity.Identity, size), observers: make([]Observer, size)}
	for h := range int32(size) {
		cast.Entity(&c.objects[h]).Handle, c.handles = h, append(c.handles, h)
		w.Add(h, &c.objects[h])
		w.AddObserver(&c.observers[h])
		w.AddViewpoint(&c.observers[h], h)
	}
	return c
}

// scatter plays a tick in which everybody lands somewhere in a square.
func (c *crowd) scatter(t *testing.T, side float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range c.objects {
		require.NoError(t, c.objects[i].SetPosition(identity.Vec3{X: side * random.Float64(), Z: side * random.Float64()}))
		c.objects[i].Invalidate()
	}
	c.Settle(c.handles, nil)
	c.Commit()
}

func TestLinksThatEndDoNotFollowTheirObjectsFirst(t *testing.T) {
	c := newCrowd(t, interest.CrossList(10), 300)
	c.scatter(t, 0)
	c.scatter(t, 10_000)
	masksEverNeeded := len(c.maskPool.free)
	for i := range c.observers {
		masksEverNeeded += len(c.observers[i].masks)
	}
	// Each observer needs five for the crowd's pages, and one or two where it lands.
	assert.LessOrEqual(t, masksEverNeeded, 7*len(c.observers))
}

// A list of an object's links would have to be searched to end one, which makes a crowd's leaving cubic.
func TestALinkTakesNoPlaceInAList(t *testing.T) {
	const size = 1000
	c := newCrowd(t, interest.CrossList(10), size)
	c.scatter(t, 10_000)
	before := liveHeap()
	c.scatter(t, 0)
	c.workers[0].events = nil
	growth := liveHeap() - before
	require.Len(t, c.observers[0].AppendHeld(nil), size)
	assert.Less(t, growth, int64(4*size*size), "under half a pointer for each link")
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// scripted is a tracker that reports what it is told to, for the first object as the viewer.
type scripted struct {
	reports []bool
	objects []identity.Identity
}

func (*scripted) Sees(_, _ *identity.Identity) bool { return true }
func (*scripted) Update(*identity.Identity)         {}
func (*scripted) Remove(*identity.Identity)         {}
func (*scripted) AddViewer(*identity.Identity)      {}
func (*scripted) RemoveViewer(*identity.Identity)   {}

func (s *scripted) Track(link func(viewer, object *identity.Identity, linked bool)) {
	for _, linked := range s.reports {
		link(&s.objects[0], &s.objects[1], linked)
	}
}

func TestTheLastReportCountsForAnObjectThatChangesItsPage(t *testing.T) {
	for _, was := range []bool{false, true} {
		for _, reports := range [][]bool{nil, {true}, {false}, {true, true}, {false, false}, {true, false}, {false, true}} {
			tracker := &scripted{reports: []bool{was}}
			c := newCrowd(t, tracker, 2)
			tracker.objects = c.objects
			c.scatter(t, 0)
			tracker.reports = reports
			c.scatter(t, 10_000)
			want := was
			if len(reports) > 0 {
				want = reports[len(reports)-1]
			}
			assert.Equal(t, want, c.Holds(&c.observers[0], 1), "linked %v, then %v", was, reports)
		}
	}
}
