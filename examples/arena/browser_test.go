//go:build !js && !race

// The race detector cannot see into the browser, and the other tests give it the server.

package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/netserver"
)

// TestInABrowser gives each case a tab and an arena of its own.
func TestInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	for _, c := range []struct {
		name string
		test func(*testing.T, *fixture, tab)
	}{
		{"Playing", testPlaying},
		{"Prediction", testPrediction},
		{"BadLink", testBadLink},
		{"Touch", testTouch},
		{"Names", testNames},
		{"StoppedServer", testStoppedServer},
		{"PausedServer", testPausedServer},
		{"Layout", testLayout},
		{"WinningPoint", testWinningPoint},
		{"WasmClient", testWasmClient},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.start(t, 0)
			c.test(t, f, newTab(chromium, t))
		})
	}
}

func testPlaying(t *testing.T, f *fixture, tab tab) {
	const name, markup = "<i>Guest</i>", `<img src=x onerror="alert(1)"><b>hi</b> &amp; bye`
	tab.play(f, name)

	t.Log("an enemy comes out of the fog, and goes back into it")
	f.addIdleBot(t, "Bot")
	f.place(t, name, identity.Vec3{X: -28})
	const listed = `$("seen").textContent === "Bot"`
	const painted = `(() => {
		const at = arena.toScreen({x: -22, y: 0.5}), {x, y} = box("field");
		const [red, green] = $("field").getContext("2d").getImageData(at.x - x, at.y - y, 1, 1).data;
		return red > 200 && green < 150;
	})()`
	tab.Await(`!(%s) && !%s`, listed, painted)
	f.place(t, "Bot", identity.Vec3{X: -22})
	tab.Await(`%s && %s`, listed, painted)
	f.place(t, "Bot", identity.Vec3{X: -10})
	tab.Await(`!(%s) && !%s`, listed, painted)

	t.Log("a click shoots at the mouse")
	f.place(t, "Bot", identity.Vec3{X: -28, Y: 6})
	at := browser.Value[struct{ X, Y float64 }](tab.Tab, `const {x, y} = arena.toScreen({x: -28, y: 6}); ({X: x, Y: y})`)
	tab.Do(chromedp.MouseClickXY(at.X, at.Y))
	f.awaitPlayer(t, "Bot", func(p *game.Player) bool { return p.Health.Get() == 75 })

	t.Log("chat stays text")
	tab.say(markup)
	tab.Await(`$("chat").textContent === %q && !$("chat").querySelector("img, b, i")`, name+" "+markup)

	t.Log("a refused line goes back into the field, with the reason")
	for _, length := range []int{game.MaxChat + 1, 2000} {
		tab.Run(`$("chat").replaceChildren(); $("line").value = "a".repeat(%d); $("talk").requestSubmit()`, length)
		tab.Await(`$("chat").textContent === "Not sent: your line is longer than 120 characters." && $("line").value.length === %d`, length)
	}

	t.Log("the link opens the inspector, which finds the objects")
	inspector := tab.follow("#inspector")
	inspector.Await(`["player", "crown", "base", "pickup"].every(type => $("legend")?.textContent.includes(type))`)
}

func testPrediction(t *testing.T, f *fixture, tab tab) {
	tab.play(f, "Ada")
	t.Log("the page's step is the server's, round a rock, along a wall and through a burst of rapid fire")
	f.place(t, "Ada", identity.Vec3{X: -15.5, Y: -8.5})
	f.withPlayer(t, "Ada", func(p *game.Player) { p.Rapid.Set(2) })
	tab.Await(`client().localPlayer.rapid === 2n && me().y === -8.5`)
	tab.Run(`window.causes = []; client().onCorrection(arena.Player, (_, {cause}) => causes.push(cause))`)
	tab.press("w", false)
	tab.press("d", false)
	tab.key(input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: "Space", Key: " "})
	f.awaitPlayer(t, "Ada", func(p *game.Player) bool { return p.Position().Y < -16 && p.Shots.Get() > 4 })
	tab.Run(`dispatchEvent(new Event("blur"))`)
	f.place(t, "Ada", identity.Vec3{X: -28, Y: 10})
	tab.Await(`causes.includes("teleported") && me().y > 0`)
	assert.NotContains(t, browser.Value[[]string](tab.Tab, `causes`), "mispredicted")

	t.Log("with prediction, a key moves the player before the server knows")
	start := browser.Value[float64](tab.Tab, `me().y`)
	resume := f.pause(t)
	tab.press("w", false)
	tab.Await(`me().y < %v - 1`, start)
	tab.release("w")
	resume()

	t.Log("without, the same player waits for the server")
	id := browser.Value[int](tab.Tab, `window.before = client(); client().localPlayer.netId`)
	tab.Do(chromedp.Click(chromedp.CSS("#predict")))
	tab.Await(`client() !== before && client().localPlayer.netId === %d && $("door").hidden`, id)
	f.place(t, "Ada", identity.Vec3{X: -28, Y: 15})
	tab.Await(`me().y === 15`)
	resume = f.pause(t)
	tab.press("w", false)
	tab.Await(`!$("trouble").hidden`)
	assert.EqualValues(t, 15, browser.Value[float64](tab.Tab, `me().y`))
	resume()
	tab.Await(`me().y < 14`)
}

