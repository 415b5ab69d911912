//go:build !js && !race

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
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

func (f *fixture) awaitPlayer(t *testing.T, name string, holds func(*game.Player) bool) {
	t.Helper()
	require.Eventually(t, func() (ok bool) {
		f.withPlayer(t, name, func(p *game.Player) { ok = holds(p) })
		return ok
	}, patience, glance)
}

// pause stops the server's game, but not its sockets, until the result is called.
func (f *fixture) pause(t *testing.T) (resume func()) {
	paused, resumed := make(chan struct{}), make(chan struct{})
	require.NoError(t, f.srv.Do(func() {
		close(paused)
		<-resumed
	}))
	<-paused
	resume = sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(resume)
	return resume
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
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
	return newTab(ctx, t).ctx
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
		holds, err := perform(b, chromedp.Evaluate[bool](scope(condition)))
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

// play opens the page, and joins.
func (b tab) play(f *fixture, name string) {
	b.t.Helper()
	b.do(chromedp.Navigate(f.url()))
	b.join(name)
	b.await(`$("door").hidden && $("me").textContent === %q`, name)
}

// scope gives a test's JavaScript its shorthands.
func scope(code string) string {
	return `{
		const $ = id => document.getElementById(id);
		const client = () => arena.client();
		const me = () => client().interpolated(client().localPlayer).position;
		const box = id => $(id).getBoundingClientRect();
		` + code + `
	}`
}

func value[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	result, err := perform(b, chromedp.Evaluate[T](scope(fmt.Sprintf(format, args...))))
	require.NoError(b.t, err)
	return result
}

func (b tab) run(format string, args ...any) {
	b.t.Helper()
	value[bool](b, format+"; true", args...)
}

// press holds a letter key down, or repeats it as a held key does.
func (b tab) press(letter string, repeat bool) {
	b.t.Helper()
	b.key(input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Code: "Key" + strings.ToUpper(letter), Key: letter, Text: letter, AutoRepeat: &repeat,
	})
}

func (b tab) release(letter string) {
	b.t.Helper()
	b.key(input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: "Key" + strings.ToUpper(letter), Key: letter})
}

// enter presses Enter without typing it, as a browser does when the page prevents that.
func (b tab) enter() {
	b.t.Helper()
	b.key(input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: "Enter", Key: "Enter"})
}

func (b tab) key(event input.DispatchKeyEventParams) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
	require.NoError(b.t, err)
}

func (b tab) say(text string) {
	b.t.Helper()
	b.enter()
	b.do(chromedp.KeyEvent(text + kb.Enter))
}

// touch sends a touch event, with a finger at each pair of coordinates.
func (b tab) touch(event input.DispatchTouchEventType, fingers ...[2]float64) {
	b.t.Helper()
	points := []*input.TouchPoint{}
	for i, at := range fingers {
		points = append(points, &input.TouchPoint{X: at[0], Y: at[1], ID: new(float64(i))})
	}
	_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: event, TouchPoints: points})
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
