package saga

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

// hang is an answer that never comes, from a processor that has taken the money.
const hang = 0

// A processor stands in for the card processor. It gives its scripted answers to charges, and then accepts them.
type processor struct {
	mu       sync.Mutex
	answers  []int
	calls    int
	charged  map[string]int // cents, by idempotency key
	refunded map[string]bool
}

func startProcessor(t *testing.T, answers ...int) (*processor, Gateway) {
	t.Helper()
	p := &processor{answers: answers, charged: map[string]int{}, refunded: map[string]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /charges", func(w http.ResponseWriter, r *http.Request) {
		cents, _ := strconv.Atoi(r.URL.Query().Get("cents"))
		answer := p.charge(r.Header.Get("Idempotency-Key"), cents)
		if answer == hang {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(answer)
	})
	routes.HandleFunc("POST /refunds", func(_ http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refunded[r.Header.Get("Idempotency-Key")] = true
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return p, Gateway{URL: server.URL}
}

func (p *processor) charge(key string, cents int) (answer int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls++
	answer = http.StatusOK
	if p.refunded[key] {
		return http.StatusPaymentRequired
	} else if len(p.answers) > 0 {
		answer, p.answers = p.answers[0], p.answers[1:]
	}
	if answer == http.StatusOK || answer == hang {
		p.charged[key] = cents
	}
	return answer
}

func (p *processor) chargeCalls() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls
}

// money is in cents.
type money struct{ taken, returned int }

func (p *processor) money() (m money) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, cents := range p.charged {
		m.taken += cents
		if p.refunded[key] {
			m.returned += cents
		}
	}
	return m
}
