//go:build !race

package inspector_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
)

// A liveGame is a rig that ticks by the real clock, on a goroutine of its own.
type liveGame struct {
	*rig
	// stopped keeps it from ticking while it is locked.
	stopped sync.Mutex
	// lag is added to each tick.
	lag atomic.Int64
}

// startGame sets a game up, with one client, and plays it until the test ends.
func startGame(t *testing.T, config netserver.Config, setUp func(r *rig)) *liveGame {
	g := &liveGame{rig: &rig{World: fixture.NewWorld(t, newSchema(t), config), t: t}}
	fixture.AddPlayers[unit](g.Server)
	g.client = g.Join()
	g.player = g.client.Conn.Player().(*unit)
	setUp(g.rig)
	var playing sync.WaitGroup
	playing.Go(func() {
		ticker := time.NewTicker(time.Second / 30)
		defer ticker.Stop()
		for ; t.Context().Err() == nil; <-ticker.C {
			g.change(func() { g.Step(1) })
			time.Sleep(time.Duration(g.lag.Load()))
		}
	})
	t.Cleanup(playing.Wait)
	return g
}

// change runs f between two ticks.
func (g *liveGame) change(f func()) {
	g.stopped.Lock()
	defer g.stopped.Unlock()
	f()
}

// A site is an inspector in a tab, and the process that serves it.
type site struct {
	browser.Tab
	url     string
	servers sync.Map // of *netserver.Server, by name
	// frozen holds every request while it is locked, as a debugger does. down drops them.
	frozen sync.RWMutex
	down   atomic.Bool
}

const prelude = `
	const text = id => $(id).textContent;
	const all = selector => [...document.querySelectorAll(selector)];
	const rates = words => [...words.matchAll(/([\d.]+) (k|M|)B\/s/g)].map(([, n, unit]) => n * {"": 1, k: 1e3, M: 1e6}[unit]);
	const picks = new URLSearchParams(location.hash.slice(1));
	const onMap = (x, y) => ({
		X: box("map").width / 2 + (x - picks.get("x")) * picks.get("scale"),
		Y: box("map").height / 2 - (y - picks.get("y")) * picks.get("scale"),
	});
	const brightness = ({X, Y}) => Math.max(...$("map").getContext("2d").getImageData(X, Y, 1, 1).data.slice(0, 3));`

func newSite(chromium context.Context, t *testing.T) *site {
	s := &site{}
	handler := inspector.NewMulti(func(yield func(string, *netserver.Server) bool) {
		s.servers.Range(func(name, srv any) bool { return yield(name.(string), srv.(*netserver.Server)) })
	})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.frozen.RLock()
		down := s.down.Load()
		s.frozen.RUnlock()
		if down {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	s.Tab, s.url = browser.NewTab(chromium, t, prelude), web.URL+"/debug/kagami/"
	s.Do(chromedp.EmulateViewport(1440, 860))
	return s
}

// open shows a game as the only server, with the picks of an address.
func (s *site) open(g *liveGame, picks string) {
	s.T.Helper()
	s.servers.Store("", g.Server)
	s.Do(chromedp.Navigate(s.url + picks))
	s.Await(`picks.has("scale") && rates(text("total")).length === 1`)
}

func (s *site) awaitText(id, part string) {
	s.T.Helper()
	s.Await(`text(%q).includes(%q)`, id, part)
}

type point struct{ X, Y float64 }

// centreOf returns where the first element that a selector finds is, once there is one.
func (s *site) centreOf(selector string) point {
	s.T.Helper()
	s.Await(`all(%q).length > 0`, selector)
	return browser.Value[point](s.Tab, `const r = all(%q)[0].getBoundingClientRect(); ({X: r.x + r.width / 2, Y: r.y + r.height / 2})`, selector)
}

func (s *site) click(selector string) {
	s.T.Helper()
	at := s.centreOf(selector)
	s.Do(chromedp.MouseClickXY(at.X, at.Y))
}

// clickMap clicks a place on the ground plane.
func (s *site) clickMap(x, y float64) {
	s.T.Helper()
	at := browser.Value[point](s.Tab, `const at = onMap(%v, %v); ({X: at.X + box("map").x, Y: at.Y + box("map").y})`, x, y)
	s.Do(chromedp.MouseClickXY(at.X, at.Y))
}

func (s *site) findObject(typed string) {
	s.T.Helper()
	s.Run(`$("netid").value = ""; $("netid").focus()`)
	s.Do(chromedp.KeyEvent(typed + kb.Enter))
}

func (s *site) chooseServer(name string) {
	s.T.Helper()
	s.Await(`all("#server option").some(option => option.value === %q)`, name)
	s.Run(`$("server").value = %q; $("server").dispatchEvent(new Event("change"))`, name)
}
