package pqconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/lib/pq"

	"github.com/millrace/millrace/internal/config"
)

// CheckAddress fails for a PostgreSQL URL that cannot connect with its meaning kept. It dials nothing.
func CheckAddress(address string) error {
	parsed, err := translate(address)
	// Only the program that registers such a mode can check it.
	if err == nil && !strings.HasPrefix(parsed.Query().Get("sslmode"), "pqgo-") {
		_, err = readAddress(parsed)
	}
	return err
}

func badAddress(err error) error { return &config.Error{Key: "database.url", Err: err} }

func readAddress(address *url.URL) (pq.Config, error) {
	cfg, err := pq.NewConfig(address.String())
	if err != nil {
		return cfg, badAddress(err)
	}
	return cfg, nil
}

// translate rewrites a URL that was made for another client into one that means the same to lib/pq.
func translate(address string) (*url.URL, error) {
	parsed, err := config.ParsePostgresURL(address)
	if err != nil {
		return nil, errBadURL
	}
	query := parsed.Query()
	if err := translateParameters(query); err != nil {
		return nil, badAddress(err)
	}
	if needsListing.MatchString(parsed.Host) {
		if query.Has("host") || query.Has("port") {
			return nil, badAddress(errHostsTwice)
		}
		listHosts(query, parsed.Host)
		parsed.Host = ""
	}
	parsed.Path = cmp.Or(parsed.Path, "/") // or a URL with no host would lose its slashes
	if strings.Contains(parsed.Host+query.Get("host")+query.Get("hostaddr"), ",") {
		// lib/pq would settle for a standby, and wait long for each server that is silent.
		setDefault(query, "target_session_attrs", string(pq.TargetSessionAttrsReadWrite))
		setDefault(query, "connect_timeout", briefConnectTimeout)
	}
	parsed.RawQuery = query.Encode()
	// The driver knows where else a mode can be written, and that a Unix socket needs none. Its errors come again later.
	if cfg, err := pq.NewConfig(parsed.String()); err == nil && cfg.SSLMode == "" {
		query.Set("sslmode", string(pq.SSLModeVerifyFull))
		parsed.RawQuery = query.Encode()
	}
	return parsed, nil
}

// adviseOnTLS adds to a failed dial what to write in the URL, if the failure is one of TLS.
func adviseOnTLS(err error) error {
	switch {
	case errors.Is(err, pq.ErrSSLNotSupported):
		return fmt.Errorf("%w: turn it on there, or add sslmode=disable to database.url to connect in the clear", err)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w: in database.url, use a host name that the certificate has, and add sslrootcert=FILE with its "+
			"authority's certificate; or write sslmode=require to accept any server's", err)
	}
	return err
}

// briefConnectTimeout is in seconds, as a URL has it.
const briefConnectTimeout = "3"

func setDefault(query url.Values, name, value string) {
	query.Set(name, cmp.Or(query.Get(name), value))
}
