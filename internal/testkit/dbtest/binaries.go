package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const binariesVariable = "MILLRACE_TEST_POSTGRES_BIN"

// Binaries returns the directory that holds PostgreSQL's server programs.
func Binaries() (string, error) {
	if dir := os.Getenv(binariesVariable); dir != "" {
		if !holdsServer(dir) {
			return "", fmt.Errorf("%s is %q, which lacks initdb, pg_ctl or postgres", binariesVariable, dir)
		}
		return filepath.Abs(dir)
	}
	candidates := slices.Concat(onPath(), fromPgConfig(), inPackageDirectories())
	if i := slices.IndexFunc(candidates, holdsServer); i >= 0 {
		return candidates[i], nil
	}
	return "", errors.New("no PostgreSQL server is installed: run `./task test`, which installs one, or set " + binariesVariable)
}

func holdsServer(dir string) bool {
	for _, program := range []string{"initdb", "pg_ctl", "postgres"} {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err != nil {
			return false
		}
	}
	return true
}

func onPath() []string {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return nil
	}
	// A link may have been made for only some of the programs.
	if initdb, err = filepath.EvalSymlinks(initdb); err != nil {
		return nil
	}
	return []string{filepath.Dir(initdb)}
}

func fromPgConfig() []string {
	dir, err := exec.CommandContext(context.Background(), "pg_config", "--bindir").Output()
	if err != nil {
		return nil
	}
	return []string{strings.TrimSpace(string(dir))}
}

// inPackageDirectories lists what Debian and Homebrew keep off the PATH, newest first.
func inPackageDirectories() []string {
	var dirs []string
	for _, pattern := range []string{
		"/usr/lib/postgresql/[1-9][0-9]/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // Only a malformed pattern is an error.
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return dirs
}
