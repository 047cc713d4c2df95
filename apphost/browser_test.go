//go:build unix

package apphost_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// browser is a headless Chromium that can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	testenv.SkipIfShort(t, "a browser")
	var path string
	// On Ubuntu, AppArmor allows the sandbox of an installed Chrome, and not that of an unpacked Chromium.
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" && os.Getenv("APPHOST_TEST_CONTAINERS") == "require" {
		t.Fatal("browser tests are required, but chromium is not on the PATH")
	} else if path == "" {
		t.Skip("this test needs a browser, but chromium is not on the PATH")
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) open(url string) {
	b.t.Helper()
	b.resize(1360)
	testenv.Must(b.t, chromedp.Do(b.ctx, chromedp.Navigate(url)))
	b.until(`document.querySelector('main h1')`)
}

func (b browser) resize(width int64) {
	b.t.Helper()
	testenv.Must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 780)))
}

// visit goes to a page by the end of its address, and returns once the last page has gone.
func (b browser) visit(page string) {
	b.t.Helper()
	testenv.Must(b.t, b.check(fmt.Sprintf(`(history.pushState(null, '', '#' + %q), dispatchEvent(new Event('hashchange')))`, page)))
}

func (b browser) press(keys string) {
	b.t.Helper()
	testenv.Must(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// check fails unless a JavaScript expression is true.
func (b browser) check(expression string) error {
	shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("("+expression+") ? '' : 'the page shows: ' + document.body.innerText"))
	if err == nil && shown != "" {
		return errors.New(shown)
	}
	return err
}

func (b browser) until(expression string) {
	b.t.Helper()
	testenv.Eventually(b.t, expression, func() error { return b.check(expression) })
}

// activate waits for an element that is on, and that the keyboard can reach. It finds and clicks it in one step, since pages redraw themselves.
func (b browser) activate(element string) {
	b.t.Helper()
	b.until(`(e => e && e.ariaDisabled !== 'true' && (e.focus(), document.activeElement === e) && (e.click(), true))(` + element + `)`)
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.activate(fmt.Sprintf("document.querySelector(%q)", selector))
}

func (b browser) button(text string) {
	b.t.Helper()
	b.activate(fmt.Sprintf("[...document.querySelectorAll('button, .button')].find(e => e.textContent === %q)", text))
}

// fill sets the value of an input or a select.
func (b browser) fill(selector, value string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => e && (e.value = %q, e.dispatchEvent(new Event('input'))))(document.querySelector(%q))`, value, selector))
}

// says waits for each text in turn.
func (b browser) says(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.body.textContent.includes(%q)", text))
	}
}

// shows is says. With APPHOST_TEST_SCREENSHOTS set to a folder, it saves the page there in both themes.
func (b browser) shows(name string, texts ...string) {
	b.t.Helper()
	b.says(texts...)
	dir := os.Getenv("APPHOST_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	for range 2 {
		theme, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.getElementById('theme').click(), document.documentElement.dataset.theme"))
		testenv.Must(b.t, err)
		image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		testenv.Must(b.t, err)
		testenv.Must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+theme+".png"), image, 0o644))
	}
}
