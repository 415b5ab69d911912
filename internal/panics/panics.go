// Package panics keeps a panic in game code from leaving the library's work half done.
package panics

import (
	"cmp"
	"log/slog"
	"runtime/debug"
)

// Drain calls step until it returns false. If step panics, the remaining steps run first, and
// then the panic goes on to the caller, with its value and its stack. Further panics are logged.
//
// step must move past an item before it calls game code for it. A nil logger is slog.Default().
func Drain(logger *slog.Logger, step func() (more bool)) {
	more := true
	defer func() {
		for more {
			Contain(logger, func() { more = step() })
		}
	}()
	for more {
		more = step()
	}
}

// Each is Drain for the items of a list.
func Each[T any](logger *slog.Logger, items []T, visit func(T)) {
	Drain(logger, func() bool {
		if len(items) == 0 {
			return false
		}
		item := items[0]
		items = items[1:]
		visit(item)
		return true
	})
}

// Steps is Drain for a fixed sequence.
func Steps(logger *slog.Logger, steps ...func()) {
	Each(logger, steps, func(step func()) { step() })
}

// Contain calls f, and returns the value of its panic, if any, after logging that with attrs.
func Contain(logger *slog.Logger, f func(), attrs ...any) (value any) {
	defer func() {
		if value = recover(); value != nil {
			Log(logger, value, attrs...)
		}
	}()
	f()
	return nil
}

// Log logs a recovered panic. Call it in the deferred function, where the stack still shows the cause.
func Log(logger *slog.Logger, value any, attrs ...any) {
	cmp.Or(logger, slog.Default()).With(attrs...).Error("kagami: game code panicked", "panic", value, "stack", string(debug.Stack()))
}
