package browser_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestTheTermsBesideApplyAreThoseOfTheContractOrOfTheRejection(t *testing.T) {
	t.Parallel()
	v := visit(t)
	warnings := func() []string {
		return browsertest.Eval[[]string](v.Page, `[...document.querySelectorAll(".slot")].map(e => getComputedStyle(e, "::after").content).filter(text => text.includes("reject"))`)
	}
	v.fill("#rate", "0,99")
	v.fill("#property_value", "3 749 999.99")
	v.fill("#monthly_income", "20,000")
	require.Equal(t, []string{
		`"We reject a rate under 1%."`, `"We reject a loan over 80% of this."`, `"We reject a payment over 45% of this."`,
	}, warnings())
	v.Emulate(360, 740, "light")
	assert.Empty(t, browsertest.Eval[[]string](v.Page, `[...document.querySelectorAll(".slot")].filter(e => e.scrollHeight > e.clientHeight).map(e => e.id)`), "too long")
	v.Screenshot("warnings-phone")
	v.fill("#property_value", "3 750 000")
	v.fill("#monthly_income", "90 000")
	v.fill("#rate", "1")
	require.Empty(t, warnings(), "a loan at the limits")

	v.fill("#rate", "3,5")
	terms := []string{v.Text("#terms-amount"), v.Text("#terms-years"), v.Text("#terms-rate"), v.Text("#terms-payment")}
	require.Equal(t, []string{"3\u00a0000\u00a0000.00", "30 years", "3.5%", "13\u00a0471.34"}, terms)

	v.fill("#monthly_income", "20,000")
	v.apply("Modest Applicant")
	v.AwaitText(".rejected .failed", "Outside the limits: 13\u00a0471.34 a month at 3.5%")

	v.fill("#monthly_income", "90.000")
	v.apply("unknown person")
	v.AwaitText(".rejected .failed", "Not verified")

	v.fill("#amount", "100 000")
	v.fill("#rate", "25")
	v.fill("#years", "50")
	terms = []string{v.Text("#terms-amount"), v.Text("#terms-years"), v.Text("#terms-rate"), v.Text("#terms-payment"), v.Text("#terms-last")}
	require.Contains(t, terms[4], "26\u00a0432.")
	v.apply("Test Applicant")
	v.requirePaidOnce(1)
	v.Do(chromedp.Navigate(browsertest.Eval[string](v.Page, `document.querySelector(".contract").href`)))
	for _, term := range terms {
		assert.Contains(t, v.Text("body"), term)
	}
}

func TestThePageWorksOutALoanToTheSameCentAsTheServices(t *testing.T) {
	t.Parallel()
	tab := openModules(t)
	for _, amount := range []string{"100", "100.01", "250000", "3141592.65", money.PrincipalRange().Max} {
		for _, rate := range []string{"0", "0.0001", "3.5", "4.7912", "99.9999", "100"} {
			for _, years := range []int{1, 7, 50} {
				loan, percent := money.Loan{Years: years}, money.Percent{}
				require.NoError(t, loan.Amount.UnmarshalText([]byte(amount)))
				require.NoError(t, percent.UnmarshalText([]byte(rate)))
				schedule := loan.Schedule(percent)
				want := []string{schedule.MonthlyPayment.String(), schedule.Last().Payment.String(), schedule.TotalInterest.String()}
				for year := 1; year <= years; year++ {
					want = append(want, schedule.Instalments[12*year-1].Balance.String())
				}
				got := browsertest.Eval[[]string](tab, fmt.Sprintf(`Promise.all([import("/assets/loan.js"), import("/assets/numbers.js")]).then(([loan, numbers]) => {
					const {payment, last, interest, years} = loan.repayment({amount: %q, rate: %q, years: %d});
					return [payment, last, interest, ...years.map(year => year.balance)].map(cents => numbers.formatCents(cents).replace(/\s/g, ""));
				})`, amount, rate, years))
				require.Equal(t, want, got, "%s at %s%% over %d years", amount, rate, years)
			}
		}
	}
}
