package main

import (
	"os"
	"path/filepath"
	"runtime/pprof"
)

// profiled does work in this process, under the profiler if one was asked for.
func (t *trial) profiled(work func() error) error {
	if t.programs.profileDir == "" {
		return work()
	}
	return profileTo(filepath.Join(t.programs.profileDir, t.name+".pprof"), work)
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
