package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestTheWelcomesAddressSignsTheBrowserInToEveryConsole(t *testing.T) {
	t.Parallel()
	welcome := proctest.Start(t, proctest.Command{
		Path: proctest.Build(t, "cmd/service"), Args: []string{"--data", t.TempDir(), "--listen", "127.0.0.1:0"},
	}).WaitLine(`http://millrace:\w+@([\d.:]+)/console/`)
	page := browsertest.Open(t, welcome[0])
	page.AwaitText("#calm", "in 7 services")
	page.Screenshot("overview")
	page.Do(chromedp.Navigate("http://" + welcome[1] + "/console/risk/#q=loan-7"))
	page.Await(`document.title.includes("risk")`)
	page.Do(chromedp.Navigate(browsertest.Eval[string](page, `document.querySelector("#whole-timeline").href`)))
	page.AwaitText("#unfinished", "loan-7")
	page.AwaitText("#services", "payout")
}
