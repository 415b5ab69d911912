package metrics

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// NewCollector returns a collector of the figures of srv. Their names begin with "kagami_",
// and their "server" label is name, so servers with different names can share a registry.
func NewCollector(srv *netserver.Server, name string) prometheus.Collector {
	return newCollector(srv.Stats, name)
}

func newCollector(stats func() netserver.Stats, name string) *collector {
	c := &collector{stats: stats}
	for _, s := range samplesOf(netserver.Stats{}) {
		labels := prometheus.Labels{"server": name}
		maps.Copy(labels, s.labels)
		c.descs = append(c.descs, prometheus.NewDesc("kagami_"+s.name, s.help, nil, labels))
	}
	return c
}

type collector struct {
	stats func() netserver.Stats
	descs []*prometheus.Desc // in the order of samplesOf
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for i, s := range samplesOf(c.stats()) {
		out <- prometheus.MustNewConstMetric(c.descs[i], s.kind, s.value)
	}
}

type sample struct {
	name, help string
	labels     prometheus.Labels
	kind       prometheus.ValueType
	value      float64
}

func samplesOf(s netserver.Stats) []sample {
	return slices.Concat(quality("mean", s.MeanQuality), quality("worst", s.WorstQuality), []sample{
		gauge("connections", "Connections that are admitted and open.", float64(s.Connections)),
		gauge("handshakes", "Connections that are waiting to be admitted.", float64(s.Handshakes)),
		gauge("connections_interrupted", "Connections that wait for their clients to resume.", float64(s.Interrupted)),
		gauge("objects", "Spawned objects.", float64(s.Objects)),
		gauge("last_tick_duration_seconds", "How long the last tick took.", s.LastTick.Total().Seconds()),
		counter("ticks_total", "Ticks played.", s.Ticks),
		counter("connections_admitted_total", "Connections admitted.", s.Admitted),
		counter("connections_refused_total", "Connections that ended before they were admitted.", s.Refused),
		counter("disconnects_total", "Admitted connections that have ended.", s.Disconnects),
		counter("interruptions_total", "Links that were lost by connections that could resume.", s.Interruptions),
		counter("resumes_total", "Interruptions that ended in a resume.", s.Resumes),
		counter("transfers_in_total", "Connections that transfers have brought.", s.TransfersIn),
		counter("transfers_out_total", "Transfers to other servers that have committed.", s.TransfersOut),
		counter("transfers_failed_total", "Transfers that left their players here.", s.TransfersFailed),
		counter("sent_bytes_total", "Payload sent, without the transports' headers.", s.BytesSent),
		counter("received_bytes_total", "Payload received, without the transports' headers.", s.BytesReceived),
		counter("inputs_total", "Inputs received from admitted connections.", s.Inputs),
		counter("inputs_dropped_total", "Calls and writes that lost a race, or had no handler.", s.DroppedInputs),
		counter("writes_rejected_total", "Owners' writes that a validator refused.", s.RejectedWrites),
		counter("handler_errors_total", "Errors from handlers.", s.HandlerErrors),
		counter("handler_panics_total", "Panics in handlers, each of which closed a connection.", s.Panics),
		phase("receive", s.AllTicks.Receive),
		phase("game", s.AllTicks.Game),
		phase("interest", s.AllTicks.Interest),
		phase("encode", s.AllTicks.Encode),
		phase("assemble", s.AllTicks.Assemble),
	})
}

func quality(over string, q transport.Quality) []sample {
	samples := []sample{
		gauge("link_rtt_seconds", "The round trip of the connections' links.", q.RTT.Seconds()),
		gauge("link_jitter_seconds", "The mean deviation of that round trip.", q.Jitter.Seconds()),
		gauge("link_loss_ratio", "The share of datagrams that the links lose.", q.Loss),
		gauge("link_backlog_bytes", "What was sent on a link that its client is not known to have.", float64(q.BacklogBytes)),
		gauge("link_backlog_seconds", "How far behind the links are.", q.Backlog.Seconds()),
		gauge("link_silence_seconds", "How long ago anything came on a link.", q.Silence.Seconds()),
	}
	for i := range samples {
		samples[i].labels = prometheus.Labels{"over": over}
	}
	return samples
}

func gauge(name, help string, value float64) sample {
	return sample{name: name, help: help, kind: prometheus.GaugeValue, value: value}
}

func counter(name, help string, value uint64) sample {
	return sample{name: name, help: help, kind: prometheus.CounterValue, value: float64(value)}
}

func phase(name string, spent time.Duration) sample {
	return sample{
		name: "tick_phase_seconds_total", help: "Time spent in each phase of the tick.", labels: prometheus.Labels{"phase": name},
		kind: prometheus.CounterValue, value: spent.Seconds(),
	}
}
