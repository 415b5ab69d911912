// Package closure turns the error that ends a connection into the reason that both sides get.
package closure

import (
	"errors"
	"strings"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Of returns the reason that err wraps, or else transport.ErrProtocol, with err as its text.
func Of(err error) *transport.CloseError {
	if closed, ok := errors.AsType[*transport.CloseError](err); ok {
		return closed
	}
	reason, ok := errors.AsType[transport.Reason](err)
	switch {
	case ok:
	case errors.Is(err, wire.ErrVersion):
		reason = transport.ErrVersion
	case errors.Is(err, wire.ErrTooLarge):
		reason = transport.ErrTooLarge
	default:
		reason = transport.ErrProtocol
	}
	return &transport.CloseError{Reason: reason, Text: strings.TrimPrefix(err.Error(), reason.Error()+": ")}
}
