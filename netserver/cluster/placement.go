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
		for _, name := range share(t.node.layout, t.view.live())[t.id] {
			if t.zone(name) == nil && t.hasRoom() {
				t.claim(name)
			}
		}
	}
}

// share deals the zones that no node has out to the nodes, by their IDs. Every node works out the
// same from the same view, and where views differ the claim decides.
func share(zones layout, nodes []store.Node) map[string][]string {
	taken, shares := map[string]bool{}, map[string][]string{}
	for _, node := range nodes {
		for _, name := range slices.Concat(node.Zones, node.Standby) {
			taken[name] = true
		}
	}
	for _, area := range zones {
		if taken[area.Name] {
			continue
		}
		if node := leastLoaded(nodes); node != nil {
			node.Zones, shares[node.ID] = append(slices.Clip(node.Zones), area.Name), append(shares[node.ID], area.Name)
		}
	}
	return shares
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

func (t *term) hasRoom() bool { return !t.isClosed() && len(t.allZones()) < t.node.config.MaxZones }

// claim starts a zone, or its standby, unless another node holds it.
func (t *term) claim(name string) {
	claim, err := t.store.Claim(t.ctx, name, t.id)
	if err != nil {
		if errors.Is(err, store.ErrUnreadable) {
			t.fail(fmt.Errorf("claiming the zone %q: %w", name, err))
		}
		return
	}
	z, err := t.instance(name)
	var cuts []store.Cut
	if err == nil {
		z.claimed.Store(true)
		t.changed.raise()
		cuts, err = claim.Load(t.ctx)
	}
	if err == nil && z.mail.post(func() { z.start(claim, cuts) }) {
		return
	}
	if err != nil && !errors.Is(err, errNoRoom) && t.ctx.Err() == nil {
		t.fail(fmt.Errorf("starting the zone %q: %w", name, err))
	}
	_ = claim.Release(t.ctx) // or else it is free when the lease ends
}

var errNoRoom = errors.New("the node is draining, or has Config.MaxZones")

// instance returns this node's instance of a zone, which it makes if there is none.
func (t *term) instance(name string) (*Zone, error) {
	t.starting.Lock()
	defer t.starting.Unlock()
	if z := t.zone(name); z != nil {
		return z, nil
	}
	if !t.hasRoom() {
		return nil, errNoRoom
	}
	z, err := t.newZone(name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.zones[name] = z
	t.running.Go(func() {
		z.run()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.zones, name)
		close(z.ended)
		t.changed.raise()
	})
	t.changed.raise()
	return z, nil
}

// receive takes a message to the node.
func (t *term) receive(m bus.Message) {
	switch m.Kind {
	case kindMoved:
		t.reconsider.raise()
	case kindStandBy:
		if z, err := t.instance(string(m.Body)); err != nil {
			m.Answer(store.Encode(standby{Refusal: err.Error()}))
		} else {
			z.mail.post(func() { z.standBy(m) })
		}
	}
}
