package transport_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/ws"
)

func TestDiallerSaysWhetherItEncrypts(t *testing.T) {
	link, err := linksim.New(linksim.Config{})
	require.NoError(t, err)
	encrypted := func(d transport.Dialer) bool { return d.(transport.EncryptionReporter).Encrypted() }
	for _, n := range networks(t) {
		d := n.dialer("localhost:7777")
		assert.Equal(t, n.clientTLS != nil, encrypted(d), n.name())
		assert.Equal(t, n.clientTLS != nil, encrypted(link.Dialer(d)), n.name())
	}
	for scheme, want := range map[string]bool{"ws": false, "http": false, "wss": true, "HTTPS": true} {
		assert.Equal(t, want, encrypted(ws.Dialer(scheme+"://localhost/play")), scheme)
	}
	assert.False(t, encrypted(link.Dialer(memory.Listen().Dialer())))
}
