package transfers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// assertStillWrites checks that the client has the server's mood for its pet, and can change it.
func (p *player) assertStillWrites(t *testing.T, z *zone, id identity.NetID, mood int32) {
	t.Helper()
	o, ok := z.Spawned(id)
	require.True(t, ok)
	held, ok := p.Spawned(id)
	require.True(t, ok)
	assert.Equal(t, mood, held.(*pet).Mood.Get())
	held.(*pet).Mood.Set(9)
	p.world.step(rate)
	assert.EqualValues(t, 9, o.(*pet).Mood.Get())
}

func TestAnOwnerThatGetsItsObjectsAfreshOnTheTargetCanWriteThem(t *testing.T) {
	for name, drop := range map[string]func(*testing.T, *world, *zone) *result{
		"out of the world before the freeze": func(t *testing.T, w *world, a *zone) *result {
			require.NoError(t, a.RemovePlayerForConnection(a.conn, netserver.DestroyPlayer))
			return a.send(w.zones[1].to())
		},
		"not ready for a moment while frozen": func(t *testing.T, w *world, a *zone) *result {
			r := a.send(w.zones[1].to())
			w.until("it is frozen", func() bool { return a.hero() == nil })
			fixture.Must(t, a.SetClientNotReady(a.conn), a.SetClientReady(a.conn))
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
			animal := mustPet(t, a, a.hero())
			id := animal.NetID()
			animal.Mood.Set(4)
			w.step(rate)
			require.NoError(t, w.finish(drop(t, w, a)))
			p.assertStillWrites(t, b, id, 4)
		})
	}
}

func TestACorrectionBetweenTheLastFrameAndTheFreezeReachesTheOwner(t *testing.T) {
	for name, thaws := range map[string]bool{"on the target": false, "after a thaw": true} {
		t.Run(name, func(t *testing.T) {
			var source, target zoneOptions
			var animal *pet
			source.ExportSession = func(*netserver.Conn) ([]byte, error) {
				animal.Mood.Set(4)
				return nil, nil
			}
			if !thaws {
				target.ImportSession = func([]byte) (any, error) { return "ann", nil }
			}
			w, a, b, p := twoZones(t, source, target)
			animal = mustPet(t, a, a.hero())
			id := animal.NetID()
			err := w.finish(a.send(b.to()))
			require.Equal(t, thaws, err != nil, "%v", err)
			if thaws {
				b = a
			}
			p.assertStillWrites(t, b, id, 4)
		})
	}
}
