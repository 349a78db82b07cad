package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/ThreeDotsLabs/watermill"
)

// Watermill returns the logger for Watermill's components. Their errors become warnings, since
// Millrace tries again, and repeat only now and then. Their news of starting and stopping is logged
// at the debug level, and what they say of each message is not logged.
func (t *Telemetry) Watermill() watermill.LoggerAdapter { return watermillLogger{telemetry: t} }

// watermillLogger keeps its fields itself, because slog's With would start Quiet's count again.
type watermillLogger struct {
	telemetry *Telemetry
	fields    watermill.LogFields
}

func (l watermillLogger) Error(text string, err error, fields watermill.LogFields) {
	attrs := append(l.attrs(fields), slog.String("error", ErrorText(err)))
	// The router puts a panic's stack into the text, which Quiet needs to be constant.
	text, stack, panicked := strings.Cut(text, ". Stack: ")
	if panicked {
		attrs = append(attrs, slog.String("stack", stack))
	}
	l.telemetry.Quiet.LogAttrs(context.Background(), slog.LevelWarn, "watermill: "+text, attrs...)
}

func (l watermillLogger) Info(text string, fields watermill.LogFields) {
	l.telemetry.Log.LogAttrs(context.Background(), slog.LevelDebug, "watermill: "+text, l.attrs(fields)...)
}

func (watermillLogger) Debug(string, watermill.LogFields) {}

func (watermillLogger) Trace(string, watermill.LogFields) {}

func (l watermillLogger) With(fields watermill.LogFields) watermill.LoggerAdapter {
	return watermillLogger{telemetry: l.telemetry, fields: l.fields.Add(fields)}
}

func (l watermillLogger) attrs(fields watermill.LogFields) (attrs []slog.Attr) {
	fields = l.fields.Add(fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch name {
		case "payload", "metadata", "not_sent_message": // these hold users' data
		default:
			attrs = append(attrs, slog.String(name, Printable(fmt.Sprint(fields[name]), 255)))
		}
	}
	return attrs
}
