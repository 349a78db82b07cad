package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestBadInputIsRefusedAtItsFieldEvenOfflineAndStaysAsTyped(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.setOffline(true)
	v.Do(chromedp.Reload())
	v.Await(`!document.querySelector("#apply button").disabled`)
	put := func(field, text string) {
		v.Await(fmt.Sprintf(`(e => (e.value = %q, e.dispatchEvent(new Event("input"))))(document.querySelector(%q))`, text, field))
	}
	for _, c := range []struct{ field, bad, problem, atTheLimit string }{
		{"#applicant", " ", "Enter a name.", "A"},
		{"#applicant", "\u200b", "Enter a name.", "李"},
		{"#applicant", "A\tB", "Remove tabs and broken characters.", "A B"},
		{"#applicant", strings.Repeat("é", 201), "Use at most 200 characters.", strings.Repeat("𝒜", 200)},
		{"#monthly_income", "0", "Enter 0.01 to 999\u00a0999\u00a0999\u00a0999.99.", "0,01"},
		{"#property_value", "1 000 000 000 000", "Enter 0.01 to 999\u00a0999\u00a0999\u00a0999.99.", "999,999,999,999.99"},
		{"#years", "51", "Enter 1 to 50.", "50"},
		{"#amount", "3000,000", "“,000” could be thousands or decimals.", "250,000"},
		{"#amount", "50", "Enter 100 to 999\u00a0999\u00a0999\u00a0999.99.", "$100"},
		{"#rate", "4,12345", "Use at most 4 decimals.", "4,1234"},
		{"#rate", "100.1", "Enter 0 to 100.", "100"},
	} {
		put(c.field, c.bad)
		name := v.value("#applicant")
		v.Press("#apply button")
		assert.Equal(t, c.problem, v.Text(c.field+"-problem"))
		assert.Equal(t, 1, v.count(c.field+"[aria-invalid]:focus"), c.field)
		assert.Equal(t, []string{c.bad, name}, []string{v.value(c.field), v.value("#applicant")})
		put(c.field, c.atTheLimit)
		assert.Empty(t, v.Text(c.field+"-problem"))
	}

	// The server takes all that the page does, and nothing was stored before.
	v.setOffline(false)
	v.Press("#apply button")
	v.awaitCards("rejected", 1)
	require.Equal(t, 1, v.count("#applications details"))
	require.Equal(t, strings.Repeat("𝒜", 200), v.value("#applicant"))
}

func TestMarkupInANameStaysTextInThePageAndTheContract(t *testing.T) {
	t.Parallel()
	const name = `<i id="markup">A & "B"</i>`
	v := visit(t)
	v.apply(name)
	v.requirePaidOnce(1)
	require.False(t, browsertest.Eval[bool](v.Page, `!!document.querySelector("#markup")`))
	assert.Empty(t, v.Errors())

	schedule := v.read(browsertest.Eval[string](v.Page, `document.querySelector(".schedule").pathname`))
	require.Equal(t, 1+360, strings.Count(string(schedule), "\n"))
	v.Do(chromedp.Navigate(browsertest.Eval[string](v.Page, `document.querySelector(".contract").href`)))
	v.AwaitText("body", name)
	require.False(t, browsertest.Eval[bool](v.Page, `!!document.querySelector("#markup")`))
}
