package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestAnUnreliableRPCArrivesInTheTickOfItsObjectsSpawnOrDespawn(t *testing.T) {
	const count = 20
	on(t, append([]network{{kind: "host"}, inMemory}, plain...), func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		if n.kind == "host" {
			r.dialer = r.Host()
		}
		p, heard := r.join(), map[whisper]int{}
		netclient.HandleRPC(p.Client, func(_ *rock, m whisper) { heard[m]++ })
		for range count {
			stone := new(rock)
			fixture.Must(t, r.Spawn(stone), r.RPC(stone, whisper("spawned")))
			r.play(p)
			fixture.Must(t, r.RPC(stone, whisper("destroyed")), r.Destroy(stone))
			r.play(p)
		}
		require.NoError(t, p.err)
		assert.Equal(t, map[whisper]int{"spawned": count, "destroyed": count}, heard)
	})
}
