// Package browser drives Chromium for the tests of the project's pages.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

const (
	// patience bounds every wait. Only a test that fails uses it up.
	patience = time.Minute
	glance   = 20 * time.Millisecond
)

// Path returns Chromium's command. Without one it skips the test, or fails it if KAGAMI_BROWSER is set.
func Path(t *testing.T) string {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("KAGAMI_BROWSER") == "" {
		t.Skip("this test needs chromium on PATH")
	}
	require.NoError(t, err, "KAGAMI_BROWSER is set")
	return path
}

// Start returns the context of a browser that ends with the test. It needs one as Path does.
func Start(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Path(t)), chromedp.WindowSize(1000, 750), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it cannot start its sandbox as root
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return NewTab(ctx, t, "").Context
}

// A Tab fails its test if a step does.
type Tab struct {
	T       *testing.T
	Context context.Context
	prelude string
}

// NewTab opens a tab that closes with the test. prelude is JavaScript that precedes each piece of
// the test's own, as do $(id) for an element and box(id) for its rectangle.
func NewTab(browser context.Context, t *testing.T, prelude string, options ...chromedp.ContextOption) Tab {
	ctx, closeTab := chromedp.NewContext(browser, options...)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(ctx)) // a deadline on the first call would end the browser
	return Tab{t, ctx, `const $ = id => document.getElementById(id), box = id => $(id).getBoundingClientRect();` + prelude}
}

func perform[T any](b Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func evaluate[T any](b Tab, code string) (T, error) {
	return perform(b, chromedp.Evaluate[T]("{"+b.prelude+"\n"+code+"\n}"))
}

// Do performs some steps in order.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	_, err := perform(b, chromedp.Steps(steps...))
	require.NoError(b.T, err)
}

// Await waits until a JavaScript condition holds. An error, as from a page that is still
// loading, counts as not yet.
func (b Tab) Await(format string, args ...any) {
	b.T.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); ; time.Sleep(glance) {
		holds, err := evaluate[bool](b, condition)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := evaluate[string](b, "document.body.innerText")
			b.T.Fatalf("never true: %s\nlast error: %v\nthe page says:\n%s", condition, err, text)
		}
	}
}

// Value returns the value of some JavaScript.
func Value[T any](b Tab, format string, args ...any) T {
	b.T.Helper()
	result, err := evaluate[T](b, fmt.Sprintf(format, args...))
	require.NoError(b.T, err)
	return result
}

// Run runs some JavaScript.
func (b Tab) Run(format string, args ...any) {
	b.T.Helper()
	Value[bool](b, format+"; true", args...)
}
