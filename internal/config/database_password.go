package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
)

// maxPasswordBytes leaves room for a cloud's token, and stops at a file that was named by mistake.
const maxPasswordBytes = 64 << 10

// CheckPasswordFits fails unless a password from elsewhere can be used with a database's address.
func CheckPasswordFits(address string) error {
	if _, ok := SQLitePath(address); ok {
		return errors.New("is for PostgreSQL, but database.url names a SQLite file, which has no password")
	}
	if address == "" {
		return errors.New("needs database.url: a pool that you bring logs in by itself")
	}
	parsed, err := ParsePostgresURL(address)
	if err != nil {
		return nil //nolint:nilerr // database.url's own check reports it
	}
	if password, _ := parsed.User.Password(); password != "" || parsed.Query().Get("password") != "" {
		return errors.New("is set, and database.url holds a password too: remove one of them")
	}
	return nil
}

// ReadPassword returns the one line that PasswordFile holds now. Spaces belong to the password.
func (d Database) ReadPassword() (string, error) {
	file, err := os.Open(d.PasswordFile)
	if err != nil {
		// The path is left out, since it may be the password itself, put under the wrong key.
		return "", fmt.Errorf("cannot open the file: %w", errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPasswordBytes+1))
	if err != nil {
		return "", err
	}
	password := strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")
	if password == "" || len(text) > maxPasswordBytes || strings.ContainsFunc(password, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold the password alone, on one line, in UTF-8", d.PasswordFile)
	}
	return password, nil
}
