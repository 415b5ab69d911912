// A main package whose schema is unexported, and filled in by an init function.
package main

import (
	"net/netip"

	"github.com/kagami/kagami/message"
)

var registered = message.NewSchema()

func init() {
	if err := message.Register[netip.Addr](registered, "address"); err != nil {
		panic(err)
	}
}

func schema() (*message.Schema, error) { return registered, nil }

func main() { panic("the game must not start") }
