package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
)

// A logger passes the server's log to slog. Unlike NATS's own, it never ends the process.
type logger struct {
	to *slog.Logger

	mu      sync.Mutex
	running bool
	failure error // the first fatal one before running
}

// started returns why the server could not start, if it could not.
func (l *logger) started() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = true
	return l.failure
}

func (l *logger) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		l.log(slog.LevelError, format, v)
	} else if l.failure == nil {
		l.failure = fmt.Errorf(format, v...)
	}
}

func (l *logger) Errorf(format string, v ...any)  { l.log(slog.LevelError, format, v) }
func (l *logger) Warnf(format string, v ...any)   { l.log(slog.LevelWarn, format, v) }
func (l *logger) Noticef(format string, v ...any) { l.log(slog.LevelDebug, format, v) }
func (l *logger) Debugf(string, ...any)           {}
func (l *logger) Tracef(string, ...any)           {}

func (l *logger) log(level slog.Level, format string, v []any) {
	if ctx := context.Background(); l.to.Enabled(ctx, level) {
		l.to.Log(ctx, level, "embedded NATS", "says", fmt.Sprintf(format, v...))
	}
}
