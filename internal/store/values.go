package store

import (
	"database/sql"
	"encoding/json"
	"time"
)

// Single is the columns of a query that has one.
func Single[T any](value *T) []any { return []any{value} }

// List encodes the operand of the among fragment.
func List[T any](members []T) string {
	text, _ := json.Marshal(append([]T{}, members...)) // these always encode
	return string(text)
}

// Blob keeps nil and empty apart, which drivers do not agree on.
func Blob(data []byte) sql.Null[[]byte] { return sql.Null[[]byte]{V: data, Valid: data != nil} }

// RestoreEmpty undoes the SQLite driver's scanning of an empty blob as nil.
func RestoreEmpty(data []byte, isNull bool) []byte {
	if data == nil && !isNull {
		return []byte{}
	}
	return data
}

// TimeArg is a time as both databases read it and as SQLite's columns sort. Zero is null.
func TimeArg(t time.Time) sql.NullString {
	return sql.NullString{String: t.UTC().Format("2006-01-02T15:04:05.000Z"), Valid: !t.IsZero()}
}

// TimeColumn scans either database's time. Null leaves it zero.
func TimeColumn(into *time.Time) sql.Scanner { return timeColumn{into} }

type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil || !text.Valid {
		return err
	}
	t, err := time.Parse(time.RFC3339Nano, text.String)
	*c.into = t.UTC()
	return err
}

// ExactTime is TimeArg with the microseconds that only PostgreSQL's times have.
func ExactTime(t time.Time) string {
	if t.Nanosecond()%int(time.Millisecond) == 0 {
		return TimeArg(t).String
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// Since is zero for a time that is null or still to come.
func Since(then, now time.Time) time.Duration {
	if then.IsZero() {
		return 0
	}
	return max(0, now.Sub(then))
}
