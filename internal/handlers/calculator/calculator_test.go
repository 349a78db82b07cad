package calculator_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/calculator"
	"github.com/millrace/millrace/internal/handlers/web"
	"github.com/millrace/millrace/internal/handlers/wiring"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const valid = `{"applicant":"Test Applicant","amount":"3000000","property_value":"4500000","monthly_income":"90000","years":30}`

type rig struct {
	t      *testing.T
	client *millrace.Client
	mux    *http.ServeMux
}

func newRig(t *testing.T, url string) rig {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = calculator.Name, url
	cfg.Kafka.Brokers = kafkatest.Fake(t, broker.Options{}).Addrs()
	client, err := millrace.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	require.NoError(t, client.Migrate(t.Context()))
	mux, log := http.NewServeMux(), slog.New(slog.DiscardHandler)
	app, err := wiring.New(client, prometheus.NewRegistry(), log)
	require.NoError(t, err)
	require.NoError(t, calculator.Register(t.Context(), app, mux, log))
	return rig{t, client, mux}
}

func (r rig) send(method, target, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, httptest.NewRequest(method, target, strings.NewReader(body)))
	return answer
}

func (r rig) get(target string) *httptest.ResponseRecorder { return r.send(http.MethodGet, target, "") }

func (r rig) apply(body string) *httptest.ResponseRecorder {
	return r.send(http.MethodPost, "/api/applications", body)
}

func (r rig) requireRows(want int, tables ...string) {
	r.t.Helper()
	for _, table := range tables {
		var got int
		require.NoError(r.t, r.client.DB().QueryRow("SELECT count(*) FROM "+table).Scan(&got))
		require.Equal(r.t, want, got, table)
	}
}

func (r rig) requireProblem(answer *httptest.ResponseRecorder, status int, field, input string) {
	r.t.Helper()
	require.Equal(r.t, status, answer.Code, "%.200s", input)
	var problem web.RequestError
	require.NoError(r.t, json.Unmarshal(answer.Body.Bytes(), &problem))
	require.Equal(r.t, field, problem.Field, "%.200s", input)
	require.Contains(r.t, problem.Message, field)
}

func TestABadApplicationNamesItsFieldAndStoresNothing(t *testing.T) {
	with := func(old, changed string) string { return strings.Replace(valid, old, changed, 1) }
	bodies := map[string][]string{
		"body": {"", "null", "[]", "1e999999", valid[:40], valid + valid, with("Test", "\xff"), strings.Repeat("[", 15000)},
		"applicant": {
			"{}", with("Test Applicant", " "), with("Test Applicant", `\u200b`), with("Test Applicant", `\u3164 \ufe0f`),
			with(`"Test Applicant"`, "7"), with("Test", `\u0000`), with("Test", `\ud800`),
			with("Test", strings.Repeat("é", 200)), with("Test", `A\u2028B`), with("Test", `A\u2029B`),
		},
		"amount": {
			with(`"3000000"`, `"-1"`), with(`"3000000"`, "1e999999"), with(`"3000000"`, "null"), with(`"3000000"`, "[1]"),
			with("3000000", strings.Repeat("9", 10000)), with("3000000", "3000.001"), with("{", `{"amount":"500",`),
		},
		"AMOUNT":         {with("amount", "AMOUNT")},
		"rate":           {with("{", `{"rate":101,`), with("{", `{"rate":null,`), with("{", `{"rate":"3,5",`)},
		"property_value": {with("4500000", "0")},
		"monthly_income": {with(`"monthly_income":"90000",`, ""), with("90000", "NaN")},
		"years":          {with(":30}", `:"+30"}`), with(":30}", ":0}"), with(":30}", ":30.5}"), with(":30}", ":true}"), with(":30}", ":99999999999999999999}")},
	}
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url)
		for field, bad := range bodies {
			for _, body := range bad {
				r.requireProblem(r.apply(body), http.StatusBadRequest, field, body)
			}
		}
		r.requireProblem(r.apply(valid+strings.Repeat(" ", 16<<10)), http.StatusRequestEntityTooLarge, "body", "oversize")
		for _, id := range []string{"%00%ff", "7", "00000000-0000-0000-0000-000000000000"} {
			r.requireProblem(r.get("/api/applications/"+id), http.StatusNotFound, "id", id)
		}
		r.requireRows(0, "applications", "timeline", "millrace_outbox")
	})
}

