package config

import "errors"

func checkPasswordFile(d Database) error {
	if d.PasswordFile == "" {
		return nil
	}
	return CheckPasswordFits(d.URL)
}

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

// ReadPassword returns the one line that d.PasswordFile holds now. Spaces belong to the password.
func ReadPassword(d Database) (string, error) { return readSecret(d.PasswordFile, "password") }
