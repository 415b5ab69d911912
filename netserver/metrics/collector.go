package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/internal/samples"
)

// NewCollector returns a collector of the figures of srv. Their names begin with "kagami_",
// and their "server" label is name, so servers with different names can share a registry.
func NewCollector(srv *netserver.Server, name string) prometheus.Collector {
	return newCollector(srv.Stats, name)
}

func newCollector(stats func() netserver.Stats, name string) *collector {
	c := &collector{stats: stats}
	for _, s := range samples.OfServer(netserver.Stats{}) {
		c.descs = append(c.descs, s.With("server", name).Desc())
	}
	return c
}

type collector struct {
	stats func() netserver.Stats
	descs []*prometheus.Desc // in the order of samples.OfServer
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for i, s := range samples.OfServer(c.stats()) {
		out <- s.Metric(c.descs[i])
	}
}
