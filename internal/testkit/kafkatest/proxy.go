package kafkatest

import "github.com/millrace/millrace/internal/testkit/netfault"

// ProxiedAddrs is Addrs for clients that faults should reach: such a client talks to every
// node through that node's Proxy. Replication and the clients of Addrs are not affected.
func (c *Cluster) ProxiedAddrs() []string {
	addrs := make([]string, len(c.nodes))
	for i, n := range c.nodes {
		addrs[i] = n.proxy.Addr()
	}
	return addrs
}

// Proxy is what stands between a node and the clients of ProxiedAddrs. It outlasts the node's restarts.
func (c *Cluster) Proxy(node int) *netfault.Proxy { return c.nodes[node].proxy }

func (c *Cluster) startProxy(target string) (*netfault.Proxy, error) {
	return netfault.StartProtocol(target, func() netfault.Protocol {
		return &conversation{refusals: &c.refusals, lostAcks: &c.lostAcks, failures: map[int32][]byte{}}
	})
}
