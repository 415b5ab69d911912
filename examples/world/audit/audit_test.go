//go:build unix

package audit_test

import (
	"context"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver/cluster/embedded"
)

func TestMain(m *testing.M) {
	fleet.RunIfChild()
	m.Run()
}

func TestAnAuditOfRealProcesses(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var log fixture.Log
	server, err := embedded.Start(embedded.Config{Dir: t.TempDir(), Logger: log.Logger()})
	require.NoError(t, err)
	defer server.Close()
	layout := game.Map{Columns: 2, Rows: 1, Side: 30, Speed: 20, Caravans: 1}
	nodes, err := fleet.Start(fleet.Config{NATS: server.URL(), Map: layout, Lease: 5 * time.Minute, Log: &log}, 1) // a lease that outlasts the pause
	require.NoError(t, err)
	defer nodes.Close()
	crowd, err := bot.Start(bot.Config{Count: 6, Map: nodes.Map(), Addresses: nodes.Addresses})
	require.NoError(t, err)
	defer crowd.Close()
	a, err := audit.Begin(ctx, nodes, crowd)
	require.NoError(t, err, &log)
	require.Eventually(t, func() bool { return crowd.Tally().Crossings > 3 && nodes.Totals().Trades > 3 }, time.Minute, 20*time.Millisecond, &log)

	t.Log("a paused process is left out of a census, and a drained one hands its zone to the spare")
	busy := nodes.Processes()[slices.IndexFunc(nodes.Processes(), func(p *fleet.Process) bool { return len(p.Status().Stats.Zones) > 0 })]
	require.NoError(t, busy.Signal(syscall.SIGSTOP))
	assert.Eventually(t, func() bool {
		brief, stop := context.WithTimeout(ctx, 300*time.Millisecond)
		defer stop()
		zones := nodes.Census(brief, false)
		return len(zones) == 1 && zones[0].Process != busy.ID()
	}, time.Minute, 20*time.Millisecond)
	require.NoError(t, busy.Signal(syscall.SIGCONT))
	require.NoError(t, busy.Stop(ctx, true), &log)
	assert.EqualValues(t, 1, busy.Status().Stats.ZonesMoved, &log)
	require.NoError(t, a.Recover(ctx), &log)
	findings, err := a.Check(ctx)
	require.NoError(t, err, &log)
	assert.Equal(t, audit.Findings{Objects: 24, Gold: 800}, findings)

	t.Log("a world that differs from its baseline fails")
	a.Gold -= 5
	findings, err = a.Check(ctx)
	require.NoError(t, err, &log)
	assert.Equal(t, 5, findings.Duplicated)
}
