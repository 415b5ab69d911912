package inspector_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
)

func (r *rig) servers(find string) (list inspector.ServerList) {
	response := serve(r.handler, http.MethodGet, "/servers?find="+url.QueryEscape(find))
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &list))
	return list
}

func TestServersComeAndGoAndOneThatStallsHoldsUpNoOther(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		stalled := fixture.NewWorld(t, newSchema(t), netserver.Config{})
		servers := map[string]*netserver.Server{"stalled": stalled.Server, "unset": nil}
		r.handler = inspector.NewMulti(maps.All(servers))
		assert.Equal(t, []string{"stalled"}, r.servers("").Names)
		waiting := r.request("server=stalled")

		servers["<b>\xff&"+strings.Repeat("é", 500)] = r.Server
		name := url.QueryEscape(r.servers(" <B>").Names[0])
		assert.Equal(t, 1, r.look("server=%s", name).Stats.Connections)
		assert.Equal(t, http.StatusServiceUnavailable, (<-waiting).Code)

		clear(servers)
		assert.Equal(t, http.StatusGone, (<-r.request("server=" + name)).Code)
	})
}

func TestALongListOfServersIsSearched(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		servers := map[string]*netserver.Server{}
		for i := range 1000 {
			servers[fmt.Sprint("room/", i)] = r.Server
		}
		r.handler = inspector.NewMulti(maps.All(servers))
		assert.Len(t, r.servers("").Names, 200)
		assert.Equal(t, inspector.ServerList{Total: 1000, Matches: 1, Names: []string{"room/777"}}, r.servers("777"))
	})
}

func TestARoomThatHasEndedIsNotKeptInMemory(t *testing.T) {
	servers := map[string]*netserver.Server{}
	handler := inspector.NewMulti(maps.All(servers))
	srv, err := netserver.New(newSchema(t), netserver.Config{Workers: 1})
	require.NoError(t, err)
	servers["room"] = srv
	srv.Close()
	assert.Equal(t, http.StatusServiceUnavailable, serve(handler, http.MethodGet, "/snapshot?server=room").Code)
	room := weak.Make(srv)
	clear(servers)
	runtime.GC()
	assert.Nil(t, room.Value())
	runtime.KeepAlive(handler)
}

func TestIDsFromAnotherRunPickNothing(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		first := r.look("").Run
		r.handler = inspector.New(r.Server)
		assert.NotNil(t, r.look("run=%s&conn=1&object=1", first).Why, "a new handler is no restart")

		time.Sleep(time.Second)
		r.World = fixture.NewWorld(t, newSchema(t), netserver.Config{})
		fixture.AddPlayers[unit](r.Server)
		r.Join()
		r.handler = inspector.New(r.Server)
		shot := r.look("run=%s&conn=1&object=1", first)
		assert.NotEqual(t, first, shot.Run)
		assert.Nil(t, shot.Conn)
		assert.Nil(t, shot.Object)
		assert.NotNil(t, r.look("conn=1&object=1").Why)
	})
}
