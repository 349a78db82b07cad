package millrace

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
)

// AdminHandler serves what admin.listen does: /healthz, /readyz, /metrics and the console.
// To mount it under a path, strip that: http.StripPrefix("/millrace", client.AdminHandler()).
// Without admin.token it serves only health and metrics.
func (c *Client) AdminHandler() http.Handler { return c.monitor.Handler() }

// Metrics returns the client's metrics, for a registry of the caller's own. Clients of
// different services can share one.
func (c *Client) Metrics() prometheus.Collector { return c.monitor.Collector() }
