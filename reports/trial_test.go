package reports_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/zkchaos/zkchaos/history"
)

func TestAFailingPageTellsItsStoryInOrder(t *testing.T) {
	dir := t.TempDir()
	trial := saveTrial(t, dir, recorded(lockViolated), history.Violation)
	p := open(t, dir)

	inOrder(t, p.text("main"), "VIOLATION", "mutual-exclusion was violated", "The client alice (reference) is to blame",
		"Fault: alice cut off", "believes that it holds /locks/a, and does not", "zkchaos run "+filepath.Join(dir, "scenario.yaml"),
		"Timeline", "The events that prove it", `"kind":"reply"`, "porcupine's view", "Checks", "Scenario and settings", "isolate: alice")
	for _, check := range trial.Checks {
		inOrder(t, p.text("#story"), check.Summary)
	}
	inOrder(t, p.text("#timeline .accused"), "alice")
	if p.count("#timeline .bar.violation") == 0 || p.count("#timeline .bar.fault") != 1 || p.count("#timeline .bar.claim") < 2 {
		t.Errorf("the timeline does not open at the two claims: %s", p.text("#timeline text"))
	}
	if !eval[bool](p, `document.documentElement.scrollWidth <= innerWidth`) {
		t.Error("the page is wider than a laptop's screen")
	}

	told := printed(resultOf(trial), filepath.Dir(dir))
	inOrder(t, told, "VIOLATION  mutual-exclusion", "is to blame", "Fault: alice cut off", "Run again: zkchaos run", "Report: ")
}

func TestTheTimelineZoomsPansAndFollowsLinks(t *testing.T) {
	dir := t.TempDir()
	saveTrial(t, dir, recorded(lockViolated), history.Violation)
	p := open(t, dir)
	span := func() float64 { from, to := p.view(); return to - from }
	opened := span()

	if p.click("#zoom-in"); math.Abs(span()-opened/2) > 1e-6 {
		t.Errorf("zooming in on %v s shows %v s", opened, span())
	}
	p.do(chromedp.Focus(chromedp.CSS("#timeline")))
	if p.press("++"); math.Abs(span()-opened/8) > 1e-6 {
		t.Errorf("zooming in thrice on %v s shows %v s", opened, span())
	}
	before, _ := p.view()
	p.press(kb.ArrowRight)
	from, to := p.view()
	if from <= before {
		t.Errorf("panning right moved the view from %v s to %v s", before, from)
	}

	p.await(`Math.abs(new URLSearchParams(location.hash.slice(1)).get('from') - %v) < 1e-5`, from)
	linked := open(t, dir)
	eval[string](linked, `location.hash = %q`, eval[string](p, "location.hash"))
	linked.await(`Math.abs(document.getElementById('timeline').dataset.to - %v) < 1e-5`, to)

	_, event, _ := strings.Cut(eval[string](linked, `document.querySelector('#proof a').hash`), "event=")
	linked.click("#proof a")
	linked.await(`document.querySelector('#timeline .proof.chosen[data-event="%s"]') && document.querySelector('#timeline .cursor')`, event)
	linked.do(chromedp.Focus(chromedp.CSS("#timeline .proof.chosen")))
	inOrder(t, linked.text("#tip"), "Event "+event, "alice")
}

func TestAPassingPageSaysWhatWasTried(t *testing.T) {
	dir := t.TempDir()
	saveTrial(t, dir, recorded(configPassed), history.Pass)
	p := open(t, dir)
	inOrder(t, p.text("main"), "PASS", "No promise was broken", "operations", "landed", "Timeline", "a sample that is legal", "linearizability")
	inOrder(t, p.text("#timeline text"), "bob", "frozen")
	if n := p.count(".violation, .inconclusive"); n != 0 {
		t.Errorf("%d elements look like trouble", n)
	}
}

func TestAnInconclusivePageNeverLooksLikeAPass(t *testing.T) {
	dir := t.TempDir()
	trial := saveTrial(t, dir, withoutEnd(recorded(configPassed)), history.Inconclusive)
	p := open(t, dir)
	inOrder(t, p.text("header"), "INCONCLUSIVE", "proves nothing", trial.Reasons[0])
	lacks(t, p.text("header"), "PASS", "No promise was broken")
}

func TestMarkupInDataAndLogsIsShownAndNotRun(t *testing.T) {
	// If any of this ran, the tab would hear the console or the request.
	const markup = `</script><script>console.error(1)</script><img src=x onerror=console.error(2)><!--`
	dir := t.TempDir()
	put(t, []byte("5 "+markup+"\n"), dir, "logs", "bob.log")
	saveTrial(t, dir, withoutEnd(recorded(configPassed, "second", markup)), history.Inconclusive)
	p := open(t, dir)
	eval[bool](p, `[...document.querySelectorAll('details')].every((fold) => fold.open = true)`)

	inOrder(t, p.text("#logs"), markup)
	inOrder(t, p.text("#settings pre"), markup)
	inOrder(t, eval[string](p, `[...document.querySelectorAll('#timeline .bar.view')].map((bar) => bar.ariaLabel).join()`), markup[:60])
	if p.count("img") != 0 {
		t.Error("the markup became an element")
	}
}

func TestPorcupinesViewDrawsMarkupAsText(t *testing.T) {
	dir := t.TempDir()
	saveTrial(t, dir, recorded(configPassed, "second", "<img src=x>"), history.Pass)
	// A sandboxed frame cannot be looked into, so its pages are opened by themselves.
	var drawn string
	for _, page := range eval[[]string](open(t, dir), `[...document.querySelectorAll('iframe')].map((f) => f.dataset.page || f.srcdoc)`) {
		alone := t.TempDir()
		put(t, []byte(page), alone, "report.html")
		drawn += open(t, alone).text("svg text")
	}
	inOrder(t, drawn, "‹img src=x›")
}
