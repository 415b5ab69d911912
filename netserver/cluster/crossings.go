package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

const (
	// An offer ends with the family that takes it past one of these.
	maxOfferObjects = 4096
	maxOfferBytes   = 4 << 20
	// maxFamilyBytes keeps a delivery within what the bus carries.
	maxFamilyBytes = bus.MaxBytes / 2
	// refusalPause is how long an object that a zone has refused waits for its next offer.
	refusalPause = 5 * time.Second
)

// crossings finds the objects that belong in another zone. One that nobody owns goes with its
// descendants that nobody owns. It is offered first, and runs on here until the other zone has
// said that it is there and can take it.
type crossings struct {
	changes *objects.Changes
	// outside holds the objects that head such a family and are to leave, by netId, with when to offer them.
	outside  map[uint64]time.Time
	offering map[string]bool // by zone
	usual    layout          // the zones that objects have been bound for
}

func (z *Zone) initCrossings() {
	z.crossings = crossings{changes: z.parts.Objects.Track(), outside: map[uint64]time.Time{}, offering: map[string]bool{}}
}

// destination returns the zone that should run the head of a family, or "" for this one. owner is
// the connection whose player it is, or 0.
func (z *Zone) destination(e *state.Entity, owner uint64) string {
	root, carried := e, false
	for parent := e.Parent(); parent != nil; parent = parent.Parent() {
		zone, isGhost := z.border.ZoneOf(parent.Handle)
		if zone != "" && zone != z.area.Name {
			if z.runsAncestorOf(parent) { // that zone would send it straight back
				return ""
			}
			return zone
		}
		if root, carried = parent, !isGhost && (owner == 0 || z.parts.Objects.Entries[parent.Handle].Owner != owner); isGhost {
			break
		}
	}
	x, y := root.Plane.Ground(root.Position)
	if carried || z.area.contains(root.Scene, x, y, z.config.Margin) { // what is carried follows once its carrier has gone
		return ""
	}
	return z.zoneAt(root.Scene, x, y)
}

func (z *Zone) runsAncestorOf(e *state.Entity) bool {
	for parent := e.Parent(); parent != nil; parent = parent.Parent() {
		if !z.isGhost(parent.Handle) {
			return true
		}
	}
	return false
}

// zoneAt runs for each waiting object in each tick, so it tries the usual zones before the whole world.
func (z *Zone) zoneAt(scene string, x, y float64) string {
	c, all := &z.crossings, z.term.node.layout
	name := c.usual.at(scene, x, y)
	if name == "" {
		if name = all.at(scene, x, y); name != "" {
			c.usual = append(c.usual, all[all.index(name)])
		}
	}
	return name
}

// destinationOf is destination for any handle.
func (z *Zone) destinationOf(h int32) string {
	table := z.parts.Objects
	e := table.Entities[h]
	if e == nil || table.Entries[h].Owner != 0 || z.isGhost(h) || e.Parent() != nil && !z.isGhost(e.Parent().Handle) {
		return ""
	}
	return z.destination(e, 0)
}

func (z *Zone) isGhost(h int32) bool {
	_, isGhost := z.border.ZoneOf(h)
	return isGhost
}

// findCrossings follows each tick.
func (z *Zone) findCrossings(now time.Time) {
	c, table := &z.crossings, z.parts.Objects
	for _, h := range c.changes.Take() {
		if z.destinationOf(h) != "" {
			id := table.Entries[h].ID
			c.outside[id] = c.outside[id] //nolint:staticcheck // it adds the key, and keeps a pause
		}
	}
	heads := map[string][]uint64{}
	for id, due := range c.outside {
		if to := z.destinationByID(id); to == "" {
			delete(c.outside, id)
		} else if !c.offering[to] && now.After(due) {
			heads[to] = append(heads[to], id)
		}
	}
	if !z.canHandOver(now) {
		return
	}
	for _, m := range z.players.list {
		if m.conn != nil && m.conn.Player() != nil && m.mayCross(now) {
			if to := z.destination(cast.EntityOf(m.conn.Player()), m.conn.ID()); to != "" {
				z.cross(m, to)
			}
		}
	}
	for _, to := range slices.Sorted(maps.Keys(heads)) {
		z.offer(to, heads[to])
	}
}

