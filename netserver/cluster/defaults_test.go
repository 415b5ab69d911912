package cluster

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
)

func TestTheDefaultLeaseOutlastsAnElectionOnlyWhereThereIsOne(t *testing.T) {
	for replicas, want := range map[int]time.Duration{0: 10 * time.Second, 1: 10 * time.Second, 3: 15 * time.Second} {
		c := Config{NATS: new(nats.Conn), Address: "here", Zones: Grid("", 1, 1, 1), Replicas: replicas}
		require.NoError(t, c.settle())
		require.Equal(t, want, c.Lease)
	}
}
