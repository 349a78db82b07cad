package dbtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// janitorScript waits for its standard input to close, which the kernel does however this process ends.
const janitorScript = `read -r _; "$1/pg_ctl" stop -D "$2/data" -m immediate; rm -rf "$2"`

// A sandbox is a temporary directory and an account that PostgreSQL accepts.
// Neither the directory nor a server in it outlasts this process.
type sandbox struct {
	bin, dir string
	account  *syscall.Credential // nil is our own
	janitor  *exec.Cmd
	lifeline io.Closer
}

func newSandbox() (*sandbox, error) {
	bin, err := Binaries()
	if err != nil {
		return nil, err
	}
	s := &sandbox{bin: bin}
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		if s.account, err = unprivilegedAccount(); err != nil {
			return nil, err
		}
		parent = "/tmp" // Root's TMPDIR may be closed to that account.
	}
	if s.dir, err = os.MkdirTemp(parent, "millrace-postgres-"); err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func (s *sandbox) prepare() (err error) {
	if err := s.own("."); err != nil {
		return err
	}
	s.janitor = s.command("/bin/sh", "-c", janitorScript, "janitor", s.bin, s.dir)
	s.janitor.SysProcAttr.Setpgid = true // Ctrl-C must not reach it.
	if s.lifeline, err = s.janitor.StdinPipe(); err != nil {
		return err
	}
	return s.janitor.Start()
}

// own gives a file that this process made to the server's account.
func (s *sandbox) own(name string) error {
	if s.account == nil {
		return nil
	}
	return os.Chown(s.path(name), int(s.account.Uid), int(s.account.Gid))
}

// unprivilegedAccount exists because PostgreSQL refuses to run as root.
func unprivilegedAccount() (*syscall.Credential, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL refuses to run as root, and there is no other account: %w", err)
	}
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (s *sandbox) command(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Dir = s.dir
	// The developer's own PG* variables and locale must not reach the server.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "PGDATA=" + s.path("data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	return cmd
}

// run runs one of PostgreSQL's programs to its end.
func (s *sandbox) run(program string, args ...string) error {
	if output, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, args[0], err, output)
	}
	return nil
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) remove() error {
	return errors.Join(s.lifeline.Close(), s.janitor.Wait())
}
