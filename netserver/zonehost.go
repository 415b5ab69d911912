package netserver

import (
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// zoneHost is the server as a cluster needs it: see probe.ZoneHost.
type zoneHost struct{ s *Server }

func (host zoneHost) RunJobs() { host.s.runJobs() }

func (host zoneHost) Answer(m transfer.Message) transfer.Message { return host.s.answer(m) }

func (host zoneHost) IsFollowing(conn uint64) bool {
	t := host.s.conns.byID[conn].leaving
	return t != nil && t.stage >= following
}

func (host zoneHost) Frozen(conn uint64) []byte {
	if t := host.s.conns.byID[conn].leaving; t != nil && t.frozen != nil {
		return t.frozen.Objects
	}
	return nil
}

func (host zoneHost) FailTransfer(conn uint64, cause error) {
	if t := host.s.conns.byID[conn].leaving; t != nil {
		t.fail(cause)
	}
}

func (host zoneHost) End(conn uint64, reason transport.Reason) {
	host.s.conns.byID[conn].end(&transport.CloseError{Reason: reason}, false)
}

func (host zoneHost) DestroyOwned(conn uint64, handles []int32) {
	host.s.conns.byID[conn].run(func() { host.s.takeOutAll(handles, wire.Destroyed) })
}

func (host zoneHost) ExportLogin(client *handshake.Client, session any) ([]byte, error) {
	return host.s.config.ExportSession(&Conn{server: host.s, link: client.Link, id: client.ID, session: session, player: objects.None})
}
