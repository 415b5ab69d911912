package roomwire

import (
	"errors"
	"fmt"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/transport"
)

// A Failure is a lobby.Reason with a text for people.
type Failure struct {
	Reason lobby.Reason
	Text   string
	cause  error // what it arrived as, on a client
}

// Failf returns a *Failure.
func Failf(reason lobby.Reason, format string, args ...any) error {
	return &Failure{Reason: reason, Text: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return fmt.Sprintf("%v: %q", f.Reason, f.Text) }

// Is reports whether target is the Reason.
func (f *Failure) Is(target error) bool { return target == f.Reason }

func (f *Failure) Unwrap() error { return f.cause }

// AsReply returns the error with which a request fails because of err.
func AsReply(err error) error {
	if f, ok := errors.AsType[*Failure](err); ok {
		return &message.Error{Code: int32(f.Reason), Text: f.Text}
	}
	if reason, ok := errors.AsType[lobby.Reason](err); ok {
		return &message.Error{Code: int32(reason), Text: err.Error()}
	}
	return err
}

// Received gives a failed request or a closed connection the lobby.Reason of its code, if that is one.
func Received(err error) error {
	var f Failure
	if failed, ok := errors.AsType[*message.Error](err); ok {
		f = Failure{lobby.Reason(failed.Code), failed.Text, err}
	} else if closed, ok := errors.AsType[*transport.CloseError](err); ok {
		f = Failure{lobby.Reason(closed.Code), closed.Text, err}
	}
	if f.Reason > -1000 || f.Reason < -1099 {
		return err
	}
	return &f
}
