package memory_test

import (
	"fmt"
	"log"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

func ExamplePipe() {
	a, b := memory.Pipe()
	if err := a.Send(transport.Reliable, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	a.Close(&transport.CloseError{Reason: transport.ErrKicked, Code: 7})

	p, _, _ := b.Receive()
	fmt.Println(string(p.Payload))
	_, _, err := b.Receive()
	fmt.Println(err)
	// Output:
	// hello
	// kicked (code 7)
}
