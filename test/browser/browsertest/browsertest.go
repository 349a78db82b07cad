// Package browsertest gives tests a page in headless Chromium. Selectors are CSS, and every
// method waits for its element and fails the test if it cannot go on.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// ScreenshotVariable names the environment variable that holds a directory for screenshots.
const ScreenshotVariable = "MILLRACE_TEST_SCREENSHOTS"

const patience = 90 * time.Second

// A Page is the one tab of a browser that ends with the test.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu     sync.Mutex
	errors []string
}

// Open starts a browser and loads url.
func Open(t testing.TB, url string) *Page {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, name := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	p := &Page{t: t, ctx: ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	require.NoError(t, chromedp.Do(ctx), "Chromium did not start: `./task setup` installs it")
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.record(message)
		}
	})
	p.Do(chromedp.Navigate(url))
	return p
}

func (p *Page) record(message chromedp.ConsoleMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message.IsException() || message.Type == chromedp.ConsoleError {
		p.errors = append(p.errors, message.Text+" at "+message.URL)
	}
}

// Errors returns the uncaught exceptions, policy violations and failed requests so far.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

func run[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs what this package does not wrap.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	_, err := run(p, chromedp.Steps(steps...))
	require.NoError(p.t, err)
}

// Eval returns the value of a JavaScript expression, after awaiting it if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	value, err := run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err, expression)
	return value
}

// Await waits until a JavaScript expression is truthy.
func (p *Page) Await(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !Eval[bool](p, "Boolean("+expression+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s\nerrors: %q\npage: %s", expression, p.Errors(), Eval[string](p, "document.body.innerText"))
		}
	}
}

// AwaitText waits until a visible element that matches selector contains text.
func (p *Page) AwaitText(selector, text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))", quote(selector), quote(text)))
}

// Text returns the text of the first element that matches selector.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	p.AwaitText(selector, "")
	return Eval[string](p, fmt.Sprintf("document.querySelector(%s).innerText", quote(selector)))
}

// Press focuses the first element that matches selector and presses Enter. Unlike a click,
// that cannot miss when a live page moves the element.
func (p *Page) Press(selector string) {
	p.t.Helper()
	p.Type(selector, "\r")
}

// Type focuses the first element that matches selector and presses keys.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("(e => (e?.focus(), e && e === document.activeElement))(document.querySelector(%s))", quote(selector)))
	p.Do(chromedp.KeyEvent(keys))
}

// PointAt rests the pointer on the first element that matches selector, and returns where that is.
func (p *Page) PointAt(selector string) (x, y float64) {
	p.t.Helper()
	p.AwaitText(selector, "")
	at := Eval[[]float64](p, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%s))`, quote(selector)))
	p.Do(chromedp.MouseEvent(chromedp.MouseMoved, at[0], at[1]))
	return at[0], at[1]
}

// Emulate sets the size of the window, and the colour scheme "light" or "dark".
func (p *Page) Emulate(width, height int64, scheme string) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(p.ctx, emulation.SetScrollbarsHidden, emulation.SetScrollbarsHiddenParams{Hidden: true}) // they crop screenshots
	require.NoError(p.t, err)
	_, err = chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

// Screenshot saves the whole page as name.png, if ScreenshotVariable is set.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	if dir := os.Getenv(ScreenshotVariable); dir != "" {
		png, err := run(p, chromedp.FullScreenshot(100))
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600))
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
