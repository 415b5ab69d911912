package rooms_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
)

func TestAPanicEndsOneRoom(t *testing.T) {
	boom := func() { panic("boom") }
	for name, arm := range map[string]func(r *rooms.Room){
		"update": func(r *rooms.Room) { r.OnUpdate(func(time.Duration) { boom() }) },
		"job":    func(r *rooms.Room) { _ = r.Do(boom) },
		"start":  func(r *rooms.Room) { r.OnStart(boom) },
		"update, and again while it closes": func(r *rooms.Room) {
			r.OnUpdate(func(time.Duration) { boom() })
			netserver.OnDespawn(r.Server, func(*Pawn) { boom() })
			r.OnDispose(boom)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rooms.Config{Room: rooms.Settings{Seats: 1}, Limits: rooms.Limits{Rooms: 2}})
			ann, doomed := w.create("ann", lobby.Options{})
			bob, sound := w.create("bob", lobby.Options{})
			arm(doomed)
			readyUp(t, ann, bob)
			w.Step(2)
			assert.ErrorIs(t, ann.Room.Tick(), transport.ErrInternal)
			assert.Equal(t, ids(doomed), w.disposed)
			assert.Equal(t, ids(sound), ids(w.Rooms()...))
			assert.True(t, bob.Info().Started)
			assert.Contains(t, w.log.String(), "room="+doomed.Info().ID+" panic=boom")
			ann.Create(lobby.Options{})
			w.entered(ann)
		})
	}
}

func TestAFailedSetupCostsNothing(t *testing.T) {
	w := newWorld(t, rooms.Config{Limits: rooms.Limits{Rooms: 1}, Setup: func(r *rooms.Room) error {
		switch r.Info().Data["mode"] {
		case "error":
			return errors.New("secret")
		case "panic":
			panic("secret")
		case "close":
			r.Close()
		}
		r.SetLocked(true)
		return nil
	}})
	c := w.login("ann")
	for _, name := range []string{"error", "panic", "close"} {
		c.Create(lobby.Options{Data: mode(name)})
		_, err := c.Await()
		require.ErrorIs(t, err, lobby.ErrInternal)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.Len(t, w.disposed, 3)
	assert.Contains(t, w.log.String(), "err=secret")
	c.Create(lobby.Options{})
	assert.True(t, w.entered(c).Info().Locked)
}

func TestClosingARoomDeliversItsLastWords(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c, r := w.create("ann", lobby.Options{})
	late, heard := w.reserve("late", r), ""
	netclient.Handle(c.Room, func(m Say) { heard = m.Text })
	require.NoError(t, r.Broadcast(Say{"well played"}))
	r.Close()
	assert.Empty(t, w.Rooms())
	w.Step(1)
	assert.Equal(t, "well played", heard)
	assert.ErrorIs(t, c.Room.Tick(), transport.ErrShutdown)
	assert.Zero(t, c.Info())
	late.Paused = false
	w.refused(late, lobby.ErrNoSeat)
}

func TestCloseInsideATickEndsEverythingAfterIt(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c, first := w.create("ann", lobby.Options{})
	_, second := w.create("bob", lobby.Options{})
	first.OnUpdate(func(time.Duration) { w.Close() })
	w.Step(1)
	assert.Equal(t, ids(first, second), w.disposed)
	assert.ErrorIs(t, c.Tick(), transport.ErrShutdown)
	assert.ErrorIs(t, w.Tick(nil), netserver.ErrClosed)
	assert.ErrorIs(t, w.Run(t.Context(), nil), netserver.ErrClosed)
}