func (z *Zone) destinationByID(id uint64) string {
	if h, spawned := z.parts.Objects.ByID(id); spawned {
		return z.destinationOf(h)
	}
	return ""
}

func (z *Zone) canHandOver(now time.Time) bool {
	return z.phase == running && z.checkpoints.canCommit(now) && !z.outbox.isFull()
}

// appendFamily appends a head and its descendants that go with it, parents first.
func (z *Zone) appendFamily(handles []int32, id uint64) []int32 {
	table := z.parts.Objects
	head, _ := table.ByID(id)
	handles = append(handles, head)
	for i := len(handles) - 1; i < len(handles); i++ {
		for _, child := range table.Entities[handles[i]].Children() {
			if table.Entries[child.Handle].Owner == 0 && !z.isGhost(child.Handle) {
				handles = append(handles, child.Handle)
			}
		}
	}
	return handles
}

func (z *Zone) captureMoving(handles []int32) ([]byte, error) {
	snap, err := z.parts.Saves.Capture(handles, save.Selection{Transient: true})
	if err != nil {
		return nil, err
	}
	return snap.Bytes(), nil
}

func (z *Zone) offer(to string, heads []uint64) {
	var body offer
	var offered []uint64
	var count, size int
	for _, id := range heads {
		family := z.appendFamily(nil, id)
		snap, err := z.captureMoving(family)
		if len(snap) > maxFamilyBytes {
			err = fmt.Errorf("with its descendants it takes %d bytes, past %d", len(snap), maxFamilyBytes)
		}
		if err != nil {
			z.postpone(id, to, err.Error())
			continue
		}
		body.Snapshots, offered = append(body.Snapshots, snap), append(offered, id)
		if count, size = count+len(family), size+len(snap); count >= maxOfferObjects || size >= maxOfferBytes {
			break
		}
	}
	z.crossings.offering[to] = true
	ask(z, zoneAddress(to), kindOffer, store.Encode(body), askTimeFor(size), func(answer verdicts, _ error) {
		if z.crossings.offering[to] = false; len(answer.Refusals) == len(offered) && z.canHandOver(time.Now()) {
			z.handOver(to, offered, answer.Refusals)
		}
	})
}

// askTimeFor allows for the size of an offer or a delivery, which would otherwise be repeated for ever.
func askTimeFor(bytes int) time.Duration { return askTime * time.Duration(1+bytes/maxOfferBytes) }

func (z *Zone) postpone(id uint64, to, reason string) {
	z.crossings.outside[id] = time.Now().Add(refusalPause)
	z.term.node.stats.add(func(s *Stats) { s.HandoversFailed++ })
	z.warn("an object cannot cross, and runs on here", "netId", id, "to", to, "err", reason)
}

// handOver moves the offered families that still belong there from the world to the outbox.
func (z *Zone) handOver(to string, heads []uint64, refusals []string) {
	var handles []int32
	var families uint64
	for i, id := range heads {
		if refusals[i] != "" {
			z.postpone(id, to, refusals[i])
		} else if z.destinationByID(id) == to {
			handles, families = z.appendFamily(handles, id), families+1
		}
	}
	if families == 0 {
		return
	}
	snap, err := z.captureMoving(handles)
	if err != nil {
		return // the next offer finds which one it is
	}
	z.send(store.Handover{To: to, Objects: snap})
	z.term.node.stats.add(func(s *Stats) { s.ObjectHandovers += families })
	z.border.Retire(handles)
}

// receiveOffer tries each snapshot, and keeps nothing.
func (z *Zone) receiveOffer(m bus.Message, body offer) {
	var answer verdicts
	for _, b := range body.Snapshots {
		refusal := ""
		if err := z.try(b); err != nil {
			refusal = err.Error()
		}
		answer.Refusals = append(answer.Refusals, refusal)
	}
	m.Answer(store.Encode(answer))
}

func (z *Zone) try(b []byte) error {
	snap, err := save.Parse(b)
	if err == nil {
		options := z.parts.Saves.Arrivals
		options.NewIDs = true // which of its own netIds are free is a question for the delivery
		_, err = z.parts.Saves.Prepare(snap, options)
	}
	return err
}
