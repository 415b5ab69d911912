package aoi

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// cells is a manager for the index's own use. It sees nothing, and only files objects by
// their scene and place.
type cells struct{ side float64 }

func (c cells) key(scene string, a, b float64) interest.Key {
	return interest.Key{X: int64(math.Floor(a / c.side)), Y: int64(math.Floor(b / c.side)), Name: scene}
}

func (c cells) keyOf(o *identity.Identity) interest.Key {
	a, b := o.Plane().Ground(o.Position())
	return c.key(o.Scene(), a, b)
}

func (c cells) AppendKeys(keys []interest.Key, o *identity.Identity) []interest.Key {
	return append(keys, c.keyOf(o))
}

func (cells) AppendWatched(keys []interest.Key, _ *identity.Identity) ([]interest.Key, bool) {
	return keys, false
}

func (cells) Sees(_, _ *identity.Identity) bool { return false }

func (cells) Traits() interest.Traits { return interest.Traits{Pure: true, Concurrent: true} }
