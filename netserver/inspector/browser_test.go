//go:build !race

// The race detector cannot see into the browser, and the other tests give it the server.

package inspector_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

// TestInABrowser gives each case a tab and a site of its own.
func TestInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	for _, c := range []struct {
		name string
		test func(*testing.T, *site)
	}{
		{"Lag", testLag},
		{"PausedStoppedAndRestarted", testPausedStoppedAndRestarted},
		{"FiveHundredConnections", testFiveHundredConnections},
		{"MovingObject", testMovingObject},
		{"Explanations", testExplanations},
		{"Drawing", testDrawing},
		{"Rooms", testRooms},
		{"Ghosts", testGhosts},
		{"Layout", testLayout},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, newSite(chromium, t)) })
	}
}

// writeDiary makes each tick send about 1,000 bytes of a private field, and a call.
func writeDiary(r *rig) {
	r.Update = func(time.Duration) {
		r.player.Diary.Set(strings.Repeat(fmt.Sprint(r.TickNumber()%2), 1000))
		assert.NoError(r.t, r.RPC(r.player, howl{}))
	}
}

func testLag(t *testing.T, s *site) {
	g := startGame(t, netserver.Config{}, writeDiary)
	g.lag.Store(int64(250 * time.Millisecond))
	s.open(g, "")
	s.Await(`text("status") === "lagging" && /plays [\d.]+ of its 30 ticks a second. The time is lost between/.test(text("notice"))`)
	shown := browser.Value[struct{ Ticks, Out float64 }](s.Tab, `({Ticks: parseFloat(all("#figures b")[2].textContent), Out: rates(text("figures"))[0]})`)
	assert.LessOrEqual(t, shown.Ticks, 4.0)
	assert.InDelta(t, 1020*shown.Ticks, shown.Out, 150)

	t.Log("the rows add up to the total, and go down to the field")
	s.click(`#traffic button`)
	s.awaitText("traffic", ".Diary")
	rows := browser.Value[struct{ Total, Sum, Diary, Conn float64 }](s.Tab, `({
		Total: rates(text("total"))[0], Conn: rates(text("conns"))[0], Diary: rates(all("#traffic .part")[0].textContent)[0],
		Sum: all("#traffic > div").reduce((sum, row) => sum + rates(row.textContent)[0], 0),
	})`)
	assert.InDelta(t, rows.Total, rows.Sum, 105) // each is rounded to 100
	assert.InDelta(t, rows.Total, rows.Diary, 200)
	assert.Equal(t, rows.Total, rows.Conn)
	s.awaitText("traffic", "howlcall")
}

func testPausedStoppedAndRestarted(t *testing.T, s *site) {
	g := startGame(t, netserver.Config{}, writeDiary)
	s.open(g, "#conn=1&object=1")
	const stale = `text("status") === %q && $("status").className === "no" && text("notice").includes(%q) && document.body.matches(".stale")`
	const fresh = `!document.body.matches(".stale") && text("why").includes("Connection 1 sees unit #1")`
	s.Await(fresh)

	func() {
		s.frozen.Lock()
		defer s.frozen.Unlock()
		g.change(func() { s.Await(stale, "no answer", "paused in a debugger") })
	}()
	s.Await(fresh)
	g.change(func() { s.Await(stale, "not ticking", "has not ticked") })
	s.Await(fresh)
	s.down.Store(true)
	s.Await(stale, "stopped", "The server has stopped")

	s.Run(`window.negative = false;
		new MutationObserver(() => negative ||= /-\d|NaN/.test(text("figures") + text("costs") + text("conns")))
			.observe(document.body, {subtree: true, childList: true})`)
	s.servers.Store("", startGame(t, netserver.Config{}, func(r *rig) { r.Step(2000) }).Server) // it has more ticks, and fewer bytes
	s.down.Store(false)
	s.Await(`text("notice").includes("restarted") && text("conn").startsWith("Pick a") && !picks.has("object") && rates(text("total")).length === 1`)
	assert.False(t, browser.Value[bool](s.Tab, `negative`))
}

