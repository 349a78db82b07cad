package millrace

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
)

// AdminHandler serves what admin.listen does: /healthz, /readyz, /metrics and the console.
// To mount it under a path, strip that: http.StripPrefix("/millrace", client.AdminHandler()).
// Without admin.token, the console answers only on loopback. Behind a proxy or a sidecar set the
// token, since their requests cannot always be told from local ones.
func (c *Client) AdminHandler() http.Handler { return c.monitor.Handler() }

// Metrics returns the client's metrics, for a registry of the caller's own. Clients of
// different services can share one.
func (c *Client) Metrics() prometheus.Collector { return c.monitor.Collector() }
