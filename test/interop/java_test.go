package interop_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	javaProgram = "testdata/Loans.java"
	javaKeys    = 10
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// manualBlocks returns the manual's code in one language.
func manualBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/languages.md"), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func TestTheManualQuotesTheTestedJava(t *testing.T) {
	t.Parallel()
	program := strings.ReplaceAll(readFile(t, javaProgram), "\n    ", "\n")
	for _, block := range manualBlocks(t, "java") {
		require.Contains(t, program, block)
	}
}

// javaService is a database whose schema came from `migrate --print`, as under Flyway.
type javaService struct {
	t       *testing.T
	db      *rig.Rig
	url     string
	brokers []string
	topic   string
}

func newJavaService(t *testing.T) javaService {
	t.Helper()
	s := javaService{t: t, url: dbtest.Postgres(t), brokers: kafkatest.Apache(t)}
	s.topic = kafkatest.Topic(t, s.brokers, 7)
	s.db = rig.Load(t, s.settings())
	schema := s.millrace("migrate", "--print")
	require.Zero(t, schema.Wait())
	s.db.Exec(schema.Stdout())
	s.db.Exec(manualBlocks(t, "sql")[0])
	s.db.Exec("CREATE TABLE loans (id text, java_partition integer); CREATE TABLE ledger (loan text, found_on integer, payload text)")
	return s
}

func (s javaService) settings() string {
	return settingsFile(s.t, s.url, fmt.Sprintf("brokers: %q", strings.Join(s.brokers, ",")))
}

func (s javaService) millrace(args ...string) *proctest.Child {
	s.t.Helper()
	return proctest.Start(s.t, proctest.Command{Path: proctest.Build(s.t, "cmd/millrace"), Args: append(args, "--config", s.settings())})
}

func (s javaService) java(mode string, more ...string) *proctest.Child {
	s.t.Helper()
	kafka, err := kafkatest.Jars(s.t.Context())
	require.NoError(s.t, err)
	jdbc, err := kafkatest.JarsOf(s.t.Context(), "jdbc", readFile(s.t, "testdata/pom.xml"))
	require.NoError(s.t, err)
	database, err := url.Parse(s.url)
	require.NoError(s.t, err)
	password, _ := database.User.Password()
	login := url.Values{"user": {database.User.Username()}, "password": {password}}
	return proctest.Start(s.t, proctest.Command{Path: "java", Args: append([]string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(kafka, "*") + ":" + filepath.Join(jdbc, "*"), javaProgram,
		mode, "jdbc:postgresql://" + database.Host + database.Path + "?" + login.Encode(), strings.Join(s.brokers, ","), s.topic,
	}, more...)})
}

// sendAsStranger sends a record with the given header names and values.
func (s javaService) sendAsStranger(key string, headers ...string) {
	s.t.Helper()
	producer, err := sarama.NewSyncProducer(s.brokers, nil)
	require.NoError(s.t, err)
	defer producer.Close()
	record := &sarama.ProducerMessage{Topic: s.topic, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder("{}")}
	for i := 0; i < len(headers); i += 2 {
		record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(headers[i]), Value: []byte(headers[i+1])})
	}
	_, _, err = producer.SendMessage(record)
	require.NoError(s.t, err)
}

// awaitCommitted waits until the Java group has committed past that many records.
func (s javaService) awaitCommitted(records int64) {
	s.t.Helper()
	admin, err := sarama.NewClusterAdmin(s.brokers, nil)
	require.NoError(s.t, err)
	defer admin.Close()
	require.Eventually(s.t, func() bool {
		offsets, err := admin.ListConsumerGroupOffsets("ledger:"+s.topic, nil)
		if err != nil {
			return false
		}
		var committed int64
		for _, partition := range offsets.Blocks[s.topic] {
			committed += partition.Offset
		}
		return committed >= records
	}, patience, 5*glance)
}

func TestJavaPublishesByJDBCAndAppliesEachEventOnceOnItsOwnPartition(t *testing.T) {
	t.Parallel()
	s := newJavaService(t)
	require.Zero(t, s.java("open", kafkatest.Topic(t, s.brokers, 7)).Wait())
	// Every event once more, as after a forwarder's crash.
	s.db.Exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, payload) SELECT id, topic, aggregate_key, type, payload FROM millrace_outbox")
	s.millrace("forward")
	for _, source := range []string{"north", "north", "south"} {
		s.sendAsStranger("cloud", "ce_source", source, "ce_id", "1")
		s.sendAsStranger("bare")
	}

	s.db.Exec("ALTER TABLE ledger ADD CONSTRAINT poison CHECK (loan <> 'заём')")
	failing := s.java("consume")
	require.Equal(t, 1, failing.Wait())
	require.Contains(t, failing.Output(), `violates check constraint "poison"`)
	s.db.Exec("ALTER TABLE ledger DROP CONSTRAINT poison")
	s.java("consume")
	s.awaitCommitted(2*javaKeys + 6)

	require.Equal(t, javaKeys, s.db.Count(`loans JOIN ledger ON loan = id AND payload = '{"loan":"' || id || '"}'`))
	require.Zero(t, s.db.Count("loans JOIN ledger ON loan = id AND found_on <> java_partition"), "events on another partition than Java's")
	require.Equal(t, 4, s.db.Count("ledger WHERE loan IN ('prêt-Zoë', 'заём', '贷款-3', '🏠')"))
	require.Equal(t, 2, s.db.Count("ledger WHERE loan = 'cloud'"))
	require.Equal(t, 3, s.db.Count("ledger WHERE loan = 'bare'"))
	require.Equal(t, javaKeys+5, s.db.Count("ledger"), "the event that was rolled back must not arrive")
}
