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
	"github.com/millrace/millrace/test/browser/browsertest"
)

// openModules opens a tab that can import the page's modules, but does not run the page.
func openModules(t *testing.T) *browsertest.Page {
	mux := http.NewServeMux()
	page.Register(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return browsertest.Open(t, server.URL+"/assets/page.css")
}

func TestPollingStopsWhenNothingMovesOrTheTabIsHidden(t *testing.T) {
	calls := browsertest.Eval[[]int](openModules(t), `import("/assets/poll.js").then(async ({poll}) => {
		const timers = [], counts = [];
		window.setTimeout = (run, _, delay) => timers.push(() => run(delay));
		let calls = 0, answers = [{changed: true}, {expecting: true}];
		const wake = poll(async () => (calls++, answers.shift() ?? {}));
		const settle = async () => {
			await wake();
			while (timers.length && calls < 20) await timers.shift()();
			counts.push(calls);
		};
		await settle();
		await settle();
		Object.defineProperty(document, "hidden", {value: true});
		await settle();
		return counts;
	})`)
	require.Equal(t, []int{3, 4, 4}, calls)
}

func TestTheOutboxTriesAgainAfterAStorageError(t *testing.T) {
	tab := openModules(t)
	reported := browsertest.Eval[string](tab, `import("/assets/outbox.js").then(({Outbox}) => {
		window.reads = 0;
		const store = {list: async () => { if (++reads === 1) throw new Error("busy"); return []; }};
		return new Promise((resolve) => new Outbox(store, {onError: (error) => resolve(error.message)}).flush());
	})`)
	require.Equal(t, "busy", reported)
	tab.Await("window.reads === 2")
}

func TestNumbersAreReadAsPeopleTypeThem(t *testing.T) {
	tab := openModules(t)
	const notAnAmount = "must be a positive number, such as 3 000 000 or 3000000.50"
	const notARate = "must be a percentage, such as 4.79 or 4,79"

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
			"3,000":                 "is ambiguous: “3,000” could mean 3000 or 3. Write the one you mean",
			"3.000":                 "is ambiguous: “3.000” could mean 3000 or 3. Write the one you mean",
			"250.500":               "is ambiguous: “250.500” could mean 250500 or 250.5. Write the one you mean",
			"3000,000":              "must have at most 2 decimals",
			"3000.000":              "must have at most 2 decimals",
			"3 000,000":             "must have at most 2 decimals",
			"3,000.000":             "must have at most 2 decimals",
			"0,125":                 "must have at most 2 decimals",
			"3 000,125":             "must have at most 2 decimals",
			"":                      notAnAmount,
			"-5":                    notAnAmount,
			"1e6":                   notAnAmount,
			"3 00":                  notAnAmount,
			"3,000,00":              notAnAmount,
			"3,000 000":             notAnAmount,
			"3m":                    notAnAmount,
		},
		"parseRate":    {"4,79": "4.79", "4.79 %": "4.79", "4,125": "4.125", ",5": "0.5", "0": "0", "": notARate, ".": notARate, "-1": notARate, "4,7,9": notARate},
		"parseYears":   {"30": "30", "2,5": "must be a whole number, such as 30"},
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
