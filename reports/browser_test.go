package reports_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

const laptopWidth, laptopHeight, phoneWidth = 1280, 720, 420

// The tests share one browser, since it takes seconds to start.
var (
	stopChromium = func() {}
	chromium     = sync.OnceValues(func() (context.Context, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU,
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
			// In the page's own process, a frame's errors and requests are reported with the page's.
			chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("disable-features", "IsolateSandboxedIframes"))
		allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
		browser, stop := chromedp.NewContext(allocator)
		stopChromium = func() { stop(); free() }
		return browser, chromedp.Do(browser)
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	stopChromium()
	os.Exit(status)
}

// tab is a page in Chromium. Its test fails if the page writes to the console or
// asks for anything but a report's own file.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func open(t testing.TB, dir string) *tab {
	t.Helper()
	testenv.Need(t, testenv.Chromium)
	ctx, closeTab := chromedp.NewContext(must(chromium()))
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	p := &tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		for _, complaint := range p.heard() {
			t.Error(complaint)
		}
		closeTab()
		cancel()
	})
	if err := chromedp.Listen(ctx, p.hear); err != nil {
		t.Fatal(err)
	}
	page := url.URL{Scheme: "file", Path: filepath.Join(dir, "report.html")}
	p.do(chromedp.EmulateViewport(laptopWidth, laptopHeight), chromedp.Navigate(page.String()))
	return p
}

func (p *tab) hear(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if asked := must(url.Parse(e.Request.URL)); asked.Scheme != "data" && (asked.Scheme != "file" || !strings.HasSuffix(asked.Path, "/report.html")) {
			p.complaints = append(p.complaints, "request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		p.complaints = append(p.complaints, "exception: "+e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		p.complaints = append(p.complaints, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		p.complaints = append(p.complaints, "log: "+e.Entry.Text)
	}
}

// heard gives the complaints since it was last called.
func (p *tab) heard() (complaints []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	complaints, p.complaints = p.complaints, nil
	return complaints
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *tab) unfold() {
	p.t.Helper()
	eval[bool](p, `[...document.querySelectorAll('details')].every((fold) => fold.open = true)`)
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	script := fmt.Sprintf(format, args...)
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", script, err)
	}
	return value
}

func (p *tab) await(format string, args ...any) {
	p.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for !eval[bool](p, "new Promise((done) => setTimeout(() => done(Boolean(%s)), 10))", condition) {
		continue // until the tab's time is up
	}
}

// text gives the text of each element that matches, a line each.
func (p *tab) text(selector string) string {
	p.t.Helper()
	return eval[string](p, `[...document.querySelectorAll(%q)].map((e) => e.innerText ?? e.textContent).join('\n')`, selector)
}

func (p *tab) count(selector string) int {
	p.t.Helper()
	return eval[int](p, `document.querySelectorAll(%q).length`, selector)
}

// view gives the seconds that the timeline shows.
func (p *tab) view() (from, to float64) {
	p.t.Helper()
	view := eval[[2]float64](p, `['from', 'to'].map((end) => Number(document.getElementById('timeline').dataset[end]))`)
	return view[0], view[1]
}

func TestTheTabHearsErrorsAndRequests(t *testing.T) {
	dir := t.TempDir()
	put(t, []byte(`<img src="missing.png"><script>console.error(1)</script>
		<iframe sandbox="allow-scripts" srcdoc="<script>throw Error('in the frame')</script>"></iframe>`), dir, "report.html")
	heard := strings.Join(open(t, dir).heard(), "\n")
	for _, complaint := range []string{"request for file:", "console.error", "in the frame", "ERR_FILE_NOT_FOUND"} {
		inOrder(t, heard, complaint)
	}
}
