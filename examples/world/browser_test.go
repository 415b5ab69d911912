//go:build !race

// The race detector cannot see into the browser, and the other tests give it the rest.

package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/internal/testing/fixture"
)

func TestTheMapInABrowser(t *testing.T) {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("KAGAMI_BROWSER") == "" {
		t.Skip("this test needs chromium on PATH")
	}
	require.NoError(t, err, "KAGAMI_BROWSER is set")
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()

	var log fixture.Log
	store, err := openStorage(ctx, "", log.Logger())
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

	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1000, 600), chromedp.StartTimeout(2*time.Minute), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))...) // it cannot start its sandbox as root
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(page.URL)))
	await := func(condition string) {
		t.Helper()
		script := fmt.Sprintf(`(($) => Boolean(%s))((id) => document.getElementById(id))`, condition)
		for ; ; time.Sleep(50 * time.Millisecond) {
			if holds, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](script)); holds {
				return
			}
			require.NoError(t, ctx.Err(), "waiting for %s\n%s", condition, &log)
		}
	}
	// Only the ring of a crossing is white.
	const ringIsDrawn = `new Uint32Array($("map").getContext("2d").getImageData(0, 0, $("map").width, $("map").height).data.buffer).
		some((pixel) => (pixel & 0xffffff) === 0xffffff && pixel >>> 24 > 64)`

	await(`$("gold").textContent === "800" && $("processes").rows.length === 2 && $("processes").rows[0].cells[3].textContent > 0`)
	await(`/^(bot \d|a caravan): [01],0 → [01],0$/.test($("crossings").firstChild?.textContent) && $("handovers").textContent > 0`)
	await(ringIsDrawn)

	at := slices.IndexFunc(nodes.Processes(), func(p *fleet.Process) bool { return slices.Contains(p.Status().Stats.Zones, "1,0") })
	nodes.Processes()[at].Kill()
	await(`$("notice").textContent === "Waiting for a process to take 1,0."`)
	page.Close()
	await(`$("notice").textContent.includes("does not answer")`)
}
