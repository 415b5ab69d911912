package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// missedRenewals is how many a node may miss, before others stop counting on it.
const missedRenewals = 3

// A view is what a node has heard of the leases. It is only advice: it says where to send a client
// and which claims to try, and never who holds a zone.
type view struct {
	lease time.Duration
	mu    sync.Mutex
	nodes map[string]sighting
}

type sighting struct {
	store.Node
	at time.Time
}

func (v *view) note(node store.Node) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.nodes[node.ID] = (sighting{node, time.Now()}); node.Ended {
		delete(v.nodes, node.ID)
	}
}

// live returns the nodes that are renewing their leases, by ID.
func (v *view) live() (nodes []store.Node) {
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.nodes, func(_ string, s sighting) bool { return time.Since(s.at) > v.lease })
	for _, s := range v.nodes {
		if v.isLive(s) {
			nodes = append(nodes, s.Node)
		}
	}
	slices.SortFunc(nodes, func(a, b store.Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes
}

func (v *view) isLive(s sighting) bool {
	return time.Since(s.at) < v.lease*missedRenewals/renewalsPerLease
}

// holder returns the live node that has most lately said that it runs a zone.
func (v *view) holder(zone string) (_ store.Node, ok bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var latest sighting
	for _, s := range v.nodes {
		if s.at.After(latest.at) && v.isLive(s) && slices.Contains(s.Zones, zone) {
			latest, ok = s, true
		}
	}
	return latest.Node, ok
}

// watch keeps the view up to date. A watch that the loss of a NATS server has cut off is slow to
// notice, so one that misses this node's own renewals is replaced.
func (t *term) watch() {
	warnings := rate.Sometimes{Interval: t.node.config.Lease}
	for t.ctx.Err() == nil {
		ctx, cancel := context.WithCancel(t.ctx)
		silence := time.AfterFunc(2*t.period, cancel)
		err := t.store.WatchNodes(ctx, func(node store.Node) {
			silence.Reset(2 * t.period)
			t.view.note(node)
		})
		if err != nil && t.ctx.Err() == nil {
			warnings.Do(func() {
				t.logger.Warn("kagami: cluster: cannot watch the leases, so it knows of no other node", "err", err)
			})
		}
		<-ctx.Done()
	}
}

// addressFor returns what a client of this node is told, to reach another.
func (t *term) addressFor(node, address string) string {
	if node == t.id {
		return ""
	}
	return address
}
