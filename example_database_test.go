package millrace_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace"
)

func ExampleWithDatabasePassword() {
	// A real one asks a vault, or signs a token, as auth.BuildAuthToken does for Amazon RDS.
	fetchToken := func(context.Context) (string, error) { return "", errors.New("the vault is sealed") }

	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending", "postgres://app@db.invalid/lending?sslmode=verify-full"
	_, err := millrace.Open(context.Background(), cfg, millrace.WithDatabasePassword(fetchToken))
	fmt.Println(err)
	// Output: millrace: connect to the database: no new connection: WithDatabasePassword: the vault is sealed
}
