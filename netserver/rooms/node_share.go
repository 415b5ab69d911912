package rooms

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/roomlink"
)

// updateBytes is where an update is cut. One change is at most about as large again.
const updateBytes = 256 << 10

// sharing is what a node keeps to tell the others of its rooms and claims.
type sharing struct {
	number  uint64 // of the latest update
	status  status
	due     time.Duration              // for a heartbeat
	claims  map[string]json.RawMessage // all of this node's, by key
	changes []json.RawMessage          // to them, since the latest update
	askers  map[string]bool            // the nodes that want everything
}

func newSharing() sharing {
	return sharing{claims: map[string]json.RawMessage{}, askers: map[string]bool{}}
}

func (n *node) shareClaim(v *visitor, code string) error {
	g, err := n.describe(v)
	if sh := &n.sharing; err == nil {
		sh.claims[v.key] = encode(change{Claim: &claim{g, code, v.rank, v.claim}})
		sh.changes = append(sh.changes, sh.claims[v.key])
	}
	return err
}

func (n *node) shareNoClaim(v *visitor) {
	delete(n.sharing.claims, v.key)
	n.sharing.changes = append(n.sharing.changes, encode(change{Left: v.key}))
}

// status is this node's now.
func (n *node) status() status {
	load, d := n.OtherLoad(), n.server.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	return status{Address: n.Address, Load: load + d.ownSeats, Visitors: len(n.visitors), Full: d.alive >= d.limits.Rooms, Draining: d.draining}
}

// share sends what has changed in this tick. A node that misses an update asks for everything.
func (n *node) share() {
	sh, d, status := &n.sharing, n.server.directory, n.status()
	changes := slices.Concat(sh.changes, encodeAll(d.takeUnshared()))
	if sh.changes = nil; len(changes) > 0 || status.Draining != sh.status.Draining || n.clock >= sh.due {
		sh.status, sh.due = status, n.clock+heartbeat
		for _, part := range cut(changes) {
			sh.number++
			_ = n.Send(roomlink.Everybody, n.seal(envelope{Update: &update{Number: sh.number, Status: status, Changes: part}}))
		}
	}
	if len(sh.askers) == 0 {
		return
	}
	parts := cut(slices.AppendSeq(encodeAll(d.ownListings()), maps.Values(sh.claims)))
	for i, part := range parts {
		data := n.seal(envelope{Update: &update{Number: sh.number, Part: i + 1, Parts: len(parts), Status: status, Changes: part}})
		for asker := range sh.askers {
			_ = n.Send(asker, data) // it asks again
		}
	}
	clear(sh.askers)
}

func encodeAll(changes []change) (encoded []json.RawMessage) {
	for _, c := range changes {
		encoded = append(encoded, encode(c))
	}
	return encoded
}

// cut returns at least one part.
func cut(changes []json.RawMessage) (parts [][]json.RawMessage) {
	start, size := 0, 0
	for i, c := range changes {
		if size += len(c); size > updateBytes && i > start {
			parts, start, size = append(parts, changes[start:i]), i, len(c)
		}
	}
	return append(parts, changes[start:])
}

func (d *directory) takeUnshared() (changes []change) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for e := range d.unshared {
		changes = append(changes, e.change())
	}
	clear(d.unshared)
	return changes
}

func (d *directory) ownListings() (changes []change) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.rooms {
		if e.room != nil {
			changes = append(changes, e.change())
		}
	}
	return changes
}

func (e *entry) change() change {
	if e.removed {
		return change{Closed: e.info.ID}
	}
	return change{Room: &listing{Number: e.number, Info: e.info, Users: slices.Collect(maps.Keys(e.seats)), Ending: e.ending}}
}
