package transfers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

var fewIDs = netserver.IDRange{First: 1<<40 + 1, Last: 1<<40 + 3}

func withFewIDs() (o zoneOptions) {
	o.IDs = fewIDs
	return o
}

func TestAReferenceToAnObjectOfTheTargetStays(t *testing.T) {
	w, a, b, _ := twoZones(t, zoneOptions{}, withFewIDs())
	waiting := fixture.SpawnAt(t, b.Server, new(pet), identity.Vec3{})
	a.hero().Pet.Set(identity.RefTo(waiting))
	require.NoError(t, w.finish(a.send(b.to())))
	assert.Same(t, waiting, mustPet(t, b, b.hero()))
}

func TestAReferenceToWhatTheTargetHasYetToSpawnStaysAbsent(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, withFewIDs())
	a.hero().Pet.Set(identity.Ref[*pet](fewIDs.Last))
	require.NoError(t, w.finish(a.send(b.to())))
	require.EqualValues(t, 2, b.IDsLeft())
	fixture.Must(t, b.Spawn(new(pet)), b.Spawn(new(pet)))

	_, found := b.hero().Pet.Get().Get(b.Server)
	assert.False(t, found)
	assert.Equal(t, b.hero().Pet.Get(), p.hero.Pet.Get())
}

// The player brings the last netId of the target's range from an earlier server with that range,
// which leaves none to replace its reference.
func TestAnArrivalTakesNoNetIDPastTheTargetsRange(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, withFewIDs())
	earlier := w.addZone(withFewIDs())
	lost, last := new(pet), new(pet)
	fixture.Must(t, earlier.Spawn(new(pet)), earlier.Spawn(lost), earlier.Spawn(last))
	saved, err := snapshot.New(earlier.Server, snapshot.Config{}).Objects(last)
	require.NoError(t, err)
	loaded, err := snapshot.New(a.Server, snapshot.Config{}).Restore(saved, nil)
	require.NoError(t, err)
	require.NoError(t, a.AssignClientAuthority(loaded.Objects[0], a.conn))
	traveller := a.hero()
	traveller.Pet.Set(identity.RefTo(lost))

	assert.ErrorContains(t, w.finish(a.send(b.to())), netserver.ErrNoIDs.Error())
	assert.EqualValues(t, 3, b.IDsLeft())
	assert.Same(t, traveller, a.conn.Player())
	p.assertHoldsAllOf(a, true)
}
