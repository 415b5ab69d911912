package handshake

import (
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/transport"
)

var (
	errCrowded = &transport.CloseError{Reason: transport.ErrFull, Text: "too many clients are connecting"}
	// ErrAddressFull refuses a client whose address has reached Limits.ConnectionsPerAddress.
	ErrAddressFull = &transport.CloseError{Reason: transport.ErrFull, Text: "too many connections from this address"}
)

// takePlace gives a place to the newcomer on link, if it can, and has refuse end whoever is left without.
func takePlace[T comparable](table *places.Table[T], limits Limits, newcomer T, link transport.Conn, refuse func(T, *transport.CloseError)) {
	key := places.KeyOf(link.RemoteAddr())
	if limits.ConnectionsPerAddress > 0 && key.IsIP() && table.Held(key) >= limits.ConnectionsPerAddress {
		refuse(newcomer, ErrAddressFull)
		return
	}
	switch displaced, outcome := table.Add(key, newcomer); outcome {
	case places.Displaced:
		refuse(displaced, errCrowded)
	case places.Refused:
		refuse(newcomer, errCrowded)
	}
}
