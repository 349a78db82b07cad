package kafka

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/config"
)

// dialer gives sarama, which takes no context, connections that end with one. It also does
// the TLS that sarama would, to read the certificate files anew and to say why one fails.
type dialer struct {
	ctx     context.Context // Dial has no parameter for it
	timeout time.Duration
	tls     config.TLS
	login   config.SASL
	refused *refusals
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	// The settings were checked, but the cluster can name other brokers.
	if err := config.CheckCleartext(d.tls, d.login, address); err != nil {
		return nil, err
	}
	if err := d.refused.recent(address); err != nil {
		return nil, err
	}
	failed := func(err error) error { return d.failed(address, err) }
	ctx, cancel := context.WithTimeout(d.ctx, d.timeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, failed(err)
	}
	conn := &brokerConn{Conn: raw, failed: failed, forget: context.AfterFunc(d.ctx, func() { _ = raw.Close() })}
	if d.tls.Enabled {
		if err := conn.secure(ctx, d.tls, address); err != nil {
			_ = conn.Close()
			return nil, failed(err)
		}
	}
	if d.login.PasswordFile != "" && strings.EqualFold(d.login.Mechanism, config.Plain) {
		return plainLoginConn{Conn: conn, login: d.login}, nil
	}
	return conn, nil
}

// failed shares a refusal, unless this client has ended. Where a name has several addresses,
// a cancelled dial reports the refusal of the first, although the next may be healthy.
func (d dialer) failed(address string, err error) error {
	if d.ctx.Err() == nil {
		d.refused.note(address, err)
	}
	return err
}

// brokerConn explains the failures that come before the broker's first answer.
type brokerConn struct {
	net.Conn
	failed   func(error) error
	forget   func() bool
	answered atomic.Bool
	// silent is the timeout of the first answer. sarama would ask twice more, and wait as long each time.
	silent atomic.Pointer[error]
	// ifHungUp is set once the broker asks for a certificate. TLS 1.3 gives the verdict
	// only after the handshake, to the first read or write.
	ifHungUp error
}

func (c *brokerConn) secure(ctx context.Context, settings config.TLS, address string) error {
	cfg, err := config.LoadTLS(settings)
	if err != nil {
		return err
	}
	if cfg.ServerName == "" {
		cfg.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
	}
	// Go's own choice withholds a certificate whose issuer the broker does not list.
	cfg.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if len(cfg.Certificates) == 0 {
			c.ifHungUp = errNoClientCertificate
			return &tls.Certificate{}, nil
		}
		c.ifHungUp = errClientCertificate
		return &cfg.Certificates[0], nil
	}
	secured := tls.Client(c.Conn, cfg)
	if err := secured.HandshakeContext(ctx); err != nil {
		if c.ifHungUp != nil {
			return c.explain(err)
		}
		return explainHandshake(err)
	}
	c.Conn = secured
	return nil
}

func (c *brokerConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if !c.answered.Load() && errors.Is(err, os.ErrDeadlineExceeded) {
		c.silent.Store(new(err))
	}
	// As the size of a Kafka answer, the start of a TLS alert would be over 300 MB.
	const tlsAlert = "\x15\x03"
	if n > 0 && !c.answered.Swap(true) && bytes.HasPrefix(into[:n], []byte(tlsAlert)) {
		// sarama gives a connection up, and keeps the error, only if that is the network's.
		return 0, &net.OpError{Op: "read", Net: "tcp", Err: errTLSExpected}
	}
	return n, c.explain(err)
}

func (c *brokerConn) Write(data []byte) (int, error) {
	if err := c.silent.Load(); err != nil {
		return 0, *err
	}
	n, err := c.Conn.Write(data)
	return n, c.explain(err)
}

func (c *brokerConn) explain(err error) error {
	if err == nil || c.answered.Load() {
		return err
	}
	if alert, ok := errors.AsType[*net.OpError](err); c.ifHungUp != nil && (hungUp(err) || (ok && alert.Op == "remote error")) {
		err = because(c.ifHungUp, err)
	}
	return c.failed(err)
}

func (c *brokerConn) Close() error {
	c.forget()
	return c.Conn.Close()
}
