package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

// A member is a user that the zone answers for, from its login or arrival until it is in the outbox.
// While its Save is set, that is its player.
type member struct {
	store.Player
	conn *netserver.Conn
	next *netserver.Conn // a second login, which takes over once it joins
	// ticket is that of a login which is yet to connect. The member stays here meanwhile.
	ticket string
	gone   bool

	crossing *crossing
	retry    time.Time // for its next crossing
	failures int
	heard    []uint64 // broadcasts that another zone has sent it
}

// players are a zone's members.
type players struct {
	list   []*member // with some that are gone
	byUser map[string]*member
	byConn map[uint64]*member

	tickets    map[string]*ticket
	fetching   map[string]bool
	connecting *member           // whose connection is being made
	late       []*netserver.Conn // that have joined, and get their players in the next update
}

func (z *Zone) initPlayers() {
	z.players = players{byUser: map[string]*member{}, byConn: map[uint64]*member{}, tickets: map[string]*ticket{}, fetching: map[string]bool{}}
	z.parts.Handshakes.Guard(z.checkTicket)
	z.parts.Hooks.Joining, z.parts.Hooks.Leaving = z.joining, z.leaving
	z.OnConnect(z.connected)
}

func (ps *players) add(p store.Player) *member {
	m := &member{Player: p}
	m.Spawned, ps.list = nil, append(ps.list, m)
	if p.User != "" {
		ps.byUser[p.User] = m
	}
	return m
}

// remove returns the member as it is in its next generation.
func (ps *players) remove(m *member) *store.Player {
	delete(ps.byUser, m.User)
	if m.gone = true; m.conn != nil {
		delete(ps.byConn, m.conn.ID())
	}
	p := m.Player
	p.Generation++
	return &p
}

// keep makes a snapshot the member's save, if it has a player and the member has none.
func (m *member) keep(snap *save.Snapshot) {
	if len(m.Save) == 0 && snap.HasPlayer() {
		m.Save = snap.Bytes()
	}
}

func (z *Zone) connected(c *netserver.Conn) {
	ps := &z.players
	m := ps.connecting
	if ps.connecting = nil; m == nil { // the game has brought it by a transfer of its own
		m = ps.add(store.Player{})
	}
	ps.byConn[c.ID()] = m
	if m.next != nil {
		z.parts.Host.End(m.next.ID(), transport.ErrTakenOver)
	}
	if m.next = c; m.conn == nil || m.conn.Player() == nil && z.parts.Host.Frozen(m.conn.ID()) == nil {
		z.replaceConn(m)
	} else { // the game may have started a transfer of its own
		z.parts.Host.FailTransfer(m.conn.ID(), transport.ErrTakenOver)
	}
}

// replaceConn makes the next connection the member's own.
func (z *Zone) replaceConn(m *member) {
	if m.conn != nil {
		z.parts.Host.End(m.conn.ID(), transport.ErrTakenOver)
	}
	m.conn, m.next = m.next, nil
}

func (z *Zone) joining(conn uint64) (hasPlayer bool) {
	m := z.players.byConn[conn]
	if c := m.next; c != nil && c.ID() == conn {
		if player := m.conn.Player(); player != nil {
			z.clearSeat(c)
			if err := z.TakeOverPlayer(c, player); err != nil {
				z.refuse(m, c, err)
			} else {
				z.replaceConn(m)
			}
			return true
		}
		z.replaceConn(m)
	}
	if m.conn == nil || m.conn.ID() != conn { // a later login has ended it
		return true
	}
	if len(m.Save) == 0 {
		return false
	}
	z.seat(m)
	return true
}

// clearSeat makes way for a user's own player.
func (z *Zone) clearSeat(c *netserver.Conn) {
	if c.Player() != nil {
		z.warn("a user's own player replaces one that the game has added: add players in OnJoin")
		_ = z.RemovePlayerForConnection(c, netserver.DestroyPlayer) // it has one
	}
}

// seat gives a member's connection its saved player.
func (z *Zone) seat(m *member) {
	c, saves := m.conn, z.parts.Saves
	z.clearSeat(c)
	snap, err := save.Parse(m.Save)
	if err == nil && saves.MustWait(snap) {
		z.players.late = append(z.players.late, c)
		_ = z.SetClientNotReady(c) // OnReady waits for the player, unless c is ending
		return
	}
	if err == nil && m.Scene != c.Scene() {
		err = z.ChangeScene(c, m.Scene)
	}
	if err == nil {
		err = z.spawnSaved(m, snap)
	}
	if err != nil {
		z.refuse(m, c, err)
	}
}

