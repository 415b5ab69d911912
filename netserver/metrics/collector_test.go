package metrics_test

import (
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/metrics"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

func newWorld(t *testing.T) *servertest.World {
	return servertest.New(t, message.NewSchema(), netserver.Config{})
}

// scrape returns each value by its metric's name, which its label follows after a slash.
func scrape(t *testing.T, stats netserver.Stats) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(metrics.CollectorOf(func() netserver.Stats { return stats }, "lobby")))
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name := family.GetName()
			if label := m.GetLabel()[0]; label.GetName() != "server" {
				name += "/" + label.GetValue()
			}
			values[name] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return values
}

func TestEveryFigureHasItsOwnMetric(t *testing.T) {
	const s = time.Second
	stats := netserver.Stats{
		Connections: 1, Handshakes: 2, Objects: 3, Ticks: 4, Admitted: 5, Refused: 6, Disconnects: 7, BytesSent: 8,
		BytesReceived: 9, Inputs: 10, DroppedInputs: 11, RejectedWrites: 12, HandlerErrors: 13, Panics: 14,
		Interrupted: 20, Interruptions: 21, Resumes: 22, TransfersIn: 41, TransfersOut: 42, TransfersFailed: 43,
		MeanQuality:  transport.Quality{RTT: 23 * s, Jitter: 24 * s, Loss: 0.25, BacklogBytes: 26, Backlog: 27 * s, Silence: 28 * s},
		WorstQuality: transport.Quality{RTT: 33 * s, Jitter: 34 * s, Loss: 0.35, BacklogBytes: 36, Backlog: 37 * s, Silence: 38 * s},
		LastTick:     netserver.Phases{Receive: s / 4, Assemble: s / 4},
		AllTicks:     netserver.Phases{Receive: 15 * s, Game: 16 * s, Interest: 17 * s, Encode: 18 * s, Assemble: 19 * s},
	}
	for field, value := range reflect.ValueOf(stats).Fields() {
		assert.False(t, value.IsZero(), "Stats.%s needs a metric", field.Name)
	}
	assert.Equal(t, map[string]float64{
		"kagami_connections":                       1,
		"kagami_handshakes":                        2,
		"kagami_objects":                           3,
		"kagami_ticks_total":                       4,
		"kagami_connections_admitted_total":        5,
		"kagami_connections_refused_total":         6,
		"kagami_disconnects_total":                 7,
		"kagami_sent_bytes_total":                  8,
		"kagami_received_bytes_total":              9,
		"kagami_inputs_total":                      10,
		"kagami_inputs_dropped_total":              11,
		"kagami_writes_rejected_total":             12,
		"kagami_handler_errors_total":              13,
		"kagami_handler_panics_total":              14,
		"kagami_last_tick_duration_seconds":        0.5,
		"kagami_tick_phase_seconds_total/receive":  15,
		"kagami_tick_phase_seconds_total/game":     16,
		"kagami_tick_phase_seconds_total/interest": 17,
		"kagami_tick_phase_seconds_total/encode":   18,
		"kagami_tick_phase_seconds_total/assemble": 19,
		"kagami_connections_interrupted":           20,
		"kagami_interruptions_total":               21,
		"kagami_resumes_total":                     22,
		"kagami_transfers_in_total":                41,
		"kagami_transfers_out_total":               42,
		"kagami_transfers_failed_total":            43,
		"kagami_link_rtt_seconds/mean":             23,
		"kagami_link_jitter_seconds/mean":          24,
		"kagami_link_loss_ratio/mean":              0.25,
		"kagami_link_backlog_bytes/mean":           26,
		"kagami_link_backlog_seconds/mean":         27,
		"kagami_link_silence_seconds/mean":         28,
		"kagami_link_rtt_seconds/worst":            33,
		"kagami_link_jitter_seconds/worst":         34,
		"kagami_link_loss_ratio/worst":             0.35,
		"kagami_link_backlog_bytes/worst":          36,
		"kagami_link_backlog_seconds/worst":        37,
		"kagami_link_silence_seconds/worst":        38,
	}, scrape(t, stats))
}

func TestTheManualListsEveryMetric(t *testing.T) {
	manual, err := os.ReadFile("../../docs/observability.md")
	require.NoError(t, err)
	for key := range scrape(t, netserver.Stats{}) {
		name, _, _ := strings.Cut(key, "/")
		assert.True(t, strings.Contains(string(manual), "`"+name+"`"), name)
	}
}

func TestTheMetricsPassPrometheusLint(t *testing.T) {
	problems, err := testutil.CollectAndLint(metrics.NewCollector(newWorld(t).Server, "lobby"))
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestServersShareARegistryByName(t *testing.T) {
	lobby, match, registry := newWorld(t), newWorld(t), prometheus.NewPedanticRegistry()
	ofMatch := metrics.NewCollector(match.Server, "match")
	registry.MustRegister(metrics.NewCollector(lobby.Server, "lobby"), ofMatch)
	assert.ErrorAs(t, registry.Register(metrics.NewCollector(match.Server, "lobby")), new(prometheus.AlreadyRegisteredError))
	assert.ErrorContains(t, registry.Register(metrics.NewCollector(match.Server, "\xff")), "UTF-8")

	lobby.Join()
	const withoutMatch = `
# HELP kagami_connections Connections that are admitted and open.
# TYPE kagami_connections gauge
kagami_connections{server="lobby"} 1
`
	compare := func(want string) error {
		return testutil.GatherAndCompare(registry, strings.NewReader(want), "kagami_connections")
	}
	match.Close()
	assert.NoError(t, compare(withoutMatch+`kagami_connections{server="match"} 0`+"\n"))
	registry.Unregister(ofMatch)
	assert.NoError(t, compare(withoutMatch))
}

func TestAScrapeDoesNotWaitForTheTick(t *testing.T) {
	world := newWorld(t)
	collector := metrics.NewCollector(world.Server, "lobby")
	var scraping sync.WaitGroup
	world.Update = func(time.Duration) {
		scraping.Go(func() { assert.Equal(t, 1, testutil.CollectAndCount(collector, "kagami_ticks_total")) })
		scraping.Wait()
	}
	world.Step(2)
}
