package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
)

// withMore returns a greeting as a later version may send it. In the current profile, what is new follows the ticket.
func withMore(encoded []byte, current bool, ticket wire.Ticket) []byte {
	if current && !ticket.Valid() {
		encoded = append(encoded, 0, 0)
	}
	return append(encoded, "more"...)
}

func FuzzHello(f *testing.F) {
	f.Add(documented(f)["hello"])
	f.Add(wire.Hello{}.Append(nil))
	f.Fuzz(func(t *testing.T, payload []byte) {
		hello, err := wire.ParseHello(payload)
		if err != nil {
			return
		}
		encoded := hello.Append(nil)
		require.LessOrEqual(t, len(encoded), min(len(payload), wire.MaxHelloBytes))
		if !hello.Ticket.Valid() {
			hello.Tick = 0 // it means nothing
		}
		again, err := wire.ParseHello(withMore(encoded, hello.Current, hello.Ticket))
		require.NoError(t, err)
		require.Equal(t, hello, again)
		_, err = wire.ParseHello(encoded[:len(encoded)-1])
		require.Error(t, err)
	})
}

func FuzzWelcome(f *testing.F) {
	f.Add(documented(f)["welcome"])
	f.Fuzz(func(t *testing.T, payload []byte) {
		welcome, err := wire.ParseWelcome(payload)
		if err != nil {
			return
		}
		require.True(t, welcome.TickRate >= 1 && welcome.TickRate <= wire.MaxTickRate, welcome.TickRate)
		require.True(t, welcome.Quantum >= wire.MinQuantum && welcome.Quantum <= wire.MaxQuantum, welcome.Quantum)
		encoded := welcome.Append(nil)
		require.LessOrEqual(t, len(encoded), len(payload), "it holds more than was sent")
		if !welcome.Ticket.Valid() {
			welcome.ResumeWindow = 0 // it means nothing
		}
		again, err := wire.ParseWelcome(withMore(encoded, welcome.Current, welcome.Ticket))
		require.NoError(t, err)
		require.Equal(t, welcome, again)
		_, err = wire.ParseWelcome(encoded[:len(encoded)-1])
		require.Error(t, err)
	})
}