// spawnSaved runs the game's code, which may panic, only while the player is either saved or spawned.
func (z *Zone) spawnSaved(m *member, snap *save.Snapshot) error {
	saves := z.parts.Saves
	batch, err := saves.Prepare(snap, saves.Arrivals)
	if err != nil {
		return err
	}
	handles, seat, err := saves.Insert(batch, m.conn.ID())
	if err == nil {
		m.Save = nil
		saves.Host.Announce(handles, seat)
	}
	return err
}

func (z *Zone) seatLatePlayers() {
	late := z.players.late
	z.players.late = nil
	for _, c := range late {
		if m := z.players.byConn[c.ID()]; c.Err() == nil && panics.Contain(z.logger, func() { z.seat(m) }, "conn", c.ID()) != nil {
			z.parts.Host.End(c.ID(), transport.ErrInternal)
		}
	}
}

func (z *Zone) refuse(m *member, c *netserver.Conn, err error) {
	if c.Err() == nil {
		z.logger.Error("kagami: cluster: a user cannot have its player, which stays as it was", "user", m.User, "err", err)
		z.parts.Host.End(c.ID(), transport.ErrInternal)
	}
}

// leaving saves the player of a connection that ends.
func (z *Zone) leaving(conn uint64) {
	m := z.players.byConn[conn]
	delete(z.players.byConn, conn)
	switch {
	case m == nil || z.phase == closing:
	case m.next != nil && m.next.ID() == conn:
		m.next = nil
	case m.conn != nil && m.conn.ID() == conn:
		if m.conn.Player() != nil && len(m.Save) == 0 && m.User != "" {
			handles := z.handlesOf(m)
			snap, err := z.parts.Saves.Capture(handles, z.selection())
			if err != nil { // the last cut has both the player and all that it has traded with
				z.cancel(fmt.Errorf("the player of %q cannot be saved, so the zone goes back to its last checkpoint: %w", m.User, err))
				return
			}
			m.Scene = m.conn.Scene()
			m.keep(snap)
			z.parts.Host.DestroyOwned(conn, handles) // at once, so that no callback can keep one in the world too
		}
		m.conn, m.next = m.next, nil
	}
}

// handlesOf returns the objects that end with a member's connection. A user's player always does.
func (z *Zone) handlesOf(m *member) []int32 {
	table, player := z.parts.Objects, cast.EntityOf(m.conn.Player())
	return slices.DeleteFunc(slices.Clone(table.Owned(m.conn.ID())), func(h int32) bool {
		return table.Entities[h].Stays && (table.Entities[h] != player || m.User == "")
	})
}

// sweepPlayers logs out the members that have no connection, and expect none.
func (z *Zone) sweepPlayers(now time.Time) {
	ps := &z.players
	ps.expireTickets(now)
	ps.list = slices.DeleteFunc(ps.list, func(m *member) bool {
		if !m.gone && m.conn == nil && m.ticket == "" {
			if p := ps.remove(m); p.User != "" {
				z.send(store.Handover{Player: p})
			}
		}
		return m.gone
	})
}

// listPlayers adds the members to the ledger of a cut.
func (z *Zone) listPlayers(l *store.Ledger) {
	for _, m := range z.players.list {
		if m.gone {
			continue
		}
		p := m.Player
		if m.conn == nil {
			l.Players = append(l.Players, p)
			continue
		}
		if len(p.Save) == 0 {
			p.Scene = m.conn.Scene()
		}
		var spawned []uint64
		for _, h := range z.handlesOf(m) {
			spawned = append(spawned, z.parts.Objects.Entries[h].ID)
		}
		if frozen := z.parts.Host.Frozen(m.conn.ID()); frozen != nil {
			l.Held = append(l.Held, store.Handover{Player: new(p), Objects: frozen})
			p = store.Player{} // whatever it was given since ends with it, as a guest's does
		}
		p.Spawned = spawned
		l.Players = append(l.Players, p)
	}
}