func testFiveHundredConnections(t *testing.T, s *site) {
	clients := map[uint64]*servertest.Client{}
	g := startGame(t, netserver.Config{Interest: interest.SpatialHash(20), Budget: 50_000}, func(r *rig) {
		r.OnJoin(func(c *netserver.Conn) error {
			return identity.Of(c.Player()).SetPosition(identity.Vec3{X: float64(c.ID() % 25 * 20), Z: float64(c.ID() / 25 * 20)})
		})
		for range 499 {
			c := r.Join()
			clients[c.Conn.ID()] = c
		}
		clients[432].SetLink(linksim.Config{Latency: 200 * time.Millisecond})
		r.Step(30)
	})
	s.open(g, "")
	s.awaitText("figures", "500 connections")
	s.awaitText("listing", "50 of 500")

	t.Log("a row stays under the pointer while those above it go")
	at := s.centreOf(`#conns [data-argument="6"]`)
	s.Do(chromedp.MouseClickXY(at.X, at.Y-23))
	s.awaitText("conn", "Connection 5")
	s.awaitText("conn", "of a budget of 50.0 kB/s")
	g.change(func() {
		for _, id := range []uint64{2, 3} {
			clients[id].Conn.Kick(0, "")
		}
	})
	s.awaitText("figures", "498 connections")
	s.Do(chromedp.MouseClickXY(at.X, at.Y))
	s.Await(`text("conn").startsWith("Connection 6") && text("conns").includes("2gone3gone") && all("#conns b").at(-1).textContent === "52"`)

	s.click(`#paging :last-child`)
	s.Await(`all("#conns b")[0].textContent === "53"`)
	s.click(`#columns [data-argument="rtt"]`)
	s.Await(`all("#conns b")[0].textContent === "432"`)
	s.click(`#conns button`)
	s.Await(`/^Connection 432.*RTT [34]\d\d ms/.test(text("conn"))`)

	t.Log("a reload keeps the picks")
	s.findObject("#432")
	s.awaitText("why", "owns the object")
	s.Do(chromedp.Reload())
	s.Await(`text("why").includes("Connection 432 sees unit #432") && all("#conns b")[0].textContent === "432"`)
}

func testMovingObject(t *testing.T, s *site) {
	var runner *unit
	g := startGame(t, netserver.Config{}, func(r *rig) { runner = r.spawnAt(20, 0) })
	s.open(g, "#scale=5")
	moveTo := func(x float64) {
		g.change(func() { require.NoError(t, runner.SetPosition(identity.Vec3{X: x})) })
	}

	t.Log("a click on where it was a moment ago, or on its way, picks it")
	s.Run(`window.now = performance.now(); performance.now = () => now`) // however long this machine takes
	moveTo(40)
	s.Await(`brightness(onMap(40, 0)) > 200 && brightness(onMap(20, 0)) === 0`)
	for _, x := range []float64{20, 30} {
		s.clickMap(0, 0)
		s.awaitText("object", "unit #1")
		s.clickMap(x, 0)
		s.awaitText("object", "unit #2")
	}
	s.Run(`delete performance.now`)

	t.Log("a paused map holds still, and can be picked from")
	s.clickMap(0, 0)
	s.awaitText("object", "unit #1")
	s.click("#pause")
	s.awaitText("status", "paused")
	moveTo(-40)
	s.clickMap(40, 0)
	s.Await(`text("object").includes("-40, 0, 0") && text("notice").includes("The details are of tick")`)
	assert.True(t, browser.Value[bool](s.Tab, `brightness(onMap(40, 0)) > 200 && brightness(onMap(-40, 0)) === 0`))
	s.Do(chromedp.KeyEvent("p"))
	s.Await(`brightness(onMap(-40, 0)) > 200`)
}

func testExplanations(t *testing.T, s *site) {
	const markup = `<img src=x onerror="alert(1)">`
	wall := interest.Named(markup, interest.Func(func(_, o *identity.Identity) bool { return o.Position().X >= 0 }))
	g := startGame(t, netserver.Config{Interest: interest.All(interest.Distance(30), wall)}, func(r *rig) {
		hidden, small, behind := r.spawnAt(1, 0), r.spawnAt(10, 0), r.spawnAt(-10, 0)
		hidden.SetVisibility(identity.ForceHidden)
		hidden.Target.Set(identity.RefTo(small))
		small.Diary.Set(markup)
		require.NoError(t, errors.Join(small.SetVisibleRange(5), small.SetParent(behind)))
	})
	s.open(g, "#conn=1&object=2")
	s.awaitText("why", "does not see unit #2Because the object is ForceHidden")
	s.click(`#object .fields .link`)
	s.awaitText("why", "Distance(30)does not see10 away, and the limit is 5, the object's own visible range")
	s.Await(`text("object").includes("<img src=x") && !document.querySelector("#details img")`)
	s.click(`#object [data-argument="4"]`)
	s.awaitText("why", markup+"does not see")
	s.awaitText("object", "childrenunit #3")
}

func testDrawing(t *testing.T, s *site) {
	const side = 10
	config := netserver.Config{Interest: interest.HexGrid(side), Rates: []netserver.Band{{Beyond: 24, Every: 4}}}
	g := startGame(t, config, func(r *rig) {
		r.spawnAt(0, -30)
		for range 100 {
			r.spawnAt(0, 30)
		}
	})
	s.open(g, "#conn=1&scale=8")
	s.awaitText("caption", "hexagons of 10")
	t.Log("a heap of dimmed dots is as dim as one")
	s.Await(`const one = brightness(onMap(0, -30)); one > 0 && one < 100 && brightness(onMap(0, 30)) === one && brightness(onMap(0, 0)) > 200`)

	t.Log("each edge of a hexagon is drawn, and the band's circle, and nothing inside")
	const drawn = `const {X, Y} = onMap(%v, %v); $("map").getContext("2d").getImageData(X - 1, Y - 1, 3, 3).data.some(Boolean)`
	for i := range 6 {
		sin, cos := math.Sincos(float64(i) * math.Pi / 3)
		for distance, want := range map[float64]bool{side * math.Sqrt(3) / 2: true, 7: false, 20: false, 24: true} {
			assert.Equal(t, want, browser.Value[bool](s.Tab, drawn, distance*cos, distance*sin), "%v away, in direction %d", distance, i)
		}
	}

	t.Log("the tick chart has its budget line")
	s.Await(`const {width, height} = $("ticks"), column = $("ticks").getContext("2d").getImageData(width - 1, 0, 1, height).data;
		column.some((red, i) => i %% 4 === 0 && red === 0xff && column[i + 1] === 0x83)`)
}

