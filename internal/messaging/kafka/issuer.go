package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/config"
)

// issuer gets tokens by OAuth client credentials, and shares each among a cluster's connections.
type issuer struct {
	credentials *clientcredentials.Config
	client      *http.Client
	turn        *semaphore.Weighted
	current     atomic.Pointer[issuedToken]
}

type issuedToken struct {
	text               string
	renewAt, expiresAt time.Time
}

// While the token at hand is valid, a renewal gets only renewalPatience, and one that fails is put off by renewalGap.
const renewalPatience, renewalGap = 2 * time.Second, 10 * time.Second

func newIssuer(login config.SASL) *issuer {
	return &issuer{
		credentials: &clientcredentials.Config{
			TokenURL: login.TokenURL, ClientID: login.ClientID, ClientSecret: login.ClientSecret, Scopes: strings.Fields(login.Scope),
		},
		client: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
			// A redirect would take the secret to an address that nobody has checked.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		turn: semaphore.NewWeighted(1),
	}
}

func (*issuer) name() string { return "kafka.sasl.token_url" }
func (i *issuer) refused()   { i.current.Store(nil) }

func (i *issuer) token(ctx context.Context) (string, error) {
	if err := i.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer i.turn.Release(1)
	held := i.current.Load()
	if held == nil || !time.Now().Before(held.expiresAt) {
		return i.renew(ctx)
	} else if time.Now().Before(held.renewAt) {
		return held.text, nil
	}
	patience := renewalPatience
	if deadline, set := ctx.Deadline(); set { // the login needs some of that time
		patience = min(patience, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	text, err := i.renew(ctx)
	if err == nil || !time.Now().Before(held.expiresAt) {
		return text, err
	}
	i.current.CompareAndSwap(held, &issuedToken{text: held.text, renewAt: time.Now().Add(renewalGap), expiresAt: held.expiresAt})
	return held.text, nil
}

func (i *issuer) renew(ctx context.Context) (string, error) {
	fresh, err := i.credentials.Token(context.WithValue(ctx, oauth2.HTTPClient, i.client))
	if err != nil {
		return "", explainIssuer(err)
	}
	// A broker ends a session with its token, so an old one would buy only a short session.
	// One of unknown life is due at once.
	i.current.Store(&issuedToken{text: fresh.AccessToken, renewAt: time.Now().Add(time.Until(fresh.Expiry) / 2), expiresAt: fresh.Expiry})
	return fresh.AccessToken, nil
}

// explainIssuer quotes nothing that the issuer wrote, since that may echo the secret.
func explainIssuer(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := fmt.Sprintf("the issuer answered HTTP %d", refusal.Response.StatusCode)
		standard := []string{"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope"}
		if slices.Contains(standard, refusal.ErrorCode) {
			return fmt.Errorf("%s, %s: check kafka.sasl.client_id, client_secret and scope", answer, refusal.ErrorCode)
		}
		return errors.New(answer)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	for _, known := range []error{context.DeadlineExceeded, context.Canceled, http.ErrSchemeMismatch} {
		if errors.Is(err, known) {
			return known
		}
	}
	if hungUp(err) {
		return errors.New("the issuer hung up")
	}
	return errors.New("the issuer's answer holds no access token: check that the URL is its token endpoint")
}