func testBadLink(t *testing.T, f *fixture, tab tab) {
	tab.play(f, "Ada")
	const slide = `$(%[1]q).value = %[2]d; $(%[1]q).dispatchEvent(new Event("input", {bubbles: true}))`
	const timeRequest = `window.took = 0; const start = performance.now();
		client().request(arena.Say, {text: "hi"}, arena.Said).then(() => took = performance.now() - start)`
	tab.Run(slide, "lag", 300)
	tab.Run(timeRequest)
	tab.Await(`took >= 300 && $("lag-shown").value === "300 ms"`)

	t.Log("a lost message is late by a round trip and 100 ms, each way")
	tab.Run(slide, "lag", 50)
	tab.Run(slide, "loss", 1)
	tab.Run(`window.random = Math.random; Math.random = () => 0.005`)
	tab.Run(timeRequest)
	tab.Await(`took >= 350`)
	tab.Run(`Math.random = random`)

	t.Log("after a cut, the session resumes with its player and its chat")
	tab.Run(`window.before = client().localPlayer; window.warned = false;
		new MutationObserver(() => warned ||= $("silence").textContent.includes("Reconnecting"))
			.observe($("silence"), {childList: true, characterData: true, subtree: true})`) // typing may outlast the cut
	tab.Do(chromedp.Click(chromedp.CSS("#cut")))
	tab.say("still here")
	tab.Await(`warned`)
	tab.Await(`$("trouble").hidden && client().localPlayer === before && $("chat").textContent.endsWith("Ada still here")`)
	assert.Positive(t, f.srv.Stats().Resumes)
}

func testTouch(t *testing.T, f *fixture, tab tab) {
	tab.Do(chromedp.EmulateViewport(390, 750, chromedp.EmulateMobile, chromedp.EmulateTouch))
	tab.play(f, "Ada")
	tab.Await(`$("walk").checkVisibility() && $("aim").checkVisibility()`)
	f.place(t, "Ada", identity.Vec3{X: -28, Y: 15})
	tab.touch(input.DispatchTouchEventTypeTouchStart, [2]float64{80, 300}, [2]float64{300, 300})
	tab.touch(input.DispatchTouchEventTypeTouchMove, [2]float64{80, 240}, [2]float64{340, 340})
	f.awaitPlayer(t, "Ada", func(p *game.Player) bool {
		return p.Position().Y < 13 && p.Position().X == -28 && p.Shots.Get() > 0 && math.Abs(p.Yaw()-math.Pi/4) < 0.01
	})
	tab.touch(input.DispatchTouchEventTypeTouchEnd)
	tab.Await(`client().localPlayer.reload === 0 && me().y === client().localPlayer.position.y`)
}

func testNames(t *testing.T, f *fixture, tab tab) {
	f.addIdleBot(t, "Ada")
	tab.Do(chromedp.Navigate(f.url()))
	tab.join("\u3164")
	tab.Await(`$("notice").textContent === "Your name has no visible character."`)
	tab.join("ada")
	tab.Await(`$("me").textContent === "ada 2" && $("chat").textContent === "The name ada is taken, so you are ada 2."`)

	t.Log("a reload remembers the name, and leaves no second player behind")
	tab.Do(chromedp.Reload())
	tab.Await(`$("name").value === "ada"`)
	tab.join("")
	tab.Await(`$("me").textContent === "ada 2"`)
}

func testStoppedServer(t *testing.T, f *fixture, tab tab) {
	tab.play(f, "Ada")
	t.Log("a held key types neither into chat nor into the name")
	tab.press("d", false)
	tab.enter()
	tab.press("d", true)
	assert.Empty(t, browser.Value[string](tab.Tab, `$("line").value`))
	require.NoError(t, f.stop())
	tab.Await(`$("notice").textContent.startsWith("The arena has shut down. Start it with")`)
	tab.press("d", true)
	tab.press("w", false)
	tab.Run(`$("name").focus()`)
	tab.press("d", true)
	assert.Equal(t, "Ada", browser.Value[string](tab.Tab, `$("name").value`))

	tab.Do(chromedp.Click(chromedp.CSS("#join")))
	tab.Await(`/does not answer.*go run .\/examples\/arena.*press Play/.test($("notice").textContent) && !$("join").disabled`)
}

