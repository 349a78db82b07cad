package debeziumtest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	_ "github.com/lib/pq" // the "postgres" driver
	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	workerFile    = "worker.properties"
	connectorFile = "connector.json"

	createPublication = `CREATE PUBLICATION millrace FOR TABLE millrace_outbox WITH (publish = 'insert')`

	workerProperties = `bootstrap.servers=%s
listeners=http://127.0.0.1:0
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
offset.storage.file.filename=offsets
offset.flush.interval.ms=1000
plugin.discovery=service_load
`
)

func setUp(ctx context.Context, dir string, opts Options) error {
	properties, err := connectorProperties(ctx, opts)
	if err != nil {
		return err
	}
	connector, err := json.Marshal(properties)
	if err != nil {
		return err
	}
	db, err := sql.Open("postgres", opts.DatabaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, createPublication); err != nil {
		return err
	}
	return errors.Join(
		kafkatest.CreateTopic(ctx, opts.Brokers, "__debezium-heartbeat."+opts.Name, 1, nil),
		os.WriteFile(filepath.Join(dir, workerFile), fmt.Appendf(nil, workerProperties, strings.Join(opts.Brokers, ",")), 0o600),
		os.WriteFile(filepath.Join(dir, connectorFile), connector, 0o600),
	)
}

func connectorProperties(ctx context.Context, opts Options) (map[string]string, error) {
	properties, err := shippedProperties(ctx)
	if err != nil {
		return nil, fmt.Errorf("read config/debezium.yaml: %w", err)
	}
	connection, err := connectionProperties(opts.DatabaseURL, opts.Name)
	maps.Copy(properties, connection)
	maps.Copy(properties, opts.Properties)
	return properties, err
}

func connectionProperties(databaseURL, name string) (map[string]string, error) {
	database, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	password, _ := database.User.Password()
	return map[string]string{
		"name": name, "topic.prefix": name, "slot.name": name,
		"database.hostname": database.Hostname(), "database.port": database.Port(), "database.dbname": path.Base(database.Path),
		"database.user": database.User.Username(), "database.password": password,
	}, nil
}

func shippedProperties(ctx context.Context) (properties map[string]string, err error) {
	goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(string(goMod)), "config", "debezium.yaml"))
	if err != nil {
		return nil, err
	}
	err = yaml.Unmarshal(text, &properties)
	return properties, err
}
