package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestPotionsHealUpToFullHealth(t *testing.T) {
	schema, err := Schema()
	require.NoError(t, err)
	world := servertest.New(t, schema, netserver.Config{})
	setUp(world.Server)
	var amounts []int32
	client := world.Join(func(cl *netclient.Client) {
		netclient.HandleRPC(cl, func(_ *Player, drank Drank) { amounts = append(amounts, drank.Amount) })
	})

	for range 4 {
		require.NoError(t, client.Command(client.LocalPlayer(), Drink{}))
	}
	world.Step(1)

	require.Equal(t, []int32{25, 25, 10, 0}, amounts)
	require.EqualValues(t, 100, client.LocalPlayer().(*Player).Health.Get())
}
