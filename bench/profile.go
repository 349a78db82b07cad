package main

import (
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"
)

// profiled does work in this process, under the profiler if one was asked for.
func (t *trial) profiled(work func() error) error {
	if t.programs.profileDir == "" {
		return work()
	}
	return profileTo(filepath.Join(t.programs.profileDir, t.name+".pprof"), work)
}

// timed is profiled with a clock, which leaves out the profiler's start and end.
func (t *trial) timed(work func() error) (elapsed time.Duration, err error) {
	err = t.profiled(func() error {
		began := time.Now()
		defer func() { elapsed = time.Since(began) }()
		return work()
	})
	return elapsed, err
}

func profileTo(file string, work func() error) error {
	profile, err := os.Create(file)
	if err != nil {
		return err
	}
	defer profile.Close()
	if err := pprof.StartCPUProfile(profile); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}
