package millracepgx

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace/millrace/internal/store"
)

// commit speaks the protocol itself, since pgx gives notices only to the pool's owner. One of them is the
// only sign that the server stopped waiting for its standby. Nothing but a hang-up ends the wait.
func commit(conn *pgconn.PgConn) (outcome error) {
	if conn.IsClosed() {
		return pgconn.ErrConnClosed
	}
	conn.Frontend().SendQuery(&pgproto3.Query{String: "COMMIT"})
	err := conn.Frontend().Flush()
	for err == nil {
		var message pgproto3.BackendMessage
		message, err = conn.ReceiveMessage(context.Background())
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			outcome = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.NoticeResponse:
			outcome = cmp.Or(outcome, store.CommitNotice(m.Routine))
		case *pgproto3.CommandComplete:
			if string(m.CommandTag) == "ROLLBACK" {
				outcome = pgx.ErrTxCommitRollback
			}
		case *pgproto3.ReadyForQuery:
			return outcome
		}
	}
	_ = conn.Close(context.Background()) // it has failed already
	return err
}
