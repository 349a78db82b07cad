package kafkatest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// format gives the node empty storage. Kafka's tool takes a JVM of its own, and what it writes
// depends only on the ids and the features, so a copy is kept beside the jars.
func (n *node) format(ctx context.Context, features []string) error {
	key := sha256.Sum256(fmt.Append(nil, clusterID, n.id, features))
	kept := filepath.Join(filepath.Dir(n.jars), fmt.Sprintf("storage-%.6x", key))
	if exists(kept) {
		return os.CopyFS(n.dataDir(), os.DirFS(kept))
	}
	if err := n.runStorageTool(ctx, features); err != nil {
		return err
	}
	return keepCopy(n.dataDir(), kept)
}

func (n *node) runStorageTool(ctx context.Context, features []string) error {
	args := []string{"format", "--cluster-id", clusterID, "--config", n.propertiesFile()}
	for _, feature := range features {
		args = append(args, "--feature", feature)
	}
	tool, err := n.java("kafka.tools.StorageTool", args...)
	if err != nil {
		return err
	}
	defer tool.Kill()
	code, err := tool.Wait(ctx)
	if err == nil && code != 0 {
		return fmt.Errorf("format Kafka's storage: exit code %d\n%s", code, tool.Output())
	}
	return err
}

// keepCopy renames last, so that an interrupted copy is never taken for a whole one.
func keepCopy(dir, kept string) error {
	partial, err := os.MkdirTemp(filepath.Dir(kept), "partial-storage-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }() // It is gone unless a step failed.
	if err := os.CopyFS(partial, os.DirFS(dir)); err != nil {
		return err
	}
	if err := os.Rename(partial, kept); err != nil && !exists(kept) { // Another process may have been first.
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
