package message

import (
	"fmt"
	"reflect"

	"github.com/kagami/kagami/internal/registry"
)

// A Schema names the object types and messages of a game. The first server or client that
// uses it freezes it; after that any number of them may share it, on any goroutines.
// The two sides match by name, so the order of registration does not matter.
type Schema registry.Registry

// NewSchema returns an empty schema.
func NewSchema() *Schema { return new(Schema) }

// Register adds the message type M under name. It is sent on the reliable channel.
// A type with a part that cannot travel, such as an unexported field, is refused.
func Register[M any](s *Schema, name string) error {
	return (*registry.Registry)(s).AddMessage(&registry.Message{Name: name, Go: reflect.TypeFor[M]()})
}

// RegisterUnreliable is [Register] for a type that is sent on the unreliable channel, with
// no order and no guarantee. Requests and replies are reliable whatever their type.
func RegisterUnreliable[M any](s *Schema, name string) error {
	return (*registry.Registry)(s).AddMessage(&registry.Message{Name: name, Go: reflect.TypeFor[M](), Unreliable: true})
}

// An Error is a request's failure as the client gets it. A handler replies with one to give
// its own Code; any other error arrives as its text, with Code zero.
type Error struct {
	Code int32
	Text string
}

func (e *Error) Error() string { return fmt.Sprintf("request failed with code %d: %q", e.Code, e.Text) }
