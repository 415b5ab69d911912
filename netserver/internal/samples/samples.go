// Package samples turns figures into Prometheus metrics, for the collectors of a server and of a node.
package samples

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A Sample is one figure of one metric.
type Sample struct {
	name, help string
	labels     prometheus.Labels
	kind       prometheus.ValueType
	value      float64
}

// With returns the sample with one more label.
func (s Sample) With(label, value string) Sample {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, s.labels)
	s.labels = labels
	return s
}

// Desc describes the sample's metric, whose name begins with "kagami_".
func (s Sample) Desc() *prometheus.Desc {
	return prometheus.NewDesc("kagami_"+s.name, s.help, nil, s.labels)
}

// Metric returns the figure. desc is from Desc.
func (s Sample) Metric(desc *prometheus.Desc) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, s.kind, s.value)
}

// OfServer returns the same metrics in the same order, whatever the figures.
func OfServer(s netserver.Stats) []Sample {
	return slices.Concat(quality("mean", s.MeanQuality), quality("worst", s.WorstQuality), []Sample{
		Gauge("connections", "Connections that are admitted and open.", float64(s.Connections)),
		Gauge("handshakes", "Connections that are waiting to be admitted.", float64(s.Handshakes)),
		Gauge("connections_interrupted", "Connections that wait for their clients to resume.", float64(s.Interrupted)),
		Gauge("objects", "Spawned objects.", float64(s.Objects)),
		Gauge("last_tick_duration_seconds", "How long the last tick took.", s.LastTick.Total().Seconds()),
		Counter("ticks_total", "Ticks played.", s.Ticks),
		Counter("connections_admitted_total", "Connections admitted.", s.Admitted),
		Counter("connections_refused_total", "Connections that ended before they were admitted.", s.Refused),
		Counter("disconnects_total", "Admitted connections that have ended.", s.Disconnects),
		Counter("interruptions_total", "Links that were lost by connections that could resume.", s.Interruptions),
		Counter("resumes_total", "Interruptions that ended in a resume.", s.Resumes),
		Counter("transfers_in_total", "Connections that transfers have brought.", s.TransfersIn),
		Counter("transfers_out_total", "Transfers to other servers that have committed.", s.TransfersOut),
		Counter("transfers_failed_total", "Transfers that left their players here.", s.TransfersFailed),
		Counter("sent_bytes_total", "Payload sent, without the transports' headers.", s.BytesSent),
		Counter("received_bytes_total", "Payload received, without the transports' headers.", s.BytesReceived),
		Counter("inputs_total", "Inputs received from admitted connections.", s.Inputs),
		Counter("inputs_dropped_total", "Calls and writes that lost a race, or had no handler.", s.DroppedInputs),
		Counter("writes_rejected_total", "Owners' writes that a validator refused.", s.RejectedWrites),
		Counter("handler_errors_total", "Errors from handlers.", s.HandlerErrors),
		Counter("handler_panics_total", "Panics in handlers, each of which closed a connection.", s.Panics),
		phase("receive", s.AllTicks.Receive),
		phase("game", s.AllTicks.Game),
		phase("interest", s.AllTicks.Interest),
		phase("encode", s.AllTicks.Encode),
		phase("assemble", s.AllTicks.Assemble),
	})
}

func quality(over string, q transport.Quality) []Sample {
	samples := []Sample{
		Gauge("link_rtt_seconds", "The round trip of the connections' links.", q.RTT.Seconds()),
		Gauge("link_jitter_seconds", "The mean deviation of that round trip.", q.Jitter.Seconds()),
		Gauge("link_loss_ratio", "The share of datagrams that the links lose.", q.Loss),
		Gauge("link_backlog_bytes", "What was sent on a link that its client is not known to have.", float64(q.BacklogBytes)),
		Gauge("link_backlog_seconds", "How far behind the links are.", q.Backlog.Seconds()),
		Gauge("link_silence_seconds", "How long ago anything came on a link.", q.Silence.Seconds()),
	}
	for i := range samples {
		samples[i].labels = prometheus.Labels{"over": over}
	}
	return samples
}

// Gauge returns a figure that may go down.
func Gauge(name, help string, value float64) Sample {
	return Sample{name: name, help: help, kind: prometheus.GaugeValue, value: value}
}

// Counter returns one that only goes up.
func Counter(name, help string, value uint64) Sample {
	return Sample{name: name, help: help, kind: prometheus.CounterValue, value: float64(value)}
}

// Seconds returns a Counter of time.
func Seconds(name, help string, spent time.Duration) Sample {
	return Sample{name: name, help: help, kind: prometheus.CounterValue, value: spent.Seconds()}
}

func phase(name string, spent time.Duration) Sample {
	return Seconds("tick_phase_seconds_total", "Time spent in each phase of the tick.", spent).With("phase", name)
}
