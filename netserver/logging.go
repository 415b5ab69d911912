package netserver

import (
	"context"
	"log/slog"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/registry"
)

// Lines that clients can cause are logged up to these rates, after a burst of logBurst
// seconds' worth. Stats counts them all.
const (
	logRatePerConn   = 1
	logRatePerServer = 20
	logBurst         = 20
)

func newLogLimit(perSecond int) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(perSecond), logBurst*perSecond)
}

// mayLog reports whether a line about c is to be logged, and then counts it.
func (s *Server) mayLog(c *Conn, level slog.Level) bool {
	if !s.config.Logger.Enabled(context.Background(), level) {
		return false
	}
	now := s.probe.Now()
	return c.logLimit.AllowN(now, 1) && s.logLimit.AllowN(now, 1)
}

// report counts and logs the error of a handler, if it has returned one.
func (c *Conn) report(m *registry.Message, err error) {
	if err == nil {
		return
	}
	s := c.server
	if s.stats.HandlerErrors++; s.mayLog(c, slog.LevelWarn) {
		s.config.Logger.Warn("kagami: a handler failed", "conn", c.id, "message", m.Name, "err", err)
	}
}

// A drop is a reason not to handle an input. Its level says how likely it is a mistake in the
// game, and not a race that the client has lost.
type drop struct {
	level  slog.Level
	reason string
}

var (
	dropNoHandler        = drop{slog.LevelWarn, "it has no handler"}
	dropNotAMessage      = drop{slog.LevelWarn, "it was sent with Send, but its handler is for Command"}
	dropNotACommand      = drop{slog.LevelWarn, "it was sent with Command, but its handler is for Send"}
	dropNotARequest      = drop{slog.LevelWarn, "it was sent with Request, but has no HandleRequest"}
	dropIsARequest       = drop{slog.LevelWarn, "its handler is for Request"}
	dropWrongObject      = drop{slog.LevelWarn, "it has no handler for this type of object"}
	dropTooManyRequests  = drop{slog.LevelWarn, "Limits.Requests are waiting for replies"}
	dropNotPredicted     = drop{slog.LevelWarn, "the client predicts the type, but the server has no step for it"}
	dropTooManyPredicted = drop{slog.LevelWarn, "a client predicts at most 64 objects"}
	dropNotOwner         = drop{slog.LevelInfo, "the client does not own the object"}
	dropNotSeen          = drop{slog.LevelDebug, "the client does not see the object"}
	dropNotInWorld       = drop{slog.LevelDebug, "the client is not ready, or has no player"}
	dropGone             = drop{slog.LevelDebug, "the object is not spawned"}
	dropFrozen           = drop{slog.LevelDebug, "the connection is frozen for a transfer"}
	dropCorrected        = drop{slog.LevelDebug, "the server has corrected the value, or changed the owner"}
)

// drop counts and logs an input that is not handled. target is a netId, or 0.
func (c *Conn) drop(input string, target uint64, why drop) {
	s := c.server
	if s.stats.DroppedInputs++; !s.mayLog(c, why.level) {
		return
	}
	attrs := []slog.Attr{slog.Uint64("conn", c.id), slog.String("input", input), slog.String("reason", why.reason)}
	if h, spawned := s.objects.ByID(target); spawned {
		attrs = append(attrs, slog.String("object", s.objects.Entries[h].Type.Name))
	}
	if target != 0 {
		attrs = append(attrs, slog.Uint64("netId", target))
	}
	s.config.Logger.LogAttrs(context.Background(), why.level, "kagami: dropped an input", attrs...)
}
