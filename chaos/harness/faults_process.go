package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	downtime = 500 * time.Millisecond
	// freezeTime outlasts a lease, a session, and the time that a handler may hold its locks.
	freezeTime   = 4500 * time.Millisecond
	killedStatus = 128 + int(syscall.SIGKILL)
)

type memberFault func(context.Context, *strike, *member) (string, error)

func processFaults() []fault {
	on := func(role, name string, length time.Duration, inject memberFault) fault {
		return fault{name: role + "-" + name, lane: processLane, length: length, inject: func(ctx context.Context, s *strike) (string, error) {
			// The first of each role is never killed, so that a leak has the whole run to show.
			mortal := s.fleet.running(role)[1:]
			victim := mortal[s.pick%uint64(len(mortal))]
			evidence, err := inject(ctx, s, victim)
			return fmt.Sprint(victim, " ", evidence), err
		}}
	}
	faults := []fault{
		on(writer, "kill-after-commit", time.Second, killAtTrap),
		on(consumer, "frozen-in-transaction", freezeTime, freezeAtTrap),
		on(worker, "frozen-in-transaction", freezeTime, freezeAtTrap),
		{name: "consumer-churn", lane: processLane, length: 4 * time.Second, inject: churn},
		{name: "rolling-restart", lane: processLane, length: 8 * time.Second, inject: replaceInTurn},
	}
	for _, role := range roles() {
		faults = append(faults, on(role, "kill", time.Second, kill), on(role, "term", time.Second, terminate), on(role, "stop", freezeTime, freeze))
	}
	return faults
}

func (s *strike) replace(ctx context.Context, m *member) error {
	hold(ctx, downtime)
	_, err := s.fleet.start(ctx, m.role, m.number)
	return err
}

func kill(ctx context.Context, s *strike, m *member) (string, error) {
	m.kill()
	return "died of SIGKILL", errors.Join(m.awaitExit(ctx, killedStatus), s.replace(ctx, m))
}

func terminate(ctx context.Context, s *strike, m *member) (string, error) {
	return "exited with 0 on SIGTERM", errors.Join(m.terminate(ctx), s.replace(ctx, m))
}

func replaceInTurn(ctx context.Context, s *strike) (string, error) {
	restarted := 0
	for _, role := range roles() {
		for _, m := range s.fleet.running(role)[1:] {
			if _, err := terminate(ctx, s, m); err != nil {
				return "", err
			}
			restarted++
		}
	}
	return fmt.Sprint(restarted, " processes exited with 0 on SIGTERM and were replaced, one after another"), nil
}

func killAtTrap(ctx context.Context, s *strike, m *member) (string, error) {
	if err := m.spring(ctx, "freeze", syscall.SIGUSR1); err != nil {
		return "", err
	}
	return kill(ctx, s, m)
}

func freeze(ctx context.Context, _ *strike, m *member) (string, error) {
	if err := m.Signal(syscall.SIGSTOP); err != nil {
		return "", err
	}
	return thawLater(ctx, m)
}

func freezeAtTrap(ctx context.Context, _ *strike, m *member) (string, error) {
	if err := m.spring(ctx, "freeze", syscall.SIGUSR1); err != nil {
		return "", err
	}
	return thawLater(ctx, m)
}

func thawLater(ctx context.Context, m *member) (string, error) {
	err := await(ctx, "the process to stop", func() error {
		state, err := exec.CommandContext(ctx, "ps", "-o", "stat=", "-p", strconv.Itoa(m.PID())).Output()
		return errors.Join(err, expect(strings.Contains(string(state), "T")))
	})
	hold(ctx, freezeTime)
	return fmt.Sprint("was stopped for ", freezeTime), errors.Join(err, m.Signal(syscall.SIGCONT))
}

// churn slows the handlers, and has one more consumer join the group and leave it.
func churn(ctx context.Context, s *strike) (string, error) {
	if err := s.fleet.springAll(ctx, consumer, "slow", syscall.SIGUSR2); err != nil {
		return "", err
	}
	guest, err := s.fleet.start(ctx, consumer, replicasOf(consumer))
	if err != nil {
		return "", err
	}
	// Its handler runs only once it has been given a partition.
	if err := guest.spring(ctx, "slow", syscall.SIGUSR2); err != nil {
		return "", err
	}
	err = errors.Join(guest.terminate(ctx), s.fleet.signalAll(consumer, syscall.SIGHUP))
	return fmt.Sprint(guest, " joined, handled an event and left, under slow handlers"), err
}
