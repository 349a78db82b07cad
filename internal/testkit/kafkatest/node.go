package kafkatest

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const (
	clusterID   = "bWlsbHJhY2UtdGVzdGluZw" // any 16 bytes, in base64
	maxReplicas = 3
	bootTimeout = 2 * time.Minute
)

// A node is both a broker and a controller.
type node struct {
	id                 int
	dir, jars          string
	broker, controller string // addresses
	behindProxy        string
	proxy              *netfault.Proxy // nil unless the cluster is proxied
	process            *proctest.Process
}

func (n *node) propertiesFile() string { return filepath.Join(n.dir, "server.properties") }

func (n *node) dataDir() string { return filepath.Join(n.dir, "data") }

func (n *node) properties(nodes []*node) map[string]string {
	voters := make([]string, len(nodes))
	for i, voter := range nodes {
		voters[i] = fmt.Sprintf("%d@%s", voter.id, voter.controller)
	}
	replicas := strconv.Itoa(min(len(nodes), maxReplicas))
	inSync := strconv.Itoa(min(len(nodes), maxReplicas)/2 + 1)
	return map[string]string{
		"node.id":                   strconv.Itoa(n.id),
		"process.roles":             "broker,controller",
		"controller.quorum.voters":  strings.Join(voters, ","),
		"controller.listener.names": "CONTROLLER",
		"listeners":                 "PLAINTEXT://" + n.broker + ",CONTROLLER://" + n.controller,
		"advertised.listeners":      "PLAINTEXT://" + n.broker,
		"log.dirs":                  n.dataDir(),

		"auto.create.topics.enable":                "false",
		"default.replication.factor":               replicas,
		"min.insync.replicas":                      inSync,
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            inSync,

		"group.initial.rebalance.delay.ms":     "0",
		"group.min.session.timeout.ms":         "100",
		"offsets.topic.num.partitions":         "1",
		"transaction.state.log.num.partitions": "1",
		"log.cleaner.dedupe.buffer.size":       "4194304", // The default is a third of our heap.
	}
}

func (n *node) configure(nodes []*node, extra map[string]string) error {
	properties := n.properties(nodes)
	if n.proxy != nil {
		properties["listeners"] += ",PROXIED://" + n.behindProxy
		properties["advertised.listeners"] += ",PROXIED://" + n.proxy.Addr()
		properties["listener.security.protocol.map"] = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT"
	}
	maps.Copy(properties, extra)
	var file []byte
	for name, value := range properties {
		file = fmt.Appendf(file, "%s=%s\n", name, value)
	}
	if err := os.Mkdir(n.dir, 0o750); err != nil {
		return err
	}
	return os.WriteFile(n.propertiesFile(), file, 0o600)
}

func (n *node) start(ctx context.Context) (err error) {
	if n.process, err = n.java("kafka.Kafka", n.propertiesFile()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	if _, err := n.process.WaitLine(ctx, regexp.MustCompile("Kafka Server started")); err != nil {
		n.process.Kill()
		return fmt.Errorf("start Kafka node %d: %w\n%s", n.id, err, n.process.Output())
	}
	return nil
}

func (n *node) java(class string, args ...string) (*proctest.Process, error) {
	options := []string{
		"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info", // says when it has started
		"-cp", filepath.Join(n.jars, "*"), class,
	}
	process, err := proctest.Launch(proctest.Command{Path: "java", Args: append(options, args...), Dir: n.dir})
	if err != nil {
		return nil, fmt.Errorf("start Java (`./task test` installs it): %w", err)
	}
	return process, nil
}

// reserveAddress finds a free port and leaves it in TIME_WAIT. Kafka can bind such a port, but
// for a minute the kernel gives it to nobody who asks for any, and Java needs seconds to start.
func reserveAddress() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return "", err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), server.Close()
}
