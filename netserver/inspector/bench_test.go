package inspector_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
)

// BenchmarkSnapshot times what a snapshot costs the server's goroutine,
// in a world of 100,000 objects, 10,000 of which are connections' players.
func BenchmarkSnapshot(b *testing.B) {
	const objects, conns, side = 100_000, 10_000, 10_000
	schema, random := newSchema(b), rand.New(rand.NewPCG(1, 2))
	srv, err := netserver.New(schema, netserver.Config{Interest: interest.SpatialHash(50), Limits: netserver.Limits{Handshakes: conns}})
	require.NoError(b, err)
	defer srv.Close()
	scattered := func() *unit {
		u := &unit{}
		require.NoError(b, u.SetPosition(identity.Vec3{X: side * random.Float64(), Z: side * random.Float64()}))
		return u
	}
	for range objects - conns {
		require.NoError(b, srv.Spawn(scattered()))
	}
	for range conns {
		client, err := netclient.New(schema, netclient.Config{})
		require.NoError(b, err)
		require.NoError(b, client.Connect(srv.Host()))
		require.NoError(b, client.Tick())
		b.Cleanup(client.Close)
	}
	require.NoError(b, srv.Tick(nil))
	for c := range srv.Conns() {
		require.NoError(b, srv.AddPlayerForConnection(c, scattered()))
	}
	require.NoError(b, srv.Tick(nil))
	require.Equal(b, objects, srv.Stats().Objects)

	for _, view := range []struct{ name, query string }{
		{"whole", "left=0&bottom=0&right=10000&top=10000"},
		{"close", "left=0&bottom=0&right=1650&top=1650"},
	} {
		b.Run(view.name, func(b *testing.B) {
			values, err := url.ParseQuery(view.query + "&conn=10000&object=1")
			require.NoError(b, err)
			var shot *inspector.Snapshot
			b.ReportAllocs()
			for b.Loop() {
				shot, err = inspector.TakeSnapshot(srv, values)
			}
			require.NoError(b, err)
			answer, err := json.Marshal(shot)
			require.NoError(b, err)
			b.ReportMetric(float64(len(answer)), "answer-bytes")
			b.ReportMetric(float64(len(shot.Map.Dots)), "dots")
		})
	}
}
