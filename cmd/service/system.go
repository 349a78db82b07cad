package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/simulated"
	"github.com/millrace/millrace/internal/handlers/simulated/bank"
	"github.com/millrace/millrace/internal/handlers/web"
)

// overview shows the services of this process.
type overview struct {
	consoles []console
	panel    *faultPanel // nil without the embedded broker
}

type console struct {
	name, path string
	metrics    prometheus.Gatherer
}

type systemState struct {
	Services []serviceState `json:"services"`
	Faults   *faults        `json:"faults"`
}

type serviceState struct {
	Name       string `json:"name"`
	Pending    int    `json:"pending"`
	Parked     int    `json:"parked"`
	Duplicates int    `json:"duplicates"`
	Console    string `json:"console"`
}

// registerOverview mounts each service's console and metrics, their figures, and the fault panel if kafka is not nil.
func registerOverview(ctx context.Context, h host, services []*service, kafka *broker.Broker) error {
	var o overview
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, s := range services {
		if s.simulated() {
			continue
		}
		prefix, metrics := consolePath+"/"+s.name, prometheus.NewRegistry()
		if err := metrics.Register(s.client.Metrics()); err != nil {
			return err
		}
		h.public.Handle(prefix+"/", http.StripPrefix(prefix, s.client.AdminHandler()))
		// The admin handler's own page knows nothing of the router.
		h.public.Handle("GET "+prefix+"/metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics, s.metrics, process}, promhttp.HandlerOpts{}))
		o.consoles = append(o.consoles, console{s.name, prefix + "/", metrics})
	}
	if kafka != nil {
		o.panel = &faultPanel{kafka: kafka, bank: simulated.Faults{DB: find(services, bank.Name).client.DB()}}
		// The broker starts with no faults, and so must the bank.
		if err := o.panel.bank.SetFlaky(ctx, false); err != nil {
			return err
		}
	}
	h.public.Handle("GET /api/system", web.Handler(h.log, o.getSystem))
	h.public.Handle("PUT /api/faults", web.Handler(h.log, o.putFaults))
	return nil
}

func (o overview) getSystem(w http.ResponseWriter, _ *http.Request) error {
	var state systemState
	for _, c := range o.consoles {
		figures, err := c.read()
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		state.Services = append(state.Services, figures)
	}
	if o.panel != nil {
		state.Faults = new(o.panel.current())
	}
	return web.Answer(w, http.StatusOK, state)
}

func (o overview) putFaults(w http.ResponseWriter, r *http.Request) error {
	if o.panel == nil {
		return &web.RequestError{Status: http.StatusNotFound, Message: "faults need the embedded broker in this process"}
	}
	in, err := web.Body(w, r)
	if err != nil {
		return err
	}
	now, err := o.panel.change(r.Context(), in)
	if err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, now)
}

func (c console) read() (serviceState, error) {
	families, err := c.metrics.Gather()
	state := serviceState{Name: c.name, Console: c.path}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			switch family.GetName() {
			case "millrace_database_up":
				if metric.GetGauge().GetValue() == 0 {
					return state, &web.RequestError{Status: http.StatusServiceUnavailable, Message: c.name + " cannot read its database"}
				}
			case "millrace_outbox_pending":
				state.Pending = int(metric.GetGauge().GetValue())
			case "millrace_inbox_parked":
				state.Parked = int(metric.GetGauge().GetValue())
			case "millrace_inbox_events_total":
				for _, label := range metric.GetLabel() {
					if label.GetName() == "outcome" && label.GetValue() == "duplicate" {
						state.Duplicates += int(metric.GetCounter().GetValue())
					}
				}
			}
		}
	}
	return state, err
}
