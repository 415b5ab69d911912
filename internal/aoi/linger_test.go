package aoi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/workers"
)

func TestAnEmptyCellThatACrowdWatchesLingersAndThenGoes(t *testing.T) {
	w, err := NewWorld(interest.SpatialHash(10), workers.New(1))
	require.NoError(t, err)
	const camera, walker = 0, 1
	var objects [2]identity.Identity
	w.Add(camera, &objects[camera])
	w.Add(walker, &objects[walker])
	crowd := make([]Observer, lingerSubs)
	for i := range crowd {
		w.AddObserver(&crowd[i])
		w.AddViewpoint(&crowd[i], camera)
	}
	w.Settle([]int32{camera, walker}, nil)
	w.Commit()
	walk := func(x float64, ticks int) (entered []int32) {
		require.NoError(t, objects[walker].SetPosition(identity.Vec3{X: x}))
		for range ticks {
			objects[walker].Invalidate()
			w.Settle([]int32{walker}, nil)
			entered = append(entered, crowd[0].Entered()...)
			w.Commit()
		}
		return entered
	}

	walk(15, 1)
	walk(500, lingerTicks-1)
	assert.Len(t, w.groups, 3, "the neighbouring cell is empty, and still there")
	assert.Equal(t, []int32{walker}, walk(15, 5), "it is back in use as its time runs out")
	assert.True(t, w.Holds(&crowd[0], walker))
	walk(500, lingerTicks+1)
	assert.Len(t, w.groups, 2)
	assert.Equal(t, []int32{walker}, walk(15, 1))
}
