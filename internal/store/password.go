package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store/pqconn"
)

// Option changes how a store logs in.
type Option func(*pqconn.Password, config.Database) error

// WithPassword has get supply the password of each new connection.
func WithPassword(get func(context.Context) (string, error)) Option {
	return func(password *pqconn.Password, cfg config.Database) error {
		const source = "WithDatabasePassword"
		if get == nil {
			return errors.New(source + ": the function is nil")
		}
		if cfg.PasswordFile != "" {
			return errors.New(source + " is set, and so is database.password_file: remove one of them")
		}
		if err := config.CheckPasswordFits(cfg.URL); err != nil {
			return fmt.Errorf("%s %w", source, err)
		}
		*password = pqconn.Password{Source: source, Get: get}
		return nil
	}
}

func findPassword(cfg config.Database, opts []Option) (password pqconn.Password, err error) {
	if cfg.PasswordFile != "" {
		password = pqconn.Password{
			Source: "database.password_file",
			Get:    func(context.Context) (string, error) { return config.ReadPassword(cfg) },
		}
	}
	for _, opt := range opts {
		if err := opt(&password, cfg); err != nil {
			return password, err
		}
	}
	return password, nil
}
