package kafkatest

import (
	"context"
	"maps"
	"strings"
)

// StartListeners starts one node with a PLAINTEXT listener, and one more for each name in
// protocols, which maps it to SSL, SASL_SSL or the like. It returns their addresses by name,
// which stand in for the cluster's Addrs.
func StartListeners(ctx context.Context, protocols, properties map[string]string) (*Cluster, map[string]string, error) {
	all := map[string]string{"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
	maps.Copy(all, protocols)
	addresses := map[string]string{}
	var listeners, mapping []string
	for name, protocol := range all {
		address, err := reserveAddress()
		if err != nil {
			return nil, nil, err
		}
		addresses[name] = address
		listeners, mapping = append(listeners, name+"://"+address), append(mapping, name+":"+protocol)
	}
	settings := map[string]string{
		"listeners":                      strings.Join(listeners, ","),
		"advertised.listeners":           strings.Join(listeners, ","),
		"listener.security.protocol.map": strings.Join(mapping, ","),
		"controller.quorum.voters":       "0@" + addresses["CONTROLLER"],
	}
	maps.Copy(settings, properties)
	cluster, err := StartCluster(ctx, ClusterOptions{Properties: settings})
	return cluster, addresses, err
}
