package aoi

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

type cannotRemove struct{ scripted }

func (*cannotRemove) Remove(*identity.Identity) { panic("cannot remove") }

func TestOnlyTheFirstPanicInARemovalIsLoggedWithItsStack(t *testing.T) {
	var log strings.Builder
	c := newCrowd(t, &cannotRemove{}, 3)
	c.SetLogger(slog.New(slog.NewTextHandler(&log, nil)))
	c.scatter(t, 0)
	for _, h := range c.handles {
		c.RemoveObserver(&c.observers[h])
		c.Remove(h)
	}
	assert.Equal(t, 1, strings.Count(log.String(), "cannot remove"))
	assert.Contains(t, log.String(), "cannotRemove).Remove")
}

func TestAbandoningBeforeCommitKeepsWhatWasLastHeld(t *testing.T) {
	for _, m := range []interest.Manager{interest.SpatialHash(10), interest.Distance(10), interest.CrossList(10)} {
		c := newCrowd(t, m, 50)
		c.scatter(t, 100)
		var held [][]int32
		for i := range c.observers {
			held = append(held, c.observers[i].AppendHeld(nil))
			assert.NoError(t, c.objects[i].SetPosition(identity.Vec3{X: float64(i)}))
			c.objects[i].Invalidate()
		}
		c.Settle(c.handles, nil)
		c.Abandon()
		for i := range c.observers {
			assert.ElementsMatch(t, held[i], c.observers[i].AppendHeld(nil), "%v", m)
		}
	}
}
