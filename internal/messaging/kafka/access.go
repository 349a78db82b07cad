package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
)

// Why a broker that is up lets no connection in, each with the setting to mend.
var (
	errUntrusted           = errors.New("the broker's certificate is not trusted: set kafka.tls.ca_file to the authority that signed it")
	errMisnamed            = errors.New("the broker's certificate is for another name: check kafka.brokers and kafka.tls.server_name")
	errBrokerCertificate   = errors.New("the broker's certificate is not valid")
	errNoClientCertificate = errors.New("the broker requires a client certificate: set kafka.tls.cert_file and kafka.tls.key_file")
	errClientCertificate   = errors.New("the broker rejected our client certificate: check the issuer and dates of kafka.tls.cert_file")
	errTLSExpected         = errors.New("this port requires TLS: set kafka.tls.enabled")
	errTLSUnexpected       = errors.New("the TLS handshake was not answered, as on a plaintext port: check the port and kafka.tls.enabled")
	errCredentials         = errors.New("wrong user name or password: check kafka.sasl.username and kafka.sasl.password")
	errToken               = errors.New("the broker refused our token: check that it has not expired, and its issuer, audience and scope")
	errMechanism           = errors.New("this port does not offer our SASL mechanism: check kafka.sasl.mechanism")
	errSASLUnexpected      = errors.New("this port does not use SASL: check the port, or remove kafka.sasl")
	errSASLExpected        = errors.New("the broker hung up after its greeting, as a port that requires SASL does: check kafka.sasl")
)

// credentialError says why there was no password or token to log in with. It is a net.Error, since
// only then does sarama drop the connection, which is left in the middle of a login. It hides
// its cause's type, which says nothing of Kafka.
type credentialError struct{ cause error }

func (e credentialError) Error() string { return "cannot log in: " + e.cause.Error() }
func (credentialError) Timeout() bool   { return false }
func (credentialError) Temporary() bool { return false }

func because(reason, evidence error) error { return fmt.Errorf("%w (%w)", reason, evidence) }

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func explainHandshake(err error) error {
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return because(errUntrusted, err)
	case errors.As(err, new(x509.HostnameError)):
		return because(errMisnamed, err)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return because(errBrokerCertificate, err)
	case hungUp(err), errors.As(err, new(tls.RecordHeaderError)):
		return because(errTLSUnexpected, err)
	}
	return fmt.Errorf("TLS handshake: %w", err)
}

// loginRefusal returns why the broker refused our SASL login, or nil if err is something else.
func loginRefusal(err error, mechanism string) error {
	switch {
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed) && strings.EqualFold(mechanism, config.OAuthBearer):
		return because(errToken, err)
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed):
		return because(errCredentials, err)
	case errors.Is(err, sarama.ErrUnsupportedSASLMechanism):
		return errMechanism
	case errors.Is(err, sarama.ErrIllegalSASLState):
		return errSASLUnexpected
	}
	return nil
}

// explainFirstRequest knows that Kafka gives no reason to a client that has not logged in.
func explainFirstRequest(err error, login config.SASL) error {
	if login.Mechanism == "" && hungUp(err) {
		return because(errSASLExpected, err)
	}
	return err
}
