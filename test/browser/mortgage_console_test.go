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
	}).WaitLine(`http://millrace:\w+@([\d.:]+)/console/calculator/`)
	page := browsertest.Open(t, welcome[0])
	page.AwaitText("#calm", "No alarm")
	page.Do(chromedp.Navigate("http://" + welcome[1] + "/console/risk/"))
	page.Await(`document.title.includes("risk")`)
}
