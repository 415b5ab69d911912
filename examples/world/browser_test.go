//go:build !race

// The race detector cannot see into the browser, and the other tests give it the rest.

package main

import (
	"context"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/internal/testing/fixture"
)

func TestTheMapInABrowser(t *testing.T) {
	t.Parallel()
	tab := browser.NewTab(browser.Start(t), t, "")
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()

	var log fixture.Log
	store, err := openStorage(ctx, "", &log)
	require.NoError(t, err)
	defer store.close() //nolint:errcheck // a temporary folder
	nodes, err := fleet.Start(fleet.Config{NATS: store.url, Map: game.Map{Columns: 2, Rows: 1, Side: 30, Speed: 15, Caravans: 1}, Log: &log}, 0)
	require.NoError(t, err)
	defer nodes.Close()
	crowd, err := bot.Start(bot.Config{Count: 6, Map: nodes.Map(), Addresses: nodes.Addresses})
	require.NoError(t, err)
	defer crowd.Close()
	_, err = audit.Begin(ctx, nodes, crowd)
	require.NoError(t, err, &log)
	page := httptest.NewServer(newPage(nodes, crowd))
	defer page.Close()

	tab.Do(chromedp.Navigate(page.URL))
	// Only the ring of a crossing is white.
	const ringIsDrawn = `new Uint32Array($("map").getContext("2d").getImageData(0, 0, $("map").width, $("map").height).data.buffer).
		some((pixel) => (pixel & 0xffffff) === 0xffffff && pixel >>> 24 > 64)`

	tab.Await(`$("gold").textContent === "800" && $("processes").rows.length === 2 && $("processes").rows[0].cells[3].textContent > 0`)
	tab.Await(`/^(bot \d|a caravan): [01],0 → [01],0$/.test($("crossings").firstChild?.textContent) && $("handovers").textContent > 0`)
	tab.Await(ringIsDrawn)

	at := slices.IndexFunc(nodes.Processes(), func(p *fleet.Process) bool { return slices.Contains(p.Status().Stats.Zones, "1,0") })
	nodes.Processes()[at].Kill()
	tab.Await(`$("notice").textContent === "Waiting for a process to take 1,0."`)
	page.Close()
	tab.Await(`$("notice").textContent.includes("does not answer")`)
}
