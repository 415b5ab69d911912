package rooms_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// movable returns the nth of some configs between whose servers players can move.
func movable(n identity.NetID) netserver.Config {
	return netserver.Config{
		IDs:           netserver.IDRange{First: n<<20 + 1, Last: (n + 1) << 20},
		ExportSession: func(c *netserver.Conn) ([]byte, error) { return []byte(c.Session().(string)), nil },
		ImportSession: func(b []byte) (any, error) { return string(b), nil },
	}
}

func newMovableWorld(t *testing.T) *world {
	var made identity.NetID
	return newWorld(t, rooms.Config{Configure: func(_ *netserver.Conn, settings *rooms.Settings) error {
		made++
		settings.Server = movable(made)
		return nil
	}})
}

func TestARoomRefusesATransfer(t *testing.T) {
	w := newMovableWorld(t)
	ann, source := w.create("ann", lobby.Options{})
	_, target := w.create("bob", lobby.Options{})

	var outcome error
	require.NoError(t, source.TransferTo(ann.Conn(), target.Server, roomwire.RoutePrefix+target.Info().ID, func(err error) { outcome = err }))
	w.StepFor(time.Second)
	assert.ErrorContains(t, outcome, "a room takes players from its lobby only")
	assert.Equal(t, []string{"ann"}, pawnsOf(ann))
	assert.Equal(t, source.Info().ID, ann.Info().ID)
}

func TestATransferOutOfARoomFreesTheSeat(t *testing.T) {
	w := newMovableWorld(t)
	target, err := netserver.New(newSchema(t), movable(0))
	require.NoError(t, err)
	defer target.Close()
	w.Update = func(time.Duration) { require.NoError(t, target.Tick(nil)) }
	ann, source := w.create("ann", lobby.Options{})
	ann.Room.HandleTransfer(func(string) ([]transport.Dialer, error) { return []transport.Dialer{pipeTo{target}}, nil })

	require.NoError(t, source.Transfer(ann.Conn(), netserver.Destination{Address: "town", Send: target.ReceiveTransfer}, nil))
	w.StepFor(time.Second)
	assert.EqualValues(t, 1, target.Stats().TransfersIn)
	assert.Equal(t, []string{"ann"}, pawnsOf(ann))
	assert.Empty(t, w.Rooms())
	assert.Empty(t, ann.Info().ID)

	ann.Lobby.Close()
	assert.NoError(t, ann.Tick(), "it still has one connection")
}

type pipeTo struct{ server *netserver.Server }

func (p pipeTo) Dial() (transport.Conn, error) {
	near, far := memory.Pipe()
	p.server.AcceptConn(far)
	return near, nil
}
