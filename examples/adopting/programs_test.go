package adopting

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func guideBlocks(t *testing.T, language string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/adopting.md"), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func TestTheGuidesDiffTurnsTheStockServiceIntoTheOneOnMillrace(t *testing.T) {
	afterImports := func(path string) string {
		_, code, _ := strings.Cut(read(t, path), "\n)\n")
		return code
	}
	diffs := guideBlocks(t, "diff")
	require.Len(t, diffs, 1)
	code := afterImports("stock/main.go")
	for hunk := range strings.SplitSeq(diffs[0], "@@\n") {
		var before, after string
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		require.Equal(t, 1, strings.Count(code, before), before)
		code = strings.Replace(code, before, after, 1)
	}
	require.Equal(t, afterImports("millrace/main.go"), code)
}

func TestAServiceMovesToMillraceAndBackAndOnlyThereAbsorbsARepeat(t *testing.T) {
	programs := t.TempDir()
	output, err := exec.Command("go", "build", "-o", programs, "./stock", "./millrace").CombinedOutput()
	require.NoError(t, err, "%s", output)
	cluster := kafkatest.Fake(t, broker.Options{})
	require.NoError(t, cluster.CreateTopic("loans", 1, nil))
	brokers := cluster.Addrs()
	url := ownServer(t)
	s := open(t, url, brokers)
	_, err = s.DB().Exec("CREATE TABLE loans (id text); CREATE TABLE ledger (step serial, loan text)")
	require.NoError(t, err)

	var records int64
	awaitNextRecord := func() {
		records++
		require.Eventually(t, func() bool { return kafkatest.Offset(t, brokers, "ledger", "loans", 0) == records }, time.Minute, 50*time.Millisecond)
	}
	openAndRepeat := func(program, loan, backlog string) {
		running := proctest.Start(t, proctest.Command{
			Path: filepath.Join(programs, program), Args: []string{loan}, Env: []string{"DATABASE_URL=" + url, "KAFKA_BROKERS=" + brokers[0]},
		})
		awaitNextRecord()
		repeatLastRecord(t, brokers, loan)
		awaitNextRecord()
		s.awaitZero(backlog)
		running.Signal(syscall.SIGINT)
		require.Zero(t, running.Wait())
	}
	stockBacklog := guideBlocks(t, "sql")[1]
	openAndRepeat("stock", "before", stockBacklog)
	openAndRepeat("millrace", "during", millraceBacklog)
	openAndRepeat("stock", "after", stockBacklog)

	var booked string
	require.NoError(t, s.DB().QueryRow("SELECT string_agg(loan, ' ' ORDER BY step) FROM ledger").Scan(&booked))
	require.Equal(t, "before before during after after", booked)
	require.Equal(t, 3, s.count("SELECT count(*) FROM loans"))
}

// repeatLastRecord does what a forwarder does after it has missed an acknowledgement.
func repeatLastRecord(t *testing.T, brokers []string, key string) {
	records := kafkatest.Records(t, brokers, "loans")
	last := records[len(records)-1]
	require.Equal(t, key, string(last.Key))
	repeat := message.NewMessage(last.Headers[kafka.UUIDHeaderKey], last.Value)
	repeat.Metadata = last.Headers
	delete(repeat.Metadata, kafka.UUIDHeaderKey)
	keyed := kafka.NewWithPartitioningMarshaler(func(string, *message.Message) (string, error) { return key, nil })
	publisher, err := kafka.NewPublisher(kafka.PublisherConfig{Brokers: brokers, Marshaler: keyed}, nil)
	require.NoError(t, err)
	defer publisher.Close()
	require.NoError(t, publisher.Publish("loans", repeat))
}
