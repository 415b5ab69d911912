package netclient_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

type pipeDialer struct{ server *netserver.Server }

func (d pipeDialer) Dial() (transport.Conn, error) {
	serverEnd, clientEnd := memory.Pipe()
	d.server.AcceptConn(serverEnd)
	return clientEnd, nil
}

// A detour is a server that redirects every login, the server that it points to, and a client.
type detour struct {
	gateway, zone *netserver.Server
	client        *netclient.Client
	redirects     int
	connects      int
	logins        []string
}

func newDetour(t *testing.T, address string) *detour {
	d, schema := new(detour), message.NewSchema()
	var err error
	d.gateway, err = netserver.New(schema, netserver.Config{})
	require.NoError(t, err)
	probe.Of(d.gateway).Handshakes.RedirectAll(func(context.Context, *handshake.Client, any) (wire.Redirect, error) {
		d.redirects++
		return wire.Redirect{Address: address, Route: "b", Credentials: []byte("c")}, nil
	})
	d.zone, err = netserver.New(schema, netserver.Config{Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
		d.logins = append(d.logins, login.Route+" "+string(login.Credentials))
		return "ann", nil
	}})
	require.NoError(t, err)
	d.client, err = netclient.New(schema, netclient.Config{Credentials: []byte("password")})
	require.NoError(t, err)
	d.client.OnConnect(func() { d.connects++ })
	t.Cleanup(func() { d.client.Close(); d.gateway.Close(); d.zone.Close() })
	return d
}

func (d *detour) connect(t *testing.T) (err error) {
	require.NoError(t, d.client.Connect(pipeDialer{d.gateway}))
	for i := 0; i < 50 && err == nil; i++ {
		for _, s := range []*netserver.Server{d.gateway, d.zone} {
			require.NoError(t, s.Tick(nil))
			probe.Of(s).Handshakes.AwaitLogins()
		}
		err = d.client.Tick()
	}
	return err
}

func TestARedirectedClientLogsInWhereItIsTold(t *testing.T) {
	d := newDetour(t, "a")
	d.client.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		assert.Equal(t, "a", address)
		return []transport.Dialer{pipeDialer{d.zone}}, nil
	})
	require.NoError(t, d.connect(t))
	assert.Equal(t, 1, d.connects)
	assert.Equal(t, []string{"b c"}, d.logins)
	assert.Zero(t, d.gateway.Stats().Admitted)
	assert.Equal(t, []byte{0x0b, 1, 0x61, 1, 0x62, 1, 0x63}, wire.Redirect{Address: "a", Route: "b", Credentials: []byte("c")}.Append(nil))
}

func TestARedirectThatTheClientMayNotFollowNamesTheCause(t *testing.T) {
	d := newDetour(t, "a")
	err := d.connect(t)
	require.ErrorIs(t, err, transport.ErrRefused)
	require.ErrorContains(t, err, "HandleTransfer")

	d.client.HandleTransfer(func(string) ([]transport.Dialer, error) { return nil, errors.New("not one of ours") })
	require.ErrorContains(t, d.connect(t), "not one of ours")
	assert.Zero(t, d.connects)
}

func TestRedirectsInACircleEnd(t *testing.T) {
	d := newDetour(t, "")
	require.ErrorIs(t, d.connect(t), transport.ErrProtocol)
	assert.Equal(t, wire.MaxRedirects+1, d.redirects)
}
