package interop_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// identity is a certificate and its key. bothFile holds the two.
type identity struct {
	certificate                 *x509.Certificate
	key                         *ecdsa.PrivateKey
	certFile, keyFile, bothFile string
}

func newAuthority(t *testing.T, name string) identity {
	t.Helper()
	return identity{}.issue(t, x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true})
}

// issue signs a certificate. The zero identity has it sign itself.
func (issuer identity) issue(t *testing.T, template x509.Certificate) identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(24 * time.Hour)
	}
	if issuer.key == nil {
		issuer = identity{certificate: &template, key: key}
	} else {
		template.Subject.CommonName = "lending"
	}
	signed, err := x509.CreateCertificate(rand.Reader, &template, issuer.certificate, key.Public(), issuer.key)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(signed)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	return identity{certificate, key, writeFile(t, "cert.pem", certPEM), writeFile(t, "key.pem", keyPEM), writeFile(t, "both.pem", keyPEM+certPEM)}
}

func TestOpenNamesTheKeyOfABadCertificateFile(t *testing.T) {
	t.Parallel()
	ours, other := newAuthority(t, "ours"), newAuthority(t, "other")
	absent, binary := filepath.Join(t.TempDir(), "absent.pem"), writeFile(t, "ca.der", string(ours.certificate.Raw))
	open := func(files millrace.TLSConfig) error {
		cfg := millrace.DefaultConfig()
		files.Enabled = true
		cfg.Service, cfg.Database.URL, cfg.Kafka.TLS = "lending", dbtest.SQLite(t), files
		client, err := millrace.Open(t.Context(), cfg)
		if err != nil {
			return err
		}
		return client.Close()
	}
	for want, files := range map[string]millrace.TLSConfig{
		"ca_file: open " + absent:                      {CAFile: absent},
		"ca_file: " + binary + " holds no PEM":         {CAFile: binary},
		"cert_file: open " + absent:                    {CertFile: absent, KeyFile: ours.keyFile},
		"cert_file: " + ours.keyFile + " holds no PEM": {CertFile: ours.keyFile, KeyFile: ours.certFile},
		"key_file: open " + absent:                     {CertFile: ours.certFile, KeyFile: absent},
		"key_file: " + other.keyFile + " must hold":    {CertFile: ours.certFile, KeyFile: other.keyFile},
	} {
		require.ErrorContains(t, open(files), "kafka.tls."+want)
	}

	text, err := os.ReadFile(ours.certFile)
	require.NoError(t, err)
	require.NoError(t, open(millrace.TLSConfig{CAFile: writeFile(t, "notepad.pem", "\uFEFF"+string(text))}))
}
