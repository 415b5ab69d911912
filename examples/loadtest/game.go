package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

const (
	cellSide     = 50
	resumeWindow = 30 * time.Second
	// exemptTicks is ample for every client to have an exempt object at the full rate again.
	exemptTicks = 30
)

// A game is the server under test.
type game struct {
	server   *netserver.Server
	world    *workload.World
	conns    map[identity.NetID]*netserver.Conn // by avatar
	commands uint64
	extra    time.Duration // of work in each tick
	ending   int           // calls of tickToEnd
}

func newGame(clients int, resume bool) (*game, error) {
	schema, schemaErr := newSchema()
	spec, err := workload.Named("field")
	if err := errors.Join(schemaErr, err); err != nil {
		return nil, err
	}
	spec.Players = max(spec.Players, clients)
	g := &game{conns: map[identity.NetID]*netserver.Conn{}}
	config := netserver.Config{Interest: interest.SpatialHash(cellSide)}
	if resume {
		config.ResumeWindow = resumeWindow
	}
	if g.server, err = netserver.New(schema, config); err != nil {
		return nil, err
	}
	g.server.OnJoin(func(c *netserver.Conn) error {
		if len(g.conns) == clients {
			return netserver.Refuse(0, "the load test has all of its clients")
		}
		avatar := g.world.Avatars[len(g.conns)]
		avatar.SetOutlivesOwner(true) // so that a drop changes nothing for the others
		g.conns[avatar.NetID()] = c
		return g.server.AddPlayerForConnection(c, avatar)
	})
	netserver.HandleCommand(g.server, func(*netserver.Conn, *workload.Entity, steer) error {
		g.commands++ // the world's moves are scripted
		return nil
	})
	g.world, err = workload.New(g.server, spec)
	return g, err
}

func (g *game) tick() error {
	var stepErr error
	err := g.server.Tick(func(time.Duration) {
		if g.ending <= exemptTicks {
			stepErr = g.world.Step()
		}
		for start := time.Now(); g.extra > 0 && time.Since(start) < g.extra; {
			continue // an overloaded server keeps its core busy
		}
	})
	return errors.Join(err, stepErr)
}

// tickToEnd plays one of the last ticks. A client whose link has fallen behind gets slower rates,
// and is rightly off; so all objects are exempted from those before the freeze.
func (g *game) tickToEnd() (err error) {
	switch g.ending++; g.ending {
	case 1:
		for e := range netserver.Objects[*workload.Entity](g.server) {
			err = errors.Join(err, g.server.SetRate(e, netserver.Rate{Exempt: true}))
		}
	case exemptTicks:
		err = g.server.Broadcast(freeze{})
	}
	return errors.Join(err, g.tick())
}

func measureGame(ctx context.Context, o options) (r result, err error) {
	g, err := newGame(o.clients, o.resume)
	if err != nil {
		return r, err
	}
	defer g.server.Close()
	listener, counts, err := o.link.listen(o.tls)
	if err != nil {
		return r, err
	}
	g.server.Accept(listener)
	clients, err := startChild(ctx, order{Clients: o.clients, Link: o.link})
	if err != nil {
		return r, err
	}
	defer clients.stop()
	defer g.server.Close() // while the clients are there to acknowledge it

	b := bench{options: o, child: clients, tick: g.tick, traffic: counts,
		joined: func() int { return len(g.conns) }, commands: func() uint64 { return g.commands }}
	b.gather()
	if g.extra = o.overload; g.extra > 0 {
		r.overloaded = b.measure("overloading")
		g.extra = 0
		b.playFor("recovering", o.warmUp)
	}
	r.clients, r.game = o.clients, b.measure("measuring")
	b.tick = g.tickToEnd
	b.play("comparing", patience, b.reported)
	switch {
	case b.err != nil:
		return r, b.err
	case !b.reported():
		return r, fmt.Errorf("the clients did not catch up with the server within %v", patience)
	}
	report := <-clients.reports
	for _, outcome := range report.Outcomes {
		g.judge(outcome, &r)
	}
	r.clientsCores = report.coresDuring(r.game)
	return r, nil
}

// judge counts one client's outcome.
func (g *game) judge(o outcome, r *result) {
	c := g.conns[o.Avatar]
	if c == nil {
		r.fault(fmt.Errorf("a client did not join: %s", o.Failure))
		return
	}
	r.connected++
	if o.Failure != "" || c.Err() != nil {
		r.disconnects++
		r.fault(fmt.Errorf("a client was dropped: %s", cmp.Or(o.Failure, fmt.Sprint(c.Err()))))
	} else if err := compare(o.Held, c.Observing()); err != nil {
		r.diverged++
		r.fault(fmt.Errorf("a client diverged: %w", err))
	}
}

func compare(held []sighting, observed iter.Seq[identity.Object]) error {
	missing := map[identity.NetID]*workload.Entity{}
	for o := range observed {
		missing[identity.Of(o).NetID()] = o.(*workload.Entity)
	}
	for _, s := range held {
		truth, replica := missing[s.ID], new(workload.Entity)
		if truth == nil {
			return fmt.Errorf("it holds %q, which it should not see", s.Name)
		}
		delete(missing, s.ID)
		replica.Health.Set(s.Health)
		replica.Name.Set(s.Name)
		if err := errors.Join(replica.SetPosition(s.Position), replica.SetYaw(s.Yaw), workload.Compare(replica, truth, true)); err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("it lacks %d of the objects that it should see", len(missing))
	}
	return nil
}
