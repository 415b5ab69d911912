package inspector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/netserver/servertest"
)

type unit struct {
	identity.Identity
	Health identity.Var[int32]
	Diary  identity.Var[string] `sync:"owner"`
	Target identity.Var[identity.Ref[*unit]]
}

type chest struct {
	identity.Identity
	Note     identity.Var[string]  `sync:"client"`
	Weight   identity.Var[float64] `sync:"team"`
	Anything identity.Var[any]
	Coins    identity.List[int32] `sync:"owner"`
	Prices   identity.Map[string, float32]
	Keys     identity.Set[int32]
}

type howl struct{ Pitch int32 }

func newSchema(t testing.TB) *message.Schema {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[unit](schema, "unit"))
	require.NoError(t, identity.Register[chest](schema, "chest"))
	require.NoError(t, message.Register[howl](schema, "howl"))
	return schema
}

// A rig is a world with its inspector, and one client whose player stands at the origin.
type rig struct {
	*servertest.World
	t       *testing.T
	handler http.Handler
	client  *servertest.Client
	player  *unit
}

func withRig(t *testing.T, manager interest.Manager, test func(t *testing.T, r *rig)) {
	withConfiguredRig(t, netserver.Config{Interest: manager}, test)
}

func withConfiguredRig(t *testing.T, config netserver.Config, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{World: fixture.NewWorld(t, newSchema(t), config), t: t}
		fixture.AddPlayers[unit](r.Server)
		r.handler, r.client = inspector.New(r.Server), r.Join()
		r.player = r.client.Conn.Player().(*unit)
		test(t, r)
	})
}

func (r *rig) spawnAt(x, z float64) *unit {
	return fixture.SpawnAt(r.t, r.Server, &unit{}, identity.Vec3{X: x, Z: z})
}

// request starts a request for a snapshot, and returns once that is answered or waiting.
func (r *rig) request(query string) <-chan *httptest.ResponseRecorder {
	answer := make(chan *httptest.ResponseRecorder, 1)
	go func() { answer <- serve(r.handler, http.MethodGet, "/snapshot?"+query) }()
	synctest.Wait()
	return answer
}

// look plays one tick, and returns the snapshot taken at its start.
func (r *rig) look(format string, args ...any) *inspector.Snapshot {
	r.t.Helper()
	answer := r.request(fmt.Sprintf(format, args...))
	r.Step(1)
	response := <-answer
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	require.Less(r.t, response.Body.Len(), 1<<20)
	var shot inspector.Snapshot
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &shot))
	return &shot
}

// lookAt is look with the rig's client and o picked.
func (r *rig) lookAt(o identity.Object) *inspector.Snapshot {
	r.t.Helper()
	return r.look("conn=%d&object=%d", r.client.Conn.ID(), identity.Of(o).NetID())
}

func serve(handler http.Handler, method, target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(method, target, nil))
	return response
}
