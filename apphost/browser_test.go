package apphost_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/operatorhost/operatorhost/test/testenv"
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
	testenv.Must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1360, 780), chromedp.Navigate(url)))
}

func (b browser) press(keys string) {
	b.t.Helper()
	testenv.Must(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// until waits for a JavaScript expression to be true.
func (b browser) until(expression string) {
	b.t.Helper()
	testenv.Eventually(b.t, expression, func() error {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("("+expression+") ? '' : 'the page shows: ' + document.body.innerText"))
		if err == nil && shown != "" {
			return fmt.Errorf("%s", shown)
		}
		return err
	})
}

// click uses the keyboard, so everything that the test does can be done without a mouse.
func (b browser) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("(e => e && (e.focus(), document.activeElement === e))(document.querySelector(%q))", selector))
	b.press("\r")
}

// shows waits for texts. With APPHOST_TEST_SCREENSHOTS set to a folder, it saves the page there in both themes.
func (b browser) shows(name string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.querySelector('main').textContent.includes(%q)", text))
	}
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
