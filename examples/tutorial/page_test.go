package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestThePageShowsTheseFiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	var shown []string
	for _, block := range regexp.MustCompile("(?s)([^\n]*)\n\n```(?:go|yaml)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		name := regexp.MustCompile("`(.+)`:$").FindStringSubmatch(block[1])
		require.NotNil(t, name, "no file is named before a block: %s", block[1])
		file, err := os.ReadFile(name[1])
		require.NoError(t, err)
		require.Equal(t, string(file), block[2])
		shown = append(shown, name[1])
	}
	require.ElementsMatch(t, []string{"loans.go", "ledger.go", "ledger_test.go", "main.go", "lending.yaml"}, shown)
}

func TestALoanOpenedWhileKafkaIsDownIsPaidAfterARestart(t *testing.T) {
	dir, kafka := t.TempDir(), kafkatest.Fake(t, broker.Options{})
	program := filepath.Join(dir, "tutorial")
	output, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.CopyFS(dir, os.DirFS(".")))
	firstLine := func(args ...string) string {
		ctx, kill := context.WithTimeout(t.Context(), time.Minute)
		defer kill()
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"KAFKA_BROKER=" + kafka.Addrs()[0]}, t.Output()
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		kill()
		_ = cmd.Wait() // it was killed
		return line
	}

	kafka.Stop()
	require.Equal(t, "opened loan-1\n", firstLine("loan-1"))
	require.NoError(t, kafka.Resume())
	require.Contains(t, firstLine(), "paid loan-1 under the key")
}
