package config

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

const (
	keyCAFile   = "kafka.tls.ca_file"
	keyCertFile = "kafka.tls.cert_file"
	keyKeyFile  = "kafka.tls.key_file"
)

// LoadTLS reads the certificate files as they are now. Its error is an *Error.
func LoadTLS(t TLS) (*tls.Config, error) {
	loaded := &tls.Config{ServerName: t.ServerName}
	if t.CAFile != "" {
		var err error
		if _, loaded.RootCAs, err = readCertificates(keyCAFile, t.CAFile); err != nil {
			return nil, err
		}
	}
	if t.CertFile == "" {
		return loaded, nil
	}
	chain, _, err := readCertificates(keyCertFile, t.CertFile)
	if err != nil {
		return nil, err
	}
	key, err := readPEM(keyKeyFile, t.KeyFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, &Error{Key: keyKeyFile, Err: fmt.Errorf("%s must hold the unencrypted PEM key of %s: %w", t.KeyFile, t.CertFile, err)}
	}
	loaded.Certificates = []tls.Certificate{pair}
	return loaded, nil
}

func readCertificates(key, path string) ([]byte, *x509.CertPool, error) {
	text, err := readPEM(key, path)
	if err != nil {
		return nil, nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, nil, &Error{Key: key, Err: fmt.Errorf("%s holds no PEM certificate: convert a JKS, PKCS #12 or DER file to PEM", path)}
	}
	return text, pool, nil
}

func readPEM(key, path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, &Error{Key: key, Err: err}
	}
	// A byte order mark would hide the first block.
	return bytes.TrimPrefix(text, []byte("\uFEFF")), nil
}
