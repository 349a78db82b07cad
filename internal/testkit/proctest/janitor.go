package proctest

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A janitor is a shell that runs a script once its standard input closes,
// which the kernel does however this process ends.
type janitor struct {
	shell    *exec.Cmd
	lifeline io.WriteCloser
}

func startJanitor(script, argument string) (*janitor, error) {
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", "read -r _ || { "+script+"; }", "janitor", argument)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not reach it.
	lifeline, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{shell: shell, lifeline: lifeline}, shell.Start()
}

// dismiss ends the janitor without running its script.
func (j *janitor) dismiss() error {
	_, err := io.WriteString(j.lifeline, "\n")
	return errors.Join(err, j.shell.Wait())
}

// A ScratchDir is a temporary directory that is deleted by Remove, or when this process ends.
type ScratchDir struct {
	Path    string
	janitor *janitor
}

// NewScratchDir creates a directory whose name starts with prefix.
func NewScratchDir(prefix string) (*ScratchDir, error) {
	path, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, err
	}
	// The second try is for a process that wrote there as it was being killed.
	janitor, err := startJanitor(`rm -rf "$1" || { sleep 1; rm -rf "$1"; }`, path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &ScratchDir{Path: path, janitor: janitor}, nil
}

// Remove deletes the directory and all in it.
func (d *ScratchDir) Remove() error {
	return errors.Join(os.RemoveAll(d.Path), d.janitor.dismiss())
}
