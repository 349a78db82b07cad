package compat_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// pay posts a form to a running build, and returns the status, the cookies and the body of its answer.
func (d *deployment) pay(build, path, key, amount string) string {
	d.t.Helper()
	address := d.running[build].WaitLine("^started at (.+)")[1]
	request, err := http.NewRequest(http.MethodPost, address+path, strings.NewReader("amount="+amount))
	require.NoError(d.t, err)
	request.Header = http.Header{"Idempotency-Key": {key}, "Content-Type": {"application/x-www-form-urlencoded"}}
	answer, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(d.t, err)
	return fmt.Sprintf("%d %s %s", answer.StatusCode, answer.Header.Values("Set-Cookie"), body)
}

func TestEitherBuildRepeatsTheAnswersOfTheOther(t *testing.T) {
	programs := buildBoth(t)
	charged := func(build, amount string) string { return "200 [receipt=1] " + build + " charged " + amount }
	dbtest.Each(t, func(t *testing.T, url string) {
		d := newDeployment(t, url, programs)
		d.start(released)
		d.start(current)
		for _, path := range []string{"/plain", "/parsed"} {
			for first, second := range map[string]string{released: current, current: released} {
				bare, quoted := first+path+"/bare", first+path+"/quoted"
				for _, key := range []string{bare, `"` + quoted + `"`, `"` + first + path + `/\"escaped\""`} {
					require.Equal(t, charged(first, "100"), d.pay(first, path, key, "100"), key)
					require.Equal(t, charged(first, "100"), d.pay(second, path, key, "100"), key)
				}
				require.Equal(t, charged(first, "100"), d.pay(second, path, `"`+bare+`"`, "100"), "the other spelling")
				require.Equal(t, charged(first, "100"), d.pay(second, path, quoted, "100"), "the other spelling")
				require.Regexp(t, "^422 ", d.pay(second, path, bare, "999"))
			}
		}
	})
}
