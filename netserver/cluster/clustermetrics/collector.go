// Package clustermetrics exports a node's [cluster.Stats] to Prometheus. Register [NewCollector] with
// a registry, and serve that with promhttp. A scrape waits neither for a tick nor for NATS.
package clustermetrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/internal/samples"
)

// NewCollector returns a collector of the node's figures, whose names begin with "kagami_cluster_".
// It also has those of netserver/metrics for each zone that the node runs at the time of a scrape,
// with "zone/" and its name as the "server" label. For several nodes in one registry, tell them
// apart with prometheus.WrapRegistererWith.
func NewCollector(node *cluster.Node) prometheus.Collector { return collector(node.Stats) }

type collector func() cluster.Stats

// Describe sends nothing, which is how a collector says that its metrics come and go, as zones do.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	stats := c()
	all := samplesOf(stats)
	for zone, server := range stats.Servers {
		name := "zone/" + strings.ToValidUTF8(zone, "\uFFFD") // a label must be UTF-8
		for _, s := range samples.OfServer(server) {
			all = append(all, s.With("server", name))
		}
	}
	for _, s := range all {
		out <- s.Metric(s.Desc())
	}
}

func samplesOf(s cluster.Stats) []samples.Sample {
	gauge := func(name, help string, value int) samples.Sample {
		return samples.Gauge("cluster_"+name, help, float64(value))
	}
	counter := func(name, help string, value uint64) samples.Sample {
		return samples.Counter("cluster_"+name+"_total", help, value)
	}
	leased := 0
	if s.Leased {
		leased = 1
	}
	const handovers = "Handovers to other zones."
	return []samples.Sample{
		gauge("leased", "1 while the node holds a lease.", leased),
		gauge("nodes", "Nodes that this one hears from, with itself.", s.Nodes),
		gauge("zones", "Zones that the node runs.", len(s.Zones)),
		gauge("players", "Connections to those zones.", s.Players),
		gauge("ghosts", "Ghosts in those zones.", s.Ghosts),
		gauge("rooms", "Rooms on the node.", s.Rooms),
		counter("lease_renewals", "Renewals of the node's lease.", s.LeaseRenewals),
		counter("leases_lost", "Leases that were lost, each of which stopped the node's zones.", s.LeasesLost),
		counter("zones_started", "Zones that the node has started.", s.ZonesStarted),
		counter("zones_moved", "Zones that a drain has moved to other nodes.", s.ZonesMoved),
		counter("handovers", handovers, s.PlayerHandovers).With("of", "player"),
		counter("handovers", handovers, s.ObjectHandovers).With("of", "object"),
		counter("handovers_failed", "Attempts that left the player or the object where it was.", s.HandoversFailed),
		counter("deliveries", "Arrivals from other zones, each of a player or of some objects.", s.Deliveries),
		counter("checkpoints", "Checkpoints, with those that commit handovers and logouts.", s.Checkpoints),
		counter("checkpoints_failed", "Checkpoints that failed.", s.CheckpointsFailed),
		counter("checkpoint_bytes", "What checkpoints have written.", s.CheckpointBytes),
		samples.Seconds("cluster_checkpoint_seconds_total", "Time from each checkpoint's capture to its commit.", s.CheckpointTime),
		counter("ghost_sent_bytes", "Payload sent on the links between zones.", s.GhostBytesSent),
		counter("ghost_received_bytes", "Payload received on the links between zones.", s.GhostBytesReceived),
		counter("ghost_resyncs", "Times that a link between zones started again from a full copy.", s.GhostResyncs),
		counter("ghost_calls_forwarded", "Calls to ghosts that went to the zones that run them.", s.GhostCallsForwarded),
		counter("ghost_calls_dropped", "Calls to ghosts that were dropped.", s.GhostCallsDropped),
	}
}