func TestAQuoteIsExactOrNamesItsBadField(t *testing.T) {
	r := newRig(t, dbtest.SQLite(t))
	require.JSONEq(t, `{"monthly_payment":"16104.65","amount":"3000000.00","rate":"5","years":30,"months":360}`,
		r.get("/api/quote?amount=3000000&rate=5&years=30").Body.String())
	for query, field := range map[string]string{
		"":                                    "amount",
		"amount=1e999999&rate=5&years=30":     "amount",
		"amount=1000&rate=-5&years=30":        "rate",
		"amount=1000&rate=5&rate=6&years=30":  "rate",
		"amount=1000&rate=5&years=2000000000": "years",
		"amount=1000&rate=5&months=30":        "months",
		"amount=1000&rate=5%&years=30":        "query",
	} {
		r.requireProblem(r.get("/api/quote?"+query), http.StatusBadRequest, field, query)
	}
}

func TestAnApplicationIsStoredAsSentWithItsEvent(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url)
		answer := r.apply(strings.NewReplacer("Test Applicant", "Žofie O'Hara <b>", `"3000000"`, "999999999999.99").Replace(valid))
		require.Equal(t, http.StatusCreated, answer.Code)
		r.requireRows(1, "applications", "timeline", "millrace_outbox")
		stored := r.get(answer.Header().Get("Location")).Body.String()
		require.Contains(t, stored, `"status":"submitted"`)
		require.Contains(t, stored, `"amount":"999999999999.99"`)
		require.Contains(t, stored, `Žofie O'Hara \u003cb\u003e`)
		require.NotContains(t, stored, `"rate"`)
		answer = r.apply(strings.Replace(valid, "{", `{"rate":3.5,`, 1))
		require.Contains(t, r.get(answer.Header().Get("Location")).Body.String(), `"rate":"3.5"`)
	})
}

func TestAnApplicationWhoseEventFailsIsNotStored(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url)
		_, err := r.client.DB().Exec("ALTER TABLE millrace_outbox RENAME TO gone")
		require.NoError(t, err)
		answer := r.apply(valid)
		require.Equal(t, http.StatusInternalServerError, answer.Code)
		require.NotContains(t, answer.Body.String(), "millrace_outbox")
		r.requireRows(0, "applications", "timeline")
	})
}

func TestTheLastInstalmentSettlesTheRounding(t *testing.T) {
	r := newRig(t, dbtest.SQLite(t))
	schedule := r.get("/api/schedule?amount=1000&rate=0&years=1").Body.String()
	require.Contains(t, schedule, `{"monthly_payment":"83.33","total_interest":"0.00","instalments":[{"month":1,`)
	require.Contains(t, schedule, `{"month":12,"payment":"83.37","principal":"83.37","interest":"0.00","balance":"0.00"}]`)
	r.requireProblem(r.get("/api/schedule?amount=1000&rate=0&years=51"), http.StatusBadRequest, "years", "51")
}

func TestARepeatedApplicationIsOneForEachClient(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url)
		apply := func(client, body string) *httptest.ResponseRecorder {
			answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/api/applications", strings.NewReader(body))
			request.Header = http.Header{"X-Correlation-Id": {"key"}, "X-Client-Id": {client}}
			r.mux.ServeHTTP(answer, request)
			return answer
		}
		r.requireProblem(apply("", strings.Repeat(" ", 2<<20)), http.StatusRequestEntityTooLarge, "body", "oversize")
		first := apply("", valid).Body.String()
		require.Equal(t, first, apply("", valid).Body.String())
		require.Equal(t, http.StatusUnprocessableEntity, apply("", valid+" ").Code)
		r.requireRows(1, "applications", "millrace_outbox")
		require.Equal(t, http.StatusCreated, apply("another", valid).Code)
		r.requireRows(2, "applications", "millrace_outbox")
	})
}
