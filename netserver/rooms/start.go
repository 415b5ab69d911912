package rooms

import (
	"slices"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// OnReadyUp adds a callback for when a player readies up, or no longer is ready.
func (r *Room) OnReadyUp(callback func(c *netserver.Conn, ready bool)) {
	r.onReadyUp = append(r.onReadyUp, callback)
}

// HasReadiedUp reports whether the player on a connection has readied up.
func (r *Room) HasReadiedUp(c *netserver.Conn) bool {
	p := r.playerOf(c)
	return p != nil && p.ready
}

// OnStart adds a callback for each start of a match.
func (r *Room) OnStart(callback func()) { r.onStart = append(r.onStart, callback) }

// Start starts the match and locks the room, unless it has started. A room calls it by itself once
// it has Settings.MinPlayers, and all its players have arrived, joined and readied up.
func (r *Room) Start() {
	if r.started {
		return
	}
	r.started = true
	r.edit(func(info *lobby.Info) { info.Started, info.Locked = true, true })
	r.publish()
	panics.Each(r.logger, r.onStart, func(callback func()) { callback() })
}

// Reopen ends the match and unlocks the room. The players stay, and ready up again for the next.
func (r *Room) Reopen() {
	r.started = false
	r.edit(func(info *lobby.Info) { info.Started, info.Locked = false, false })
	for _, p := range slices.Clone(r.players) {
		p.waitingSince = r.Time()
		r.setReady(p, false)
	}
	r.publish()
}

func (r *Room) setReady(p *player, ready bool) {
	if p.ready == ready {
		return
	}
	p.ready, p.waitingSince = ready, r.Time()
	r.edit(func(info *lobby.Info) {
		if ready {
			info.Ready++
		} else {
			info.Ready--
		}
	})
	panics.Each(r.logger, r.onReadyUp, func(callback func(*netserver.Conn, bool)) { callback(p.conn, ready) })
}

// awaitReadyUps is a waiting room's share of a tick.
func (r *Room) awaitReadyUps() {
	if r.started {
		return
	}
	enough, all := len(r.players) >= r.minPlayers, true
	for _, p := range r.players {
		switch c := p.conn; {
		case p.ready && c.IsReady() && !c.IsInterrupted() && c.Err() == nil:
			p.waitingSince = r.Time()
			continue
		case !enough: // it keeps nobody waiting
			p.waitingSince = r.Time()
		case r.readyUpTimeout > 0 && r.Time()-p.waitingSince >= r.readyUpTimeout:
			c.Kick(int32(lobby.ErrNotReady), "the others were waiting")
		}
		all = false
	}
	if enough && all && r.directory.lockIfAllArrived(r) {
		r.Start()
	}
}

// lockIfAllArrived is one step, so that no seat is given out between the check and the start.
func (d *directory) lockIfAllArrived(r *Room) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(r.entry.seats) != len(r.players) {
		return false
	}
	r.entry.info.Locked = true
	d.touch(&r.entry)
	return true
}
