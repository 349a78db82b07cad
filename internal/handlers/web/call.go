package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

const callTimeout = 5 * time.Second

// Post sends body to another system, and returns its answer. An error does not say that the
// call had no effect: repeat it with the same key.
func Post[Answer, Body any](ctx context.Context, url, idempotencyKey string, body Body) (answer Answer, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {idempotencyKey}}
	return call[Answer](ctx, http.MethodPost, url, header, encoded)
}

// Get reads from another system.
func Get[Answer any](ctx context.Context, url string) (Answer, error) {
	return call[Answer](ctx, http.MethodGet, url, http.Header{}, nil)
}

func call[Answer any](ctx context.Context, method, url string, header http.Header, body []byte) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("%s %s: status %d", method, request.URL.Path, response.StatusCode)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&answer)
	return answer, err
}
