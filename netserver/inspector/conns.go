package inspector

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

const (
	maxConns      = 50 // in one list
	maxViewpoints = 16
)

// A connList is the connections with the lowest ids from some id on.
type connList struct {
	Total int
	More  bool // there are higher ids
	Rows  []connRow
}

type connRow struct {
	ID     uint64
	Addr   string
	Ready  bool
	RTT    time.Duration
	Player *place
}

type connDetail struct {
	connRow
	Scene          string
	Viewpoints     []place // the first few
	ViewpointCount int
}

func findConn(srv *netserver.Server, id uint64) *netserver.Conn {
	for c := range srv.Conns() {
		if c.ID() == id {
			return c
		}
	}
	return nil
}

func listConns(conns iter.Seq[*netserver.Conn], firstID uint64) connList {
	var list connList
	var lowest []*netserver.Conn
	for c := range conns {
		list.Total++
		if c.ID() < firstID {
			continue
		}
		at, _ := slices.BinarySearchFunc(lowest, c, func(a, b *netserver.Conn) int { return cmp.Compare(a.ID(), b.ID()) })
		if lowest = slices.Insert(lowest, at, c); len(lowest) > maxConns {
			lowest, list.More = lowest[:maxConns], true
		}
	}
	list.Rows = make([]connRow, len(lowest))
	for i, c := range lowest {
		list.Rows[i] = rowOf(c)
	}
	return list
}

func rowOf(c *netserver.Conn) connRow {
	row := connRow{ID: c.ID(), Addr: label(fmt.Sprint(c.RemoteAddr())), Ready: c.IsReady(), RTT: c.RTT()}
	if c.IsHost() {
		row.Addr = "host"
	}
	if player := c.Player(); player != nil {
		row.Player = new(placeOf(identity.Of(player)))
	}
	return row
}

func describeConn(c *netserver.Conn) *connDetail {
	detail := &connDetail{connRow: rowOf(c), Scene: label(c.Scene()), Viewpoints: []place{}}
	for o := range c.Viewpoints() {
		if detail.ViewpointCount++; detail.ViewpointCount <= maxViewpoints {
			detail.Viewpoints = append(detail.Viewpoints, placeOf(identity.Of(o)))
		}
	}
	return detail
}

// ownerID returns 0 for an object that has no owner.
func ownerID(srv *netserver.Server, o identity.Object) uint64 {
	if owner := srv.Owner(o); owner != nil {
		return owner.ID()
	}
	return 0
}
