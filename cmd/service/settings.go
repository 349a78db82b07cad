package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/handlers/money"
)

// readSettings reads the --config file, and the files that it names for the chosen services.
// So a process needs no other service's secrets.
func readSettings(path string, all, chosen []*service) error {
	var keys []config.Key
	for _, s := range all {
		key := config.Text(s.name+".config", new(string))
		if slices.Contains(chosen, s) {
			key = pathKey(s.name+".config", filepath.Dir(path), &s.configPath).Required()
		}
		keys = append(append(keys, key), s.keys...)
	}
	if err := config.Read(path, keys); err != nil {
		return err
	}
	for _, s := range chosen {
		if err := s.loadConfig(); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) loadConfig() (err error) {
	if s.config, err = millrace.LoadConfig(s.configPath); err != nil {
		return err
	}
	if s.config.Service != s.name {
		return &config.Error{File: s.configPath, Key: "service", Err: fmt.Errorf("must be %s, since %[1]s.config names this file", s.name)}
	}
	if len(s.config.Kafka.Brokers) == 0 && !s.simulated() {
		return &config.Error{File: s.configPath, Key: "kafka.brokers", Err: errors.New("is required")}
	}
	return nil
}

// pathKey names a file that exists. A relative path starts at dir.
func pathKey(name, dir string, target *string) config.Key {
	var text string
	return config.Text(name, &text).Checked(func() error {
		if *target = text; !filepath.IsAbs(text) {
			*target = filepath.Join(dir, text)
		}
		_, err := os.Stat(*target)
		return err
	})
}

func percentKey(name string, target *money.Percent) config.Key {
	text := target.String()
	return config.Text(name, &text).Checked(func() error { return target.UnmarshalText([]byte(text)) })
}
