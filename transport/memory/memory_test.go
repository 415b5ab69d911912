package memory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

func TestQueuedIsWhatThePeerHasNotReceived(t *testing.T) {
	a, b := memory.Pipe()
	require.NoError(t, a.Send(transport.Reliable, make([]byte, 10)))
	require.NoError(t, a.Send(transport.Unreliable, make([]byte, 5)))
	assert.Equal(t, 15, a.Queued())
	assert.Zero(t, b.Queued())

	_, ok, err := b.Receive()
	require.NoError(t, err)
	assert.True(t, ok)
	assert.Equal(t, 5, a.Queued())
	b.Close(nil)
	assert.Zero(t, a.Queued())
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	a, b := memory.Pipe()
	payload := make([]byte, 1000)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_ = a.Send(transport.Reliable, payload)
		_, _, _ = b.Receive()
		_, _, _ = b.Receive()
	}))
}

func TestUnknownChannelIsAnError(t *testing.T) {
	a, _ := memory.Pipe()
	assert.ErrorContains(t, a.Send(2, nil), "no channel 2")
}

func TestDialFailsOnceTheListenerIsClosed(t *testing.T) {
	ln := memory.Listen()
	require.NoError(t, ln.Close())
	_, err := ln.Dialer().Dial()
	assert.ErrorIs(t, err, transport.ErrShutdown)
}
