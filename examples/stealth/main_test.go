package main

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/interest/interesttest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func Example() {
	main()
	// Output:
	// The guard comes on duty.
	//   in sight: guard
	// A thief hides behind the wall.
	// The thief passes the open door.
	//   in sight: thief
	// The door closes. Nobody moves.
	//   out of sight: thief
	// The door opens.
	//   in sight: thief
	// The thief starts to sneak.
	//   out of sight: thief
	// The thief comes too close.
	//   in sight: thief
}

func TestWhatARemoteGuardIsSent(t *testing.T) {
	walls, door := newVault()
	world := servertest.New(t, newSchema(), netserver.Config{Interest: newManager(walls)})
	guard, thief := world.Join(), &Person{}
	require.NoError(t, world.AddPlayerForConnection(guard.Conn, &Person{}))
	require.NoError(t, world.Spawn(thief))
	for _, c := range []struct {
		name                 string
		x, z                 float64
		open, sneaking, seen bool
	}{
		{name: "through the open door", x: 10, open: true, seen: true},
		{name: "unmoved behind the closed door", x: 10},
		{name: "in line with the door's hinge", x: 10, z: 2},
		{name: "behind the wall", x: 10, z: 8, open: true},
		{name: "past the wall's end", x: 6, z: 30, seen: true},
		{name: "in the open but beyond the grid", x: -30},
		{name: "sneaking at the edge of earshot", x: -3, sneaking: true, seen: true},
		{name: "sneaking beyond it", x: -3.1, sneaking: true},
	} {
		door.open = c.open
		thief.Sneaking.Set(c.sneaking)
		require.NoError(t, thief.SetPosition(identity.Vec3{X: c.x, Z: c.z}))
		world.Step(1)
		assert.Equal(t, c.seen, guard.Sees(thief), c.name)
	}
}

func TestTheManagerConformsAndCouldNotBePure(t *testing.T) {
	walls, door := newVault()
	config := interesttest.Config{
		Seed:      1,
		Schema:    newSchema(),
		NewObject: func(*rand.Rand) identity.Object { return &Person{} },
		Randomize: func(random *rand.Rand, o identity.Object) {
			o.(*Person).Sneaking.Set(random.IntN(4) == 0)
			door.open = random.IntN(2) == 0
		},
	}
	require.NoError(t, interesttest.Check(func() interest.Manager { return newManager(walls) }, config))

	calledPure := func() interest.Manager {
		return interest.FuncWith(interest.Traits{Pure: true}, lineOfSight{walls}.Sees)
	}
	assert.ErrorContains(t, interesttest.Check(calledPure, config), "Pure: ")
}
