package millrace

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// WithDatabasePassword has password supply the password of each new connection to PostgreSQL, as a
// token that expires needs. Connections that are open stay open. Calls may overlap, and each has
// 10 seconds. An error, a panic or an empty password fails that one
// connection, like an outage. The error's text is logged, so keep secrets out of it.
//
// [Open] refuses it beside database.password_file, a password in database.url, or SQLite. With
// [WithDB] it needs database.url, and serves only the connection that listens for wake-ups.
func WithDatabasePassword(password func(context.Context) (string, error)) Option {
	return func(o *options) { o.Login = []store.Option{store.WithPassword(password)} }
}
