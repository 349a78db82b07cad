// Package debeziumtest runs the connector of config/debezium.yaml on a standalone Kafka Connect.
package debeziumtest

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const bootTimeout = 3 * time.Minute

//go:embed pom.xml
var pom string

// Options shape a Connect.
type Options struct {
	// DatabaseURL is a superuser's, for a migrated database on a server with wal_level=logical.
	DatabaseURL string
	Brokers     []string
	// Name names the connector, its slot and its heartbeat topic.
	Name string
	// Properties override the connector's.
	Properties map[string]string
	// Java holds options for the JVM.
	Java []string
}

// A Connect is a worker on loopback with one connector. It is removed by Close, or when this
// process ends. Its slot lasts as long as the database.
type Connect struct {
	*proctest.Process
	dir        *proctest.ScratchDir
	connectors string // their URL in the worker's API
	opts       Options
}

// Start sets up the database and the broker as docs/debezium.md says, and returns once the worker
// has accepted the connector. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Connect, error) {
	jars, err := kafkatest.JarsOf(ctx, "debezium", pom)
	if err != nil {
		return nil, err
	}
	dir, err := proctest.NewScratchDir("millrace-debezium-")
	if err != nil {
		return nil, err
	}
	c := &Connect{dir: dir, opts: opts}
	if err := setUp(ctx, dir.Path, opts); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if err := c.launch(ctx, jars, opts); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Connect) launch(ctx context.Context, jars string, opts Options) (err error) {
	args := slices.Concat(opts.Java, []string{
		"-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.log.org.apache.kafka.connect.runtime.rest.RestServer=info", // says where it listens
		"-Dorg.slf4j.simpleLogger.log.org.apache.kafka.connect.cli=info",                     // and when it has the connector
		"-cp", filepath.Join(jars, "*"), "org.apache.kafka.connect.cli.ConnectStandalone", workerFile, connectorFile,
	})
	if c.Process, err = proctest.Launch(proctest.Command{Path: "java", Args: args, Dir: c.dir.Path}); err != nil {
		return fmt.Errorf("start Java (`./task test` installs it): %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	listening, err := c.WaitLine(ctx, regexp.MustCompile(`REST server listening at (http://[0-9.:]+)`))
	if err == nil {
		c.connectors = listening[1] + "/connectors/"
		_, err = c.WaitLine(ctx, regexp.MustCompile("Created connector"))
	}
	if err != nil {
		return fmt.Errorf("start Kafka Connect: %w\n%s", err, c.Output())
	}
	return nil
}

// Stop ends the connector's task, which leaves its slot. The worker runs on.
func (c *Connect) Stop(ctx context.Context) error { return c.put(ctx, c.opts.Name+"/stop", nil) }

// Resume undoes Stop, and does not wait for the task to start.
func (c *Connect) Resume(ctx context.Context) error { return c.put(ctx, c.opts.Name+"/resume", nil) }

// RouteOnce adds a connector that sends the rows of a table in Debezium's own outbox layout, through
// the outbox router with its default headers. Each row goes to the topic that its aggregatetype names.
func (c *Connect) RouteOnce(ctx context.Context, name, table string) error {
	properties, err := connectionProperties(c.opts.DatabaseURL, name)
	if err != nil {
		return err
	}
	maps.Copy(properties, map[string]string{
		"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput",
		"table.include.list": table, "snapshot.mode": "initial_only",
		"key.converter":   "org.apache.kafka.connect.storage.StringConverter",
		"value.converter": "org.apache.kafka.connect.storage.StringConverter",
		"transforms":      "outbox", "transforms.outbox.type": "io.debezium.transforms.outbox.EventRouter",
		"transforms.outbox.route.topic.replacement":           "${routedByValue}",
		"transforms.outbox.table.fields.additional.placement": "type:header:eventType",
	})
	config, err := json.Marshal(properties)
	if err != nil {
		return err
	}
	return c.put(ctx, name+"/config", config)
}

func (c *Connect) put(ctx context.Context, path string, content []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.connectors+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("PUT /connectors/%s: %s: %s", path, response.Status, body)
	}
	return err
}

// Close kills the worker and deletes its offsets.
func (c *Connect) Close() error {
	if c.Process != nil {
		c.Kill()
	}
	return c.dir.Remove()
}
