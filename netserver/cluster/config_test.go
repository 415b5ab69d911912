package cluster_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
)

func TestNewNamesABadSetting(t *testing.T) {
	square := func(name string, x float64) cluster.Area {
		return cluster.Area{Name: name, Min: [2]float64{x, 0}, Max: [2]float64{x + 10, 10}}
	}
	for want, spoil := range map[string]func(*cluster.Config){
		"Config.NATS":       func(c *cluster.Config) { c.NATS = nil },
		"Config.Address":    func(c *cluster.Config) { c.Address = "" },
		"Config.Name":       func(c *cluster.Config) { c.Name = "my.world" },
		"Config.Lease":      func(c *cluster.Config) { c.Lease = time.Millisecond },
		"Config.Margin":     func(c *cluster.Config) { c.Margin = math.NaN() },
		"Config.GhostRange": func(c *cluster.Config) { c.GhostRange = -1 },
		"Config.TickRate":   func(c *cluster.Config) { c.Server.TickRate = -1 },
		"Config.Server.IDs": func(c *cluster.Config) { c.Server.IDs = netserver.IDRange{First: 1, Last: 9} },
		"or neither": func(c *cluster.Config) {
			c.Server.ExportSession = func(*netserver.Conn) ([]byte, error) { return nil, nil }
		},
		"Config.Zones":              func(c *cluster.Config) { c.Zones = cluster.Grid("", 10, 0, 0) },
		"past 4096":                 func(c *cluster.Config) { c.Zones = cluster.Grid("", 10, 65, 64) },
		"must be below its Max":     func(c *cluster.Config) { c.Zones = cluster.Grid("", 0, 3, 1) },
		"a name of 1 to 128":        func(c *cluster.Config) { c.Zones[0].Name = strings.Repeat("n", 129) },
		"another zone has that":     func(c *cluster.Config) { c.Zones = []cluster.Area{square("a", 0), square("a", 10)} },
		`"b": it overlaps "a"`:      func(c *cluster.Config) { c.Zones = []cluster.Area{square("a", 0), square("b", 9)} },
		`"whole": it overlaps "in"`: func(c *cluster.Config) { c.Zones = []cluster.Area{square("in", 0), {Name: "whole"}} },
	} {
		config := cluster.Config{NATS: new(nats.Conn), Address: "here", Zones: cluster.Grid("", 10, 2, 2)}
		spoil(&config)
		_, err := cluster.New(newSchema(), config)
		assert.ErrorContains(t, err, want)
	}
}

func TestGridCoversTheWholePlane(t *testing.T) {
	far := math.Inf(1)
	require.Equal(t, []cluster.Area{
		{Name: "sea/0,0", Scene: "sea", Min: [2]float64{-far, -far}, Max: [2]float64{5, far}},
		{Name: "sea/1,0", Scene: "sea", Min: [2]float64{5, -far}, Max: [2]float64{10, far}},
		{Name: "sea/2,0", Scene: "sea", Min: [2]float64{10, -far}, Max: [2]float64{far, far}},
	}, cluster.Grid("sea", 5, 3, 1))
}
