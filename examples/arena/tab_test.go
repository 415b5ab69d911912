//go:build !js && !race

package main

import (
	"context"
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
	"github.com/kagami/kagami/internal/testing/browser"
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

// shorthands are for the tests' JavaScript.
const shorthands = `
	const client = () => arena.client();
	const me = () => client().interpolated(client().localPlayer).position;`

type tab struct{ browser.Tab }

func newTab(parent context.Context, t *testing.T, options ...chromedp.ContextOption) tab {
	return tab{browser.NewTab(parent, t, shorthands, options...)}
}

func (b tab) join(name string) {
	b.T.Helper()
	b.Await(`!$("join").disabled && document.activeElement === $("name")`)
	b.Do(chromedp.KeyEvent(name + kb.Enter))
}

// play opens the page, and joins.
func (b tab) play(f *fixture, name string) {
	b.T.Helper()
	b.Do(chromedp.Navigate(f.url()))
	b.join(name)
	b.Await(`$("door").hidden && $("me").textContent === %q`, name)
}

// press holds a letter key down, or repeats it as a held key does.
func (b tab) press(letter string, repeat bool) {
	b.T.Helper()
	b.key(input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Code: "Key" + strings.ToUpper(letter), Key: letter, Text: letter, AutoRepeat: &repeat,
	})
}

func (b tab) release(letter string) {
	b.T.Helper()
	b.key(input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: "Key" + strings.ToUpper(letter), Key: letter})
}

// enter presses Enter without typing it, as a browser does when the page prevents that.
func (b tab) enter() {
	b.T.Helper()
	b.key(input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: "Enter", Key: "Enter"})
}

func (b tab) key(event input.DispatchKeyEventParams) {
	b.T.Helper()
	_, err := chromedp.Call(b.Context, input.DispatchKeyEvent, event)
	require.NoError(b.T, err)
}

func (b tab) say(text string) {
	b.T.Helper()
	b.enter()
	b.Do(chromedp.KeyEvent(text + kb.Enter))
}

// touch sends a touch event, with a finger at each pair of coordinates.
func (b tab) touch(event input.DispatchTouchEventType, fingers ...[2]float64) {
	b.T.Helper()
	points := []*input.TouchPoint{}
	for i, at := range fingers {
		points = append(points, &input.TouchPoint{X: at[0], Y: at[1], ID: new(float64(i))})
	}
	_, err := chromedp.Call(b.Context, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: event, TouchPoints: points})
	require.NoError(b.T, err)
}

// follow clicks a link that opens in a new tab.
func (b tab) follow(link chromedp.CSS) tab {
	b.T.Helper()
	opened := chromedp.WaitNewTarget(b.Context, func(info *target.Info) bool { return info.URL != "" })
	b.Do(chromedp.Click(link))
	select {
	case id := <-opened:
		return newTab(b.Context, b.T, chromedp.WithTargetID(id))
	case <-time.After(patience):
		b.T.Fatal("no tab opened")
		return tab{}
	}
}
