package pqconn

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// foreign is a parameter of another client. lib/pq would send it to the server as a run-time
// setting, where it ends the login, or is ignored by a proxy although it asks for protection.
type foreign struct {
	names    string   // in lower case, with spaces between
	needless []string // values that ask for what happens anyway
	becomes  string   // the parameter that means the same
	convert  func(value string) string
	remedy   string // for any other value
}

func foreignParameters() []foreign {
	const verify = "remove it and write sslmode=verify-full, which checks the server's certificate and name"
	return []foreign{
		{names: "schema", becomes: "search_path", convert: pq.QuoteIdentifier},
		{names: "currentschema", becomes: "search_path"},
		{names: "applicationname", becomes: "application_name"},
		{names: "connecttimeout", becomes: "connect_timeout"},

		// A pooler is recognised at login.
		{names: "pgbouncer", needless: []string{"true", "false"}, remedy: "remove it"},
		{names: "supa", needless: []string{"base-pooler.x"}, remedy: "remove it"},
		{names: "preparethreshold statement_cache_size statement_cache_capacity", needless: []string{"0"}, remedy: "remove it"},
		{names: "keepalives tcpkeepalive", needless: []string{"1", "true"}, remedy: "remove it: keepalives are always on"},
		{names: "sslcompression", needless: []string{"0"}, remedy: "remove it"},

		{names: "channel_binding channelbinding gssencmode", needless: []string{"disable", "prefer"}, remedy: verify},
		{names: "ssl requiressl usessl sslaccept sslfactory sslhostnameverifier uselibpqcompat", remedy: verify + ", or another sslmode"},
		{names: "require_auth requireauth requirepeer sslcrl sslcrldir", remedy: "the driver cannot make that check, so " + verify},
		{names: "sslcertmode", needless: []string{"allow"}, remedy: "remove it, and give sslcert and sslkey for a client certificate"},
		{names: "sslpassword sslidentity", remedy: "give sslcert and sslkey as PEM files, with the key unencrypted"},
		{names: "targetservertype", remedy: "remove it: among several hosts, the primary is chosen"},
		{names: "loadbalancehosts", remedy: "write load_balance_hosts=random, or remove it"},
		{names: "connection_limit pool_max_conns pool_size pool maxpoolsize", remedy: "remove it and set database.max_connections"},
		{names: "logintimeout", remedy: "write connect_timeout, in seconds"},
		{names: "socket_timeout sockettimeout", remedy: "write statement_timeout, in milliseconds"},
		{
			names: "pool_timeout pool_min_conns pool_min_idle_conns pool_max_conn_lifetime pool_max_conn_lifetime_jitter " +
				"pool_max_conn_idle_time pool_health_check_period max_connection_lifetime max_idle_connection_lifetime " +
				"default_query_exec_mode description_cache_capacity statement_cache_mode prefer_simple_protocol " +
				"preferquerymode rewritebatchedinserts stringtype defaultrowfetchsize gsslib gssdelegation " +
				"keepalives_idle keepalives_interval keepalives_count",
			remedy: "remove it: it tunes another driver",
		},
	}
}

// translateParameters leaves alone what it does not know, since that may be a run-time setting.
// Its errors show no value, which may be a secret.
func translateParameters(query url.Values) error {
	known := foreignParameters()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		i := slices.IndexFunc(known, func(f foreign) bool { return slices.Contains(strings.Fields(f.names), strings.ToLower(name)) })
		if i < 0 {
			continue
		}
		f, value := known[i], query.Get(name)
		query.Del(name)
		switch {
		case value == "", slices.Contains(f.needless, strings.ToLower(value)):
		case f.becomes == "":
			return fmt.Errorf("the parameter %s is not supported: %s", name, f.remedy)
		case query.Get(f.becomes) != "":
			return fmt.Errorf("the parameter %s sets %s a second time: keep one of them", name, f.becomes)
		case f.convert != nil:
			query.Set(f.becomes, f.convert(value))
		default:
			query.Set(f.becomes, value)
		}
	}
	return nil
}
