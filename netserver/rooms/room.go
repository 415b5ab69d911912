package rooms

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// A Room is a server whose connections each have a seat. It belongs to Config.Setup, and then to
// a goroutine of its own, except for the methods that say otherwise. The [Server] ticks it, so
// do not call its Run, Tick, Shutdown or Accept.
type Room struct {
	*netserver.Server

	id             string
	creator        any
	logger         *slog.Logger
	minPlayers     int
	readyUpTimeout time.Duration
	directory      *directory
	entry          entry

	players  []*player // in the order of their arrival
	arriving *seat     // whose ticket the connection that is being admitted has shown
	started  bool
	finished bool

	onUpdate           []func(time.Duration)
	onStart, onDispose []func()
	onReadyUp          []func(*netserver.Conn, bool)
}

// Info describes the room now. Any goroutine may call it.
func (r *Room) Info() lobby.Info {
	r.directory.mu.Lock()
	defer r.directory.mu.Unlock()
	return r.entry.describe()
}

// Creator returns the session of the client that the room was made for.
func (r *Room) Creator() any { return r.creator }

// SetData replaces the room's data with a copy of data. It fails with lobby.ErrInvalid past
// Limits.DataBytes. Any goroutine may call it.
func (r *Room) SetData(data map[string]string) error {
	err := r.directory.limits.checkData(data)
	if err == nil {
		r.edit(func(info *lobby.Info) { info.Data = maps.Clone(data) })
	}
	return err
}

// SetLocked locks or unlocks the room. A locked room gives out no more seats, but those who have
// one still come in. Any goroutine may call it.
func (r *Room) SetLocked(locked bool) {
	r.edit(func(info *lobby.Info) { info.Locked = locked })
}

func (r *Room) edit(change func(info *lobby.Info)) {
	r.directory.mu.Lock()
	defer r.directory.mu.Unlock()
	change(&r.entry.info)
	r.directory.touch(&r.entry)
}

// OnUpdate adds the game's part of each tick, before and after the start.
func (r *Room) OnUpdate(update func(dt time.Duration)) { r.onUpdate = append(r.onUpdate, update) }

// OnDispose adds a callback for the end of the room, whatever the cause. It runs after the
// disconnect and despawn callbacks.
func (r *Room) OnDispose(callback func()) { r.onDispose = append(r.onDispose, callback) }

// Close disposes of the room. It leaves the list at once, and within a tick its players get a last
// frame and transport.ErrShutdown. Any goroutine may call it.
func (r *Room) Close() {
	r.directory.mu.Lock()
	defer r.directory.mu.Unlock()
	r.directory.remove(r)
}

// run is the room's goroutine.
func (r *Room) run() {
	defer r.finish()
	r.contain(func() { _ = r.Run(context.Background(), r.update) }) // it fails only if it is closed
}

// tick is one step of run, for a room that has no goroutine.
func (r *Room) tick() {
	played := false
	r.contain(func() { played = r.Tick(r.update) == nil })
	if !played || r.finished {
		r.finish()
	}
}

// contain makes a panic the room's last act.
func (r *Room) contain(play func()) {
	if panics.Contain(r.logger, play) != nil {
		probe.Of(r.Server).Break()
	}
}

func (r *Room) update(dt time.Duration) {
	if !r.publish() {
		r.finished = true
		r.Server.Close()
		return
	}
	r.awaitReadyUps()
	for _, update := range r.onUpdate {
		update(dt)
	}
}

// publish tells the players of any change, and reports whether the room is still listed.
func (r *Room) publish() (listed bool) {
	r.directory.mu.Lock()
	e := r.entry
	r.entry.changed = false
	r.directory.mu.Unlock()
	if e.changed && !e.removed {
		_ = r.Broadcast(roomwire.Status(e.info)) // it fails only if the room is closed
	}
	return !e.removed
}

// finish closes the room, whose game code may panic again.
func (r *Room) finish() {
	defer r.directory.forget()
	r.finished = true
	r.Close()
	panics.Contain(r.logger, r.Server.Close)
	for _, callback := range r.onDispose {
		panics.Contain(r.logger, callback)
	}
}
