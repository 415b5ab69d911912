package inspector

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const maxConns = 50 // in one list

// A connList is the connections that come first in some order.
type connList struct {
	Total int
	More  bool      // others would follow
	Rows  []connRow `json:",omitempty"`
}

type connRow struct {
	ID          uint64
	Addr        string
	Ready       bool
	Interrupted bool
	Released    bool   // its client is of the first release, and so has no rates or budget
	Player      *place `json:",omitempty"`
	Quality     transport.Quality
	Sent        uint64 // bytes, while the meter ran
	Budget      int    // bytes a second, or 0
	Slowdown    int    // steps, for its link or its budget
	Pending     int    // spawns that wait
}

// orders give the figures by which connections can be listed, highest first. Ties go by id.
var orders = map[string]func(w world, c *netserver.Conn) float64{
	"id":       func(world, *netserver.Conn) float64 { return 0 },
	"rtt":      func(_ world, c *netserver.Conn) float64 { return float64(c.Quality().RTT) },
	"jitter":   func(_ world, c *netserver.Conn) float64 { return float64(c.Quality().Jitter) },
	"loss":     func(_ world, c *netserver.Conn) float64 { return c.Quality().Loss },
	"backlog":  func(_ world, c *netserver.Conn) float64 { return float64(c.Quality().Backlog) },
	"slowdown": func(w world, c *netserver.Conn) float64 { return float64(w.Replicator.Peer(c.ID()).Slowdown()) },
	"pending":  func(w world, c *netserver.Conn) float64 { return float64(len(w.Replicator.Peer(c.ID()).Pending())) },
}

func (w world) listConns(q query) (list connList) {
	type ranked struct {
		conn   *netserver.Conn
		figure float64
	}
	var first []ranked
	figureOf := orders[q.order]
	for c := range w.Conns() {
		if list.Total++; c.ID() < q.firstConn {
			continue
		}
		next := ranked{c, figureOf(w, c)}
		if q.rows[c.ID()] {
			next.figure = math.Inf(1)
		}
		at, _ := slices.BinarySearchFunc(first, next, func(a, b ranked) int {
			return cmp.Or(cmp.Compare(b.figure, a.figure), cmp.Compare(a.conn.ID(), b.conn.ID()))
		})
		if first = slices.Insert(first, at, next); len(first) > maxConns {
			first, list.More = first[:maxConns], true
		}
	}
	for _, r := range first {
		list.Rows = append(list.Rows, w.rowOf(r.conn))
	}
	return list
}

func (w world) rowOf(c *netserver.Conn) connRow {
	peer := w.Replicator.Peer(c.ID())
	row := connRow{
		ID: c.ID(), Addr: label(fmt.Sprint(c.RemoteAddr())), Ready: c.IsReady(), Interrupted: c.IsInterrupted(), Released: !peer.Current(),
		Quality: c.Quality(), Sent: peer.MeteredBytes(), Budget: peer.Budget(), Slowdown: peer.Slowdown(), Pending: len(peer.Pending()),
	}
	if c.IsHost() {
		row.Addr = "host"
	}
	if player := c.Player(); player != nil {
		row.Player = new(placeOf(identity.Of(player)))
	}
	return row
}
