package saga

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace"
)

// Gateway calls a card processor. Its errors tell a run when to try again.
type Gateway struct{ URL string }

// Charge takes the money once, however often it is called with one key.
func (g Gateway) Charge(ctx context.Context, key string, cents int64) error {
	return g.post(ctx, fmt.Sprint("/charges?cents=", cents), key)
}

// Refund gives back what was charged under key, if anything. The processor then refuses that key,
// so a charge that was still on its way takes nothing.
func (g Gateway) Refund(ctx context.Context, key string) error { return g.post(ctx, "/refunds", key) }

func (g Gateway) post(ctx context.Context, path, key string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+path, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	refusal := fmt.Errorf("the gateway answered %s", response.Status)
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusPaymentRequired:
		return millrace.Permanent(refusal)
	case http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			return millrace.RetryAfter(time.Duration(seconds)*time.Second, refusal)
		}
	}
	return refusal
}
