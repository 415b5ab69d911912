package message_test

import (
	"errors"
	"fmt"

	"github.com/kagami/kagami/message"
)

func Example() {
	type Chat struct{ From, Text string }
	type Footstep struct{ Loudness float32 }

	schema := message.NewSchema()
	fmt.Println(errors.Join(
		message.Register[Chat](schema, "chat"),
		message.RegisterUnreliable[Footstep](schema, "footstep"),
	))
	// Output: <nil>
}

// A type that could not travel is refused when it is registered, not when it is first sent.
func ExampleRegister() {
	type Order struct{ Done chan bool }

	fmt.Println(message.Register[Order](message.NewSchema(), "order"))
	// Output: kagami: registering message_test.Order as "order": message_test.Order.Done: chan values cannot travel
}
