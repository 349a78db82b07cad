package pqconn

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

var errHostsTwice = errors.New("lists hosts, and has a host or port parameter too: write host:port,host:port alone")

// needsListing matches the lists of hosts that lib/pq cannot read. It does read a,b:6432, with one port for all.
var needsListing = regexp.MustCompile(`:.*,|,.*\[`)

// listHosts moves host:port,host:port into parameters, where lib/pq reads any list.
func listHosts(query url.Values, list string) {
	var hosts, ports []string
	for member := range strings.SplitSeq(list, ",") {
		server := url.URL{Host: member}
		hosts, ports = append(hosts, server.Hostname()), append(ports, cmp.Or(server.Port(), "5432"))
	}
	query.Set("host", strings.Join(hosts, ","))
	query.Set("port", strings.Join(ports, ","))
}

// startAt has cfg try the host at address first, so that not every dial waits for one that has died.
func startAt(cfg *pq.Config, address string) {
	i := slices.IndexFunc(cfg.Multi, func(h pq.ConfigMultihost) bool {
		return net.JoinHostPort(h.Host, strconv.Itoa(int(h.Port))) == address
	})
	if i < 0 {
		return
	}
	chosen := cfg.Multi[i]
	cfg.Multi = slices.Clone(cfg.Multi)
	cfg.Multi[i] = pq.ConfigMultihost{Host: cfg.Host, Hostaddr: cfg.Hostaddr, Port: cfg.Port}
	cfg.Host, cfg.Hostaddr, cfg.Port = chosen.Host, chosen.Hostaddr, chosen.Port
}