func testPausedServer(t *testing.T, f *fixture, tab tab) {
	tab.play(f, "Ada")
	resume := f.pause(t)
	tab.say("anyone?")
	tab.Await(`$("ping").textContent === "no answer" && $("trouble").checkVisibility() && $("chat").textContent === "anyone? (sending…)"`)
	resume()
	tab.Await(`/^\d+ ms$/.test($("ping").textContent) && $("trouble").hidden && $("chat").textContent === "Ada anyone?"`)

	t.Log("a line that is never confirmed comes back")
	f.pause(t)
	tab.say("hello?")
	tab.Do(chromedp.Click(chromedp.CSS("#leave")))
	tab.Await(`!$("door").hidden && $("line").value === "hello?" && $("chat").textContent.endsWith("did not confirm this line.")`)
}

func testLayout(t *testing.T, f *fixture, tab tab) {
	name := strings.Repeat("W", game.MaxName)
	tab.play(f, name)
	announce := func(lines ...game.Line) {
		f.withPlayer(t, name, func(*game.Player) {
			for _, line := range lines {
				assert.NoError(t, f.srv.Broadcast(line))
			}
		})
	}
	f.withPlayer(t, name, func(p *game.Player) { p.Rapid.Set(24) })
	f.place(t, name, identity.Vec3{X: 30, Y: -15})
	for _, size := range [][2]int64{{1400, 800}, {961, 700}, {960, 700}, {761, 700}, {521, 600}, {320, 568}, {1200, 400}, {667, 375}} {
		t.Log("at", size)
		tab.Do(chromedp.EmulateViewport(size[0], size[1]))
		kill, last := game.Line{Team: game.Red, Text: name + " took out " + name}, fmt.Sprint(size)
		announce(kill, kill, kill, game.Line{Name: "Bob", Text: strings.Repeat("long ", 24)}, game.Line{Name: "Bob", Text: last})
		tab.Await(`innerWidth === %d && $("chat").textContent.endsWith(%q)`, size[0], last)
		tab.Await(`const inside = (a, b) => a.top >= b.top - 1 && a.bottom <= b.bottom + 1 && a.left >= b.left - 1 && a.right <= b.right + 1;
			const {x, y} = arena.toScreen(me()), screen = new DOMRect(0, 0, innerWidth, innerHeight);
			const faults = Object.entries({
				"chat follows": inside($("chat").lastChild.getBoundingClientRect(), box("log")),
				"the goal is whole": inside(box("legend"), box("self")),
				"all is on screen": ["score", "inspector", "link", "cut", "self", "line"].every(id => inside(box(id), screen)),
				"the feed is off the field": box("feed").bottom <= box("field").top,
				"the player shows": document.elementFromPoint(x, y) === $("field") && y < box("banners").top,
			}).filter(([, holds]) => !holds);
			if (faults.length) throw new Error("not so: " + faults.map(([what]) => what).join(", "));
			true`)
	}
}

func testWinningPoint(t *testing.T, f *fixture, tab tab) {
	tab.play(f, "Ada")
	f.withPlayer(t, "Ada", func(p *game.Player) {
		for base := range netserver.Objects[*game.Base](f.srv) {
			base.Score.Set(game.CrownsToWin - 1)
		}
		assert.NoError(t, p.Teleport(identity.Vec3{}))
	})
	tab.Await(`client().objects(arena.Crown)[0].carrier !== 0`)
	f.place(t, "Ada", game.Home(game.Blue))
	tab.Await(`["score1", "goal", "score2"].map(id => $(id).textContent).join(" ") === "5 Blue wins! 4"`)
}

func testWasmClient(t *testing.T, f *fixture, tab tab) {
	f.addIdleBot(t, "Bot")
	f.get(t, "client/arena.wasm") // waits for the build, however long it takes
	require.NoError(t, f.client.err)
	tab.Do(chromedp.Navigate(f.url() + "wasm.html"))
	f.awaitPlayer(t, "Wasm bot", func(p *game.Player) bool { return !p.Position().Within(game.Home(p.Team()), game.BaseRadius) })
	f.place(t, "Bot", game.Home(game.Red).Add(identity.Vec3{Y: 8}))
	f.withPlayer(t, "Bot", func(*game.Player) { assert.NoError(t, f.srv.Broadcast(game.Line{Name: "Bot", Text: "hi"})) })
	tab.Await(`$("seen").textContent === "Bot" && $("heard").textContent !== "" && $("status").textContent.startsWith("Wasm bot is at")`)
	require.NoError(t, f.stop())
	tab.Await(`$("status").textContent === "The arena has shut down."`)
}