func testRooms(t *testing.T, s *site) {
	const name = "room/<b>&#1"
	s.servers.Store("lobby", startGame(t, netserver.Config{}, func(*rig) {}).Server)
	s.Do(chromedp.Navigate(s.url + "#conn=1"))
	s.Await(`$("server").checkVisibility() && $("server").value === "lobby" && text("conn").startsWith("Connection 1")`)

	s.servers.Store(name, startGame(t, netserver.Config{}, func(r *rig) { r.Join() }).Server)
	s.chooseServer(name)
	s.Await(`text("figures").includes("2 connections") && text("conn").startsWith("Pick a") && !text("notice").includes("restarted")`)
	s.Do(chromedp.Reload())
	s.Await(`$("server").value === %q && text("figures").includes("2 connections")`, name)

	s.servers.Delete(name)
	s.Await(`text("status") === "gone" && text("notice").includes(%q)`, name)
	s.chooseServer("lobby")
	s.Await(`text("figures").includes("1 connections") && !document.body.matches(".stale")`)
}

func testGhosts(t *testing.T, s *site) {
	zones := []ghost.Zone{{Name: "west", Address: "west", MinX: math.Inf(-1), MinY: -50, MaxY: 50}, {Name: "east", Address: "east", MaxX: 50, MinY: -50, MaxY: 50}}
	for i, zone := range zones {
		first := identity.NetID(i)<<52 + 1
		g := startGame(t, netserver.Config{IDs: netserver.IDRange{First: first, Last: first + 100}}, func(r *rig) {
			require.NoError(t, r.player.SetPosition(identity.Vec3{X: float64(20*i - 10)}))
			probe.Of(r.Server).StartGhosts(ghost.Config{Zones: zones, Self: i, Address: zone.Address, Range: 20, Send: func(to string, payload []byte) {
				if found, ok := s.servers.Load("zone/" + to); ok {
					srv := found.(*netserver.Server)
					_ = srv.Do(func() { _ = probe.Of(srv).Border.Receive(payload) }) // a link mends a loss
				}
			}}).SetRunning(true)
		})
		s.servers.Store("zone/"+zone.Name, g.Server)
	}
	s.Do(chromedp.Navigate(s.url + "#server=zone/west&scale=5"))
	s.Await(`text("figures").startsWith("1 + 1 ghosts") && brightness(onMap(10, 0)) > 200`)
	s.clickMap(10, 0)
	s.awaitText("object", "ghost ofzone east, owned by #4503599627370497")
	s.click(`#object [data-action="zone"]`)
	s.Await(`$("server").value === "zone/east" && /^unit #4503599627370497clear.*ownerconnection 1/.test(text("object"))`)
}

func testLayout(t *testing.T, s *site) {
	box := &chest{}
	g := startGame(t, netserver.Config{}, func(r *rig) { require.NoError(t, r.Spawn(box)) })
	s.open(g, "#conn=1&object=2")
	const places = `JSON.stringify(all("section, main, #observers, #conns button, #object [data-action=expand]").map(node => node.getBoundingClientRect()))`
	for i, size := range [][2]int64{{1440, 860}, {1181, 700}, {1000, 700}, {861, 600}, {700, 900}, {360, 700}} {
		t.Log("at", size)
		s.Do(chromedp.EmulateViewport(size[0], size[1]))
		s.Await(`innerWidth === %d && document.documentElement.scrollWidth <= innerWidth && ["netid", "fit", "scene", "pause", "from"].every(id => {
			$(id).scrollIntoView({block: "center"});
			const {left, right, top, height} = box(id);
			return [left + 6, right - 6].every(x => document.elementFromPoint(x, top + height / 2) === $(id));
		})`, size[0])

		before := browser.Value[string](s.Tab, places)
		g.change(func() {
			box.Note.Set(fmt.Sprint("round ", i, strings.Repeat(" long", 90*(1-i%2))))
			box.Coins.Append(1, 2, 3)
			box.SetVisibility([]identity.Visibility{identity.ForceHidden, identity.ForceShown}[i%2])
		})
		s.awaitText("object", fmt.Sprint("round ", i))
		assert.Equal(t, before, browser.Value[string](s.Tab, places), "something has moved")
	}
}
