package rooms_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

func TestServersFollowsTheRooms(t *testing.T) {
	w := newWorld(t, seats(2))
	servers := w.Servers()
	_, room := w.create("ada", lobby.Options{})
	assert.Equal(t, map[string]*netserver.Server{"lobby": w.Lobby, "room/" + room.Info().ID: room.Server}, maps.Collect(servers))
	room.Close()
	assert.Equal(t, map[string]*netserver.Server{"lobby": w.Lobby}, maps.Collect(servers))
}
