package order_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// rebuildCommands are those of the manual.
func rebuildCommands(t *testing.T) []string {
	page, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)### Rebuilding a read model\n.*?```sh\n(.*?)\n```").FindSubmatch(page)
	require.NotNil(t, block)
	return strings.Split(string(block[1]), "\n")
}

func configFile(r *rig.Rig) string {
	path := filepath.Join(r.T.TempDir(), "service.yaml")
	text := fmt.Sprintf("service: %s\ndatabase: {url: %q}\nkafka: {brokers: %q}\n", r.Config.Service, r.Config.Database.URL, r.Config.Kafka.Brokers)
	require.NoError(r.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheManualRebuildsAReadModelFromTheProducersOutbox(t *testing.T) {
	tool, commands := proctest.Build(t, "cmd/millrace"), rebuildCommands(t)
	inEveryWay(t, func(t *testing.T, s *scene) {
		producer := &scene{Rig: rig.Connect(t, s.Config), published: map[string]int{}}
		producer.Config.Service, producer.Config.Database.URL = "accounts", dbtest.SQLite(t)
		producer.Rig = producer.Replica()
		require.NoError(t, producer.Migrate(t.Context()))
		producer.Start()
		s.createTopic(nil)
		producer.send(3, "ann", "idle")
		ledger, other := s.consume("ledger").awaitEnd(), s.consume("other").awaitEnd()
		s.expire()

		here := strings.NewReplacer("loans", topic, "service.yaml", configFile(s.Rig), "producer.yaml", configFile(producer.Rig))
		for _, command := range commands {
			producer.send(1, "ann")
			if strings.Contains(command, "TRUNCATE") {
				s.Exec("DELETE FROM effects WHERE aggregate LIKE 'ledger/%'")
				continue
			} else if strings.Contains(command, "replay") {
				s.AwaitAtLeast(1, waitingRows)
			}
			run := proctest.Start(t, proctest.Command{Path: tool, Args: strings.Fields(here.Replace(command))[1:]})
			require.Zero(t, run.Wait(), command)
		}
		producer.send(1, "ann")
		producer.AwaitCount(0, rig.PendingRows)
		for _, c := range []consumer{ledger, other} {
			c.requireApplied(rig.Numbers(1, producer.published["ann"]), "ann")
			c.requireApplied(rig.Numbers(1, 3), "idle")
		}
		s.requireNothingHeld()
	})
}
