package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

const (
	// askTime is how long a zone may take to answer, before it is asked again.
	askTime = 500 * time.Millisecond
	// A player that is on its way is looked for again after firstPause, doubling to longestPause.
	firstPause   = 10 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// newGateway returns the server that authenticates clients, and redirects each to its zone.
func (n *Node) newGateway() (*netserver.Server, error) {
	config := n.config.Server
	config.Interest, config.Workers = nil, 1
	gateway, err := netserver.New(n.schema, config)
	if err == nil {
		parts := probe.Of(gateway)
		parts.Handshakes.RedirectAll(func(ctx context.Context, client *handshake.Client, session any) (wire.Redirect, error) {
			exported, err := parts.Host.ExportLogin(client, session)
			if err != nil {
				n.logger.Error("kagami: cluster: exporting the session of a login", "err", err)
				return wire.Redirect{}, &transport.CloseError{Reason: transport.ErrInternal}
			}
			return n.findZone(ctx, loginRequest{User: n.config.UserID(session), Session: exported, Start: n.config.StartZone(session)})
		})
	}
	return gateway, err
}

// findZone waits until the zone that has a user is ready for its client.
func (n *Node) findZone(ctx context.Context, login loginRequest) (to wire.Redirect, err error) {
	if n.layout.index(login.Start) < 0 {
		n.logger.Error("kagami: cluster: Config.StartZone names no zone", "zone", login.Start)
		return to, &transport.CloseError{Reason: transport.ErrInternal}
	}
	err = keepTrying(ctx, func() (done bool, err error) {
		t, zone := n.term.Load(), login.Start
		if t == nil {
			return false, nil
		}
		if login.User != "" {
			if zone, _, err = t.store.Locate(ctx, login.User, login.Start); err != nil {
				return true, err
			}
		}
		answer, err := request[loginAnswer](ctx, t, zoneAddress(zone), kindLogin, store.Encode(login), askTime)
		switch {
		case answer.Full:
			return true, &transport.CloseError{Reason: transport.ErrFull}
		case answer.Refusal != "":
			return true, fmt.Errorf("the zone %q: %s", zone, answer.Refusal)
		}
		to = wire.Redirect{Address: t.addressFor(answer.Node, answer.Address), Route: routePrefix + zone, Credentials: []byte(answer.Ticket)}
		return answer.Ticket != "", err
	})
	return to, err
}

// keepTrying returns the error of the attempt that is done, or of the last one before ctx ends.
func keepTrying(ctx context.Context, attempt func() (done bool, err error)) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		done, err := attempt()
		if done {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		}
	}
}
