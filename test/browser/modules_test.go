package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/page"
	"github.com/millrace/millrace/internal/handlers/risk"
	"github.com/millrace/millrace/test/browser/browsertest"
)

// openModules opens a tab that can import the page's modules, but does not run the page.
func openModules(t *testing.T) *browsertest.Page {
	mux := http.NewServeMux()
	page.Register(mux, risk.DefaultRules())
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return browsertest.Open(t, server.URL+"/assets/page.css")
}

func TestPollingSlowsDownWhileNothingChangesAndStopsInAHiddenTab(t *testing.T) {
	delays := browsertest.Eval[[]float64](openModules(t), `import("/assets/poll.js").then(async ({poll}) => {
		const timers = [], delays = [];
		window.setTimeout = (run, delay, next) => (delays.push(delay), timers.push(() => run(next)));
		await poll(async () => delays.length === 8)();
		while (timers.length && delays.length < 20) {
			if (delays.length === 9) Object.defineProperty(document, "hidden", {value: true});
			await timers.shift()();
		}
		return delays.map(Math.round);
	})`)
	require.Equal(t, []float64{250, 375, 563, 844, 1266, 1898, 2000, 2000, 250}, delays)
}

func TestTheOutboxTriesAgainAfterAStorageError(t *testing.T) {
	tab := openModules(t)
	reported := browsertest.Eval[string](tab, `import("/assets/outbox.js").then(({Outbox}) => {
		window.reads = 0;
		const store = {list: async () => { if (++reads === 1) throw new Error("busy"); return []; }};
		return new Promise((resolve) => new Outbox(store, {onStorage: (error) => resolve(window.problem = error?.message)}).flush());
	})`)
	require.Equal(t, "busy", reported)
	tab.Await("window.reads === 2 && !window.problem")
}

func TestNumbersAreReadAsPeopleTypeThem(t *testing.T) {
	tab := openModules(t)
	const notAnAmount = "Enter a sum, like 3 000 000 or 3000000.50."
	const notARate = "Enter a rate, like 4.79."

	for function, cases := range map[string]map[string]string{
		"parseAmount": {
			"3000000":               "3000000",
			" 3 000 000 ":           "3000000",
			"3\u00a0000\u202f000,5": "3000000.5",
			"3,000,000.50":          "3000000.5",
			"3.000.000,50":          "3000000.5",
			"3’000’000.05":          "3000000.05",
			"3,000,000":             "3000000",
			"3.000.000":             "3000000",
			"3,000.00":              "3000",
			"4,79":                  "4.79",
			"0":                     "0",
			"90071992547409931,01":  "90071992547409931.01",
			"250,000":               "250000",
			"250.000":               "250000",
			"250.500":               "250500",
			"3 000 000 Kč":          "3000000",
			"3.000.000,-":           "3000000",
			"3.000.000,– Kč":        "3000000",
			"$3,000,000":            "3000000",
			"CHF 3’000.-":           "3000",
			"250.000€":              "250000",
			"3.000.000 Euro":        "3000000",
			"3 000 000 ,-":          "3000000",
			"3 000 000 ,- korun":    "3000000",
			"\u200eUS$250,000":      "250000",
			"3 Mio Euro":            notAnAmount,
			"3000,000":              "“,000” could be thousands or decimals.",
			"3000.000":              "“.000” could be thousands or decimals.",
			"3 000,125 Kč":          "“,125” could be thousands or decimals.",
			"3,000.000":             "“.000” could be thousands or decimals.",
			"0,125":                 "Use at most 2 decimals.",
			"1.2345":                "Use at most 2 decimals.",
			"3 mil":                 notAnAmount,
			"250 tis Kč":            notAnAmount,
			"$250k":                 notAnAmount,
			"-$500":                 notAnAmount,
			"500-":                  notAnAmount,
			"3$000":                 notAnAmount,
			"":                      notAnAmount,
			"-5":                    notAnAmount,
			"1e6":                   notAnAmount,
			"3 00":                  notAnAmount,
			"3,000,00":              notAnAmount,
			"3,000 000":             notAnAmount,
			"3m":                    notAnAmount,
		},
		"parseRate": {
			"4,79": "4.79", "4.79 %": "4.79", "4,125": "4.125", ",5": "0.5", "0": "0", "": notARate, ".": notARate, "-1": notARate, "4,7,9": notARate,
			"5 % p.a.": "5", "4,5% p. a.": "4.5", "5 percent a year": "5", "1 % p.m.": notARate,
		},
		"parseYears":   {"30": "30", "2,5": "Enter whole years.", "30 years": "30", "30 let": "30", "2 roky": "2", "30 Jahre": "30", "30 months": "Enter whole years."},
		"formatAmount": {"999999999999.99": "999\u00a0999\u00a0999\u00a0999.99", "1000.5": "1\u00a0000.50", "0.05": "0.05", "100": "100.00"},
	} {
		for typed, want := range cases {
			argument, err := json.Marshal(typed)
			require.NoError(t, err)
			call := fmt.Sprintf(`import("/assets/numbers.js").then(m => m.%s(%s)).then(r => String(r.value ?? r.error ?? r))`, function, argument)
			assert.Equal(t, want, browsertest.Eval[string](tab, call), "%s(%q)", function, typed)
		}
	}
}
