package database_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const listeners = "pg_stat_activity WHERE query LIKE 'LISTEN%'"

func TestAServiceOutlivesAChangeOfItsPassword(t *testing.T) {
	rig.NeedsOwnPool(t, "its owner logs in")
	t.Parallel()
	const first, second = "hunter2-first", ` hunter2 '\&+%#é `
	server, url := dbtest.Guarded(t, first)
	file := filepath.Join(t.TempDir(), "password")
	save := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }
	save(first + "\n")
	byFile := rig.New(t, url, func(c *millrace.Config) { c.Database.PasswordFile = file })
	byFile.HandleLoans(rig.Apply)
	byFile.Start()

	vault := filepath.Join(t.TempDir(), "vault")
	require.NoError(t, os.WriteFile(vault, []byte(first), 0o600))
	settings := &rig.Rig{T: t, Config: byFile.Config, Logs: &rig.LogBuffer{}}
	settings.Config.Database.PasswordFile = ""
	byFunction := settings.Replica(millrace.WithDatabasePassword(func(context.Context) (string, error) {
		text, err := os.ReadFile(vault)
		return string(text), err
	}))
	byFunction.Start()
	byFile.AwaitCount(2, listeners)

	require.NoError(t, server.ChangePassword(t.Context(), second))
	for r, source := range map[*rig.Rig]string{byFile: "database.password_file", byFunction: "WithDatabasePassword"} {
		r.AwaitLog("the password from " + source + " was refused")
	}
	save("\uFEFF" + second + "\r\n")
	require.NoError(t, os.WriteFile(vault, []byte(second), 0o600))
	for _, r := range []*rig.Rig{byFile, byFunction} {
		r.Await("a connection", func() bool { return r.DB().PingContext(t.Context()) == nil })
		r.Publish(rig.Event("loan-1", "after"))
	}
	byFile.AwaitCount(2, "effects")
	byFile.AwaitCount(2, listeners)
	require.NotContains(t, byFile.Logs.String()+byFunction.Logs.String(), "hunter2")
}

func TestOpenNamesWhatIsWrongWithAPasswordsSource(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	own, err := sql.Open("postgres", url)
	require.NoError(t, err)
	defer own.Close()
	giving := func(password string, err error) millrace.Option {
		return millrace.WithDatabasePassword(func(context.Context) (string, error) { return password, err })
	}
	good := giving("hunter2", nil)
	refusal := func(url, file string, opts ...millrace.Option) error {
		cfg := millrace.DefaultConfig()
		cfg.Service, cfg.Database.URL, cfg.Database.PasswordFile = "lending", url, file
		_, err := millrace.Open(t.Context(), cfg, opts...)
		return err
	}
	holding := func(text string) string {
		file := filepath.Join(t.TempDir(), "password")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		return file
	}
	const unused = "postgres://app@127.0.0.1:1/unused"
	for _, c := range []struct {
		err  error
		want string
	}{
		{refusal(dbtest.SQLite(t), "", good), "WithDatabasePassword is for PostgreSQL"},
		{refusal(dbtest.SQLite(t), "file"), "database.password_file: is for PostgreSQL"},
		{refusal("", "", good, millrace.WithDB(own)), "WithDatabasePassword needs database.url"},
		{refusal("", "file", millrace.WithDB(own)), "database.password_file: needs database.url"},
		{refusal(url, holding("hunter2"), good), "and so is database.password_file"},
		{refusal("postgres://app:hunter2@127.0.0.1:1/unused", "", good), "holds a password too"},
		{refusal(unused+"?password=hunter2", "file"), "holds a password too"},
		{refusal(url, "", millrace.WithDatabasePassword(nil)), "the function is nil"},
		{refusal(url, "", giving("hunter2", errors.New("the vault is sealed"))), "WithDatabasePassword: the vault is sealed"},
		{refusal(url, "", giving("", nil)), "the password is empty"},
		{refusal(url, "", millrace.WithDatabasePassword(func(context.Context) (string, error) { panic("boom") })), "panic: boom"},
		{refusal(url, "hunter2"), "no such file"},
		{refusal(url, holding("\r\n")), "database.password_file"},
		{refusal(url, holding("app\nhunter2\n")), "one line"},
		{refusal(url, holding("\xff\xfeh\x00u\x00")), "UTF-8"},
	} {
		require.ErrorContains(t, c.err, c.want)
		require.NotContains(t, c.err.Error(), "hunter2")
	}
}
