package transport_test

import (
	"errors"
	"fmt"

	"github.com/kagami/kagami/transport"
)

func ExampleCloseError() {
	var err error = &transport.CloseError{Reason: transport.ErrKicked, Code: 7, Text: "idle"}

	if closed, ok := errors.AsType[*transport.CloseError](err); ok && errors.Is(err, transport.ErrKicked) {
		fmt.Println("kicked with code", closed.Code)
	}
	// Output: kicked with code 7
}
