package aoi

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableAgreesWithAMapAsEntriesComeAndGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, ids := range []int32{3, 40, 300} {
		var got table[int]
		want := map[int32]*int{}
		for step := range 3000 {
			if id := random.Int32N(ids); want[id] == nil {
				want[id] = &step
				got.add(id, &step)
			} else {
				delete(want, id)
				got.remove(id)
			}
			for id := range ids {
				if want[id] != got.get(id) {
					require.Failf(t, "wrong entry", "id %d of %d, step %d", id, ids, step)
				}
			}
		}
	}
}
