package clustermetrics_test

import (
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/cluster/clustermetrics"
	"github.com/kagami/kagami/netserver/metrics"
)

// scrape returns the values by name, and then by the first label's value.
func scrape(t *testing.T, collectors ...prometheus.Collector) map[string]map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = map[string]float64{}
		for _, m := range family.GetMetric() {
			label := ""
			if labels := m.GetLabel(); len(labels) > 0 {
				label = labels[0].GetValue()
			}
			values[family.GetName()][label] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return values
}

func of(stats cluster.Stats) prometheus.Collector {
	return clustermetrics.Of(func() cluster.Stats { return stats })
}

func TestEachFigureHasOneMetricAndItsRowInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/observability.md")
	require.NoError(t, err)
	for field := range reflect.TypeFor[cluster.Stats]().Fields() {
		var stats cluster.Stats
		switch value := reflect.ValueOf(&stats).Elem().FieldByIndex(field.Index); value.Interface().(type) {
		case map[string]netserver.Stats:
			continue
		case bool:
			value.SetBool(true)
		case []string:
			value.Set(reflect.ValueOf([]string{"a zone"}))
		case time.Duration:
			value.SetInt(int64(time.Second))
		default:
			value.Set(reflect.ValueOf(1).Convert(field.Type))
		}
		var moved []string
		for name, byLabel := range scrape(t, of(stats)) {
			for _, value := range byLabel {
				if value != 0 {
					assert.Equal(t, 1.0, value, name)
					moved = append(moved, name)
				}
			}
		}
		if assert.Len(t, moved, 1, field.Name) {
			assert.Regexp(t, "(?m)^\\| `"+moved[0]+"` \\|[^|]*`"+field.Name+"`", string(manual))
		}
	}
}

func TestZonesShareARegistryWithOtherServers(t *testing.T) {
	lobby, err := netserver.New(message.NewSchema(), netserver.Config{})
	require.NoError(t, err)
	defer lobby.Close()
	node := of(cluster.Stats{Servers: map[string]netserver.Stats{"lobby": {Objects: 3}, "\"1,0\"\n\xff": {Objects: 4}}})
	assert.Equal(t, map[string]float64{"lobby": 0, "zone/lobby": 3, "zone/\"1,0\"\n\uFFFD": 4},
		scrape(t, node, metrics.NewCollector(lobby, "lobby"))["kagami_objects"])

	problems, err := testutil.CollectAndLint(node)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestANodeThatHasNotJoinedIsScraped(t *testing.T) {
	node, err := cluster.New(message.NewSchema(), cluster.Config{NATS: new(nats.Conn), Address: "here", Zones: cluster.Grid("", 1, 1, 1)})
	require.NoError(t, err)
	registry := prometheus.NewRegistry()
	registry.MustRegister(clustermetrics.NewCollector(node))
	assert.Equal(t, 1, testutil.CollectAndCount(registry, "kagami_cluster_leased"))
}
