package transfers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestAPlayerThatIsTooLargeStays(t *testing.T) {
	var source zoneOptions
	source.ExportSession = func(*netserver.Conn) ([]byte, error) { return make([]byte, 32<<20), nil }
	w, a, b, p := twoZones(t, source, zoneOptions{})
	was := a.hero()
	assert.ErrorContains(t, w.finish(a.send(b.to())), "past 33554432")
	assertStays(t, a, p, was)
}

func TestTheMessagesThatWaitForATickAreBounded(t *testing.T) {
	w := newWorld(t)
	z, message := w.addZone(zoneOptions{}), transfer.Message{Step: transfer.Cancel, Body: make([]byte, 1<<20)}.Bytes()
	for range 127 {
		require.NoError(t, z.ReceiveTransfer(message, func([]byte) {}))
	}
	assert.ErrorIs(t, z.ReceiveTransfer(message, func([]byte) {}), transport.ErrFull)
	w.step(1)
	assert.NoError(t, z.ReceiveTransfer(message, func([]byte) {}))
}

func TestUnfinishedTransfersAreBounded(t *testing.T) {
	var small zoneOptions
	small.Limits.Connections = 1
	w, a, b, _ := twoZones(t, small, zoneOptions{})
	tp := blocking(b, transfer.Commit, false)
	a.send(tp.to())
	w.until("the commit", tp.at(transfer.Commit))
	w.newPlayer(netclient.Config{}, steady).join(a)
	assert.ErrorIs(t, a.Transfer(a.conn, b.to(), nil), transport.ErrFull)
}

func TestWhatAClientHoldsIsBounded(t *testing.T) {
	w := newWorld(t)
	a, b := w.addZone(zoneOptions{}), w.addZone(zoneOptions{})
	p := w.newPlayer(netclient.Config{SendQueueBytes: 4096}, steady).join(a)
	a.send(blocking(b, transfer.Prepare, false).to())
	w.until("the freeze", func() bool { return a.hero() == nil })
	for range 1000 {
		_ = p.Command(p.hero, earn{1})
	}
	w.step(rate)
	assert.ErrorIs(t, p.err, transport.ErrTooSlow)
	assert.Len(t, a.saved, 1)
}
