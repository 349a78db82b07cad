package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"

	"github.com/lib/pq"
)

const notifyChannel = "millrace"

type postgres struct {
	db  *sql.DB
	url string
}

func (postgres) name() string { return "postgres" }

func (postgres) fragments() fragments {
	return fragments{
		now:        "statement_timestamp()",
		after:      "(statement_timestamp() + make_interval(secs => %s))",
		before:     "(statement_timestamp() - make_interval(secs => %s))",
		among:      "= ANY (ARRAY(SELECT jsonb_array_elements_text(%s::jsonb)::bigint))",
		amongTexts: "IN (SELECT jsonb_array_elements_text(%s::jsonb))",
		inRows:     "= ANY (ARRAY(",
		endRows:    "))",
		elements:   "jsonb_array_elements(%s::jsonb)",
		skipLocked: "FOR UPDATE SKIP LOCKED",
		skipFsync:  "(SELECT set_config('synchronous_commit', 'off', true) = 'off')",
		frequent:   frequent,
		lastSeq:    "(SELECT last_value FROM millrace_outbox_seq)",
		unsettled:  "num_nonnulls(sent_at, skipped_at) = 0",
	}
}

func (postgres) classify(err error) fault {
	var server interface{ SQLState() string } // lib/pq's and pgx's errors alike
	if errors.As(err, &server) {
		code := server.SQLState()
		switch {
		case code == "40001", code == "40P01":
			return faultConflict
		case code == "53400": // a limit such as temp_file_limit, which the statement itself passed
			return faultOther
		// Lost connections, exhausted resources, shutdown, I/O, an idle timeout, a standby.
		case strings.HasPrefix(code, "08"), strings.HasPrefix(code, "53"), strings.HasPrefix(code, "57P"),
			strings.HasPrefix(code, "58"), code == "25P03", code == "25006":
			return faultOutage
		}
		return faultOther
	}
	var network *net.OpError
	if errors.As(err, &network) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return faultConnection
	}
	return faultOther
}

// stillOpen has nothing to do: PostgreSQL itself refuses work in a failed transaction.
func (postgres) stillOpen(context.Context, *sql.Tx) error { return nil }

func (p postgres) announce(ctx context.Context, work Work) error {
	_, err := p.db.ExecContext(ctx, "SELECT pg_notify($1, $2), "+p.fragments().skipFsync, notifyChannel, string(work))
	return err
}

func (p postgres) listen(ctx context.Context, woken func(Work)) error {
	if p.url == "" { // an adopted pool does not say how to open a connection of our own
		<-ctx.Done()
		return nil
	}
	address, err := url.Parse(p.url)
	if err != nil {
		return errBadURL
	}
	// Nothing else bounds this dial, which shutdown waits for.
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&connect_timeout=3", "&")
	notifications := make(chan *pq.Notification)
	conn, err := pq.NewListenerConn(address.String(), notifications)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() {
		if _, err := conn.Listen(notifyChannel); err != nil {
			_ = conn.Close()
			return
		}
		wakeAll(woken)
	})
	for notification := range notifications {
		woken(Work(notification.Extra))
	}
	_ = conn.Close() // it has failed already, or ctx has closed it
	return conn.Err()
}
