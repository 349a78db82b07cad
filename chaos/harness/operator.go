package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
)

// alarmStatus is how `status` exits when it has an alarm to show.
const alarmStatus = 3

// An operator runs the millrace program on the processes' own configuration.
type operator struct{ program, config string }

// ask runs a command, and decodes what it prints into answer.
func (o operator) ask(ctx context.Context, answer any, args ...string) error {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, o.program, append(args, "--json", "--config", o.config)...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != alarmStatus {
		return fmt.Errorf("millrace %v: %w: %s", args, err, &complaint)
	}
	return json.Unmarshal(output, answer)
}

// change runs a command that counts what it changed.
func (o operator) change(ctx context.Context, args ...string) (int, error) {
	var changed struct{ Count int }
	err := o.ask(ctx, &changed, args...)
	return changed.Count, err
}
