//go:build !js && !race

// The race detector cannot see into the browser, and the other tests give it the server.

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestPlayingInABrowser(t *testing.T) {
	const name, markup = "<i>Guest</i>", `<img src=x onerror="alert(1)"><b>hi</b> &amp; bye`
	tab := openTab(t)
	f := newFixture(t)
	f.start(t, 0)
	f.get(t, "client/arena.wasm")

	t.Log("a bad name is refused, and a good one joins")
	tab.do(chromedp.Navigate(f.url()))
	tab.join("   ")
	tab.await(`$("notice").textContent === "Your name is empty."`)
	tab.join(name)
	tab.await(`$("door").hidden && $("me").textContent === %q`, name)

	t.Log("a key moves the player, on the server and on the screen")
	f.place(t, name, identity.Vec3{X: -28, Y: 15})
	tab.await(`me.Y > 14`)
	tab.key(input.DispatchKeyEventTypeKeyDown, "KeyW")
	tab.await(`me.Y < 10`)
	tab.key(input.DispatchKeyEventTypeKeyUp, "KeyW")
	require.Eventually(t, func() (stopped bool) {
		f.withPlayer(t, name, func(p *game.Player) { stopped = p.Input.Y == 0 && p.Position().Y < 10 })
		return stopped
	}, patience, glance)

	t.Log("an enemy comes out of the fog, and goes back into it")
	f.addIdleBot(t, "Bot")
	f.place(t, name, identity.Vec3{X: -28})
	const listed = `$("seen").textContent === "Bot"`
	const painted = `(() => {
		const at = toScreen({X: -22, Y: 0.5}), box = canvas.getBoundingClientRect();
		const [red, green] = screen2d.getImageData(at.x - box.x, at.y - box.y, 1, 1).data;
		return red > 200 && green < 150;
	})()`
	tab.await(`!(%s) && !%s`, listed, painted)
	f.place(t, "Bot", identity.Vec3{X: -22})
	tab.await(`%s && %s`, listed, painted)
	f.place(t, "Bot", identity.Vec3{X: -10})
	tab.await(`!(%s) && !%s`, listed, painted)

	t.Log("chat stays text")
	tab.key(input.DispatchKeyEventTypeKeyDown, "Enter") // KeyEvent would type it too, which a browser does not here
	tab.do(chromedp.KeyEvent(markup + kb.Enter))
	tab.await(`$("chat").textContent === %q && !$("chat").querySelector("img, b, i")`, name+" "+markup)

	t.Log("the link opens the inspector, which finds the objects")
	inspector := tab.follow("#inspector")
	inspector.await(`["player", "crown", "base", "pickup"].every(type => document.getElementById("legend")?.textContent.includes(type))`)

	t.Log("the player hears of the shutdown")
	require.NoError(t, f.stop())
	tab.await(`$("notice").textContent === "The arena has shut down."`)
}

// addIdleBot joins a KCP client that stays wherever the test puts it.
func (f *fixture) addIdleBot(t *testing.T, name string) {
	cl, err := netclient.New(game.Schema, netclient.Config{Credentials: []byte(name)})
	require.NoError(t, err)
	require.NoError(t, cl.Connect(f.kcp))
	t.Cleanup(cl.Close)
	require.Eventually(t, func() bool { return cl.Tick() == nil && cl.LocalPlayer() != nil }, patience, glance)
}

// withPlayer runs do on the server's goroutine, and waits for it.
func (f *fixture) withPlayer(t *testing.T, name string, do func(*game.Player)) {
	done := make(chan struct{})
	require.NoError(t, f.srv.Do(func() {
		defer close(done)
		for p := range netserver.Objects[*game.Player](f.srv) {
			if p.Name.Get() == name {
				do(p)
			}
		}
	}))
	<-done
}

func (f *fixture) place(t *testing.T, name string, at identity.Vec3) {
	f.withPlayer(t, name, func(p *game.Player) { assert.NoError(t, p.Teleport(at)) })
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("KAGAMI_BROWSER") == "" {
		t.Skip("this test needs chromium on PATH")
	}
	require.NoError(t, err, "KAGAMI_BROWSER is set")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1000, 750), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it cannot start its sandbox as root
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return newTab(ctx, t)
}

func newTab(parent context.Context, t *testing.T, options ...chromedp.ContextOption) tab {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(ctx)) // a deadline on the first call would end the browser
	return tab{t, ctx}
}

func perform[T any](b tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := perform(b, chromedp.Steps(steps...))
	require.NoError(b.t, err)
}

// await waits until a JavaScript condition holds. An error, as from a page that is still
// loading, counts as not yet.
func (b tab) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); ; time.Sleep(glance) {
		holds, err := perform(b, chromedp.Evaluate[bool](condition))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := perform(b, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true: %s\nlast error: %v\nthe page says:\n%s", condition, err, text)
		}
	}
}

func (b tab) join(name string) {
	b.t.Helper()
	b.await(`!$("join").disabled && document.activeElement === $("name")`)
	b.do(chromedp.KeyEvent(name + kb.Enter))
}

func (b tab) key(event input.DispatchKeyEventType, code string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: event, Code: code, Key: code})
	require.NoError(b.t, err)
}

// follow clicks a link that opens in a new tab.
func (b tab) follow(link chromedp.CSS) tab {
	b.t.Helper()
	opened := chromedp.WaitNewTarget(b.ctx, func(info *target.Info) bool { return info.URL != "" })
	b.do(chromedp.Click(link))
	select {
	case id := <-opened:
		return newTab(b.ctx, b.t, chromedp.WithTargetID(id))
	case <-time.After(patience):
		b.t.Fatal("no tab opened")
		return tab{}
	}
}
