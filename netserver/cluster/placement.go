package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// longestPlacementPause bounds how long a free zone waits for its claim.
const longestPlacementPause = 250 * time.Millisecond

// place claims the zones that fall to this node. It waits at first, so that nodes which start
// together hear of each other, and share the zones.
func (t *term) place() {
	for pause := min(t.period, time.Second); ; pause = min(t.period, longestPlacementPause) {
		select {
		case <-time.After(pause):
		case <-t.reconsider:
		case <-t.ctx.Done():
			return
		}
		for _, z := range t.allZones() {
			if !z.claimed.Load() {
				t.claim(z.area.Name)
			}
		}
		nodes := t.view.live()
		free := untaken(t.node.layout, nodes)
		t.vacancies.update(free)
		t.claimDue(share(free, nodes, t.id), true)
		t.claimDue(free, false)
	}
}

// claimDue claims those of some free zones whose time has come. own says that they fall to this node.
func (t *term) claimDue(names []string, own bool) {
	for _, name := range names {
		if t.zone(name) == nil && t.hasRoom() && t.vacancies.takeTurn(name, own) {
			t.claim(name)
		}
	}
}

// untaken returns the zones that none of the nodes has.
func untaken(zones layout, nodes []store.Node) (names []string) {
	taken := map[string]bool{}
	for _, node := range nodes {
		for _, name := range slices.Concat(node.Zones, node.Standby) {
			taken[name] = true
		}
	}
	for _, area := range zones {
		if !taken[area.Name] {
			names = append(names, area.Name)
		}
	}
	return names
}

// share deals zones out to the nodes, and returns those of one. Every node works out the same from
// the same view, and where views differ the claim decides.
func share(zones []string, nodes []store.Node, id string) (own []string) {
	for i := range nodes {
		nodes[i].Zones = slices.Clip(nodes[i].Zones) // the view shares it
	}
	for _, name := range zones {
		node := leastLoaded(nodes)
		if node == nil {
			break
		}
		if node.Zones = append(node.Zones, name); node.ID == id {
			own = append(own, name)
		}
	}
	return own
}

// leastLoaded returns the first of the nodes with the fewest zones, or nil if none has room.
func leastLoaded(nodes []store.Node) (least *store.Node) {
	load := func(node *store.Node) int { return len(node.Zones) + len(node.Standby) }
	for i := range nodes {
		if node := &nodes[i]; !node.Draining && load(node) < node.MaxZones && (least == nil || load(node) < load(least)) {
			least = node
		}
	}
	return least
}

// claim starts a zone, or its standby, unless another node holds it.
func (t *term) claim(name string) {
	claim, err := t.store.Claim(t.ctx, name, t.id)
	if err != nil {
		if errors.Is(err, store.ErrUnreadable) {
			t.cannotStart(name, err)
		}
		return
	}
	z, err := t.instance(name)
	var cuts []store.Cut
	if err == nil {
		z.claimed.Store(true)
		t.changed.raise()
		if cuts, err = claim.Load(t.ctx); err != nil {
			z.cancel(err)
		}
	}
	if err == nil {
		var launched bool
		if launched, err = z.launch(claim, cuts); launched {
			return
		}
	}
	if err != nil && !errors.Is(err, errNoRoom) && t.ctx.Err() == nil {
		t.cannotStart(name, err)
	}
	_ = claim.Release(t.ctx) // or else it is free when the lease ends
}

// cannotStart ends Run, unless the node has players. One bad zone must not take the others down.
func (t *term) cannotStart(name string, err error) {
	if t.players() == 0 {
		t.fail(fmt.Errorf("starting the zone %q: %w", name, err))
		return
	}
	t.logger.Error("kagami: cluster: a zone cannot start on this node, whose other zones play on", "zone", name, "err", err)
	t.vacancies.noteFailure(name)
}

// receive takes a message to the node.
func (t *term) receive(m bus.Message) {
	switch m.Kind {
	case kindMoved:
		t.reconsider.raise()
	case kindStandBy:
		if z, err := t.instance(string(m.Body)); err != nil {
			refuseStandby(m, err)
		} else {
			z.mail.post(func() { z.standBy(m) })
		}
	}
}
