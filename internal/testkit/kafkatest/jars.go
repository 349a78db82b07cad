package kafkatest

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	copyDependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
	lockPoll         = 100 * time.Millisecond
)

//go:embed pom.xml
var pom string

// Jars returns the directory of Apache Kafka's jars in the user's cache, after fetching them
// with Maven if they are not there. Any number of processes may call it at once.
func Jars(ctx context.Context) (string, error) { return JarsOf(ctx, "kafka", pom) }

// JarsOf is Jars for the dependencies of any pom.xml.
func JarsOf(ctx context.Context, name, pom string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "millrace", fmt.Sprintf("%s-%.6x", name, sha256.Sum256([]byte(pom))))
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return "", fmt.Errorf("wait for another process to fetch %s: %w", name, err)
	}
	defer lock.Close()
	jars := filepath.Join(dir, "lib")
	if exists(jars) {
		return jars, nil
	}
	fmt.Fprintln(os.Stderr, "Fetching", name, "with Maven into", dir)
	return jars, fetchJars(ctx, pom, dir, jars)
}

// fetchJars renames last, so that an interrupted fetch is never taken for a whole one.
func fetchJars(ctx context.Context, pom, dir, jars string) error {
	partial := jars + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o600); err != nil {
		return err
	}
	maven := exec.CommandContext(ctx, "mvn", "-B", "-q", copyDependencies, "-DoutputDirectory="+partial)
	maven.Dir = dir
	if output, err := maven.CombinedOutput(); err != nil {
		return fmt.Errorf("fetch jars (`./task test` installs Java and Maven): %w\n%s", err, output)
	}
	return os.Rename(partial, jars)
}
