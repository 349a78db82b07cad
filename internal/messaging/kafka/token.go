package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/wait"
)

// tokenSource gives the tokens for SASL OAUTHBEARER.
type tokenSource interface {
	// name is the key or option that set it up.
	name() string
	token(context.Context) (string, error)
	// refused tells it that a broker has refused a token.
	refused()
}

func newTokenSource(login config.SASL) tokenSource {
	switch {
	case login.TokenURL != "":
		return newIssuer(login)
	case login.TokenFile != "":
		return tokenFile(login)
	}
	return nil
}

// WithToken returns a cluster that logs in with fn's tokens, whatever login kafka.sasl names.
func (k Cluster) WithToken(fn func(context.Context) (string, error)) Cluster {
	k.Config.SASL, k.tokens = config.SASL{Mechanism: config.OAuthBearer, AllowCleartext: k.Config.SASL.AllowCleartext}, tokenFunction(fn)
	return k
}

type tokenFile config.SASL

func (tokenFile) name() string { return "kafka.sasl.token_file" }
func (tokenFile) refused()     {}

func (f tokenFile) token(context.Context) (string, error) {
	token, err := config.LoadSASLToken(config.SASL(f))
	return token, errors.Unwrap(err) // without the key, which the caller names
}

type tokenFunction func(context.Context) (string, error)

func (tokenFunction) name() string { return "the function given to WithKafkaToken" }
func (tokenFunction) refused()     {}

func (f tokenFunction) token(ctx context.Context) (string, error) { return wait.Get(ctx, f) }

// tokenProvider is what sarama asks at each login, and again before the broker ends the session.
type tokenProvider struct {
	ctx     context.Context // Token has no parameter for it
	timeout time.Duration
	source  tokenSource
}

func (p tokenProvider) Token() (*sarama.AccessToken, error) {
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	token, err := p.source.token(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("no answer in time: %w", err)
	case err != nil:
	case token == "":
		err = errors.New("the token is empty")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		err = errors.New(`the token holds a space, a line break or a character that is not ASCII: give it alone, with no "Bearer" before it`)
	default:
		return &sarama.AccessToken{Token: token}, nil
	}
	return nil, credentialError{fmt.Errorf("no token from %s: %w", p.source.name(), err)}
}
