package admin

import (
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// Paged is part of each row of a list.
type Paged struct {
	// Cursor asks for the rows after this one. It holds good when the row itself has moved on.
	Cursor string `json:"cursor,omitempty"`
}

// Next is the Query.After of the page that follows this row.
func (p Paged) Next() string { return p.Cursor }

func pagedAt(state string, at store.Bookmark) Paged {
	if at.QueuedAt.IsZero() {
		return Paged{fmt.Sprintf("%s.%d", state, at.Seq)}
	}
	return Paged{fmt.Sprintf("%s.%d.%d.%d.%d", state, at.Seq, at.Position, at.QueuedAt.UnixMicro(), at.SettledAt.UnixMicro())}
}

func parseCursor(state, cursor string) (at store.Bookmark, err error) {
	var queued, settled int64
	if parts, _ := fmt.Sscanf(cursor, state+".%d.%d.%d.%d", &at.Seq, &at.Position, &queued, &settled); parts > 1 {
		at.QueuedAt, at.SettledAt = time.UnixMicro(queued), time.UnixMicro(settled)
	}
	if pagedAt(state, at).Cursor != cursor {
		return at, refuse(ErrBadRequest, "after must be the cursor of a row that was listed with the state %s", state)
	}
	return at, nil
}
