package main

import (
	"errors"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A setup is what one run plays.
type setup struct {
	spec          workload.Spec
	strategy      strategy
	workers       int
	ticks         int
	verify        bool
	rates         bool
	spawnsPerTick int
}

const tickLength = time.Second / workload.TickRate

// bands are those of -rates.
var bands = []netserver.Band{{Beyond: 20, Every: 4}, {Beyond: 40, Every: 8}}

// A stage is a server with a world on it, and a connection for each player.
type stage struct {
	setup
	schema  *message.Schema
	server  *netserver.Server
	world   *workload.World
	links   []*counter
	clients map[int]*netclient.Client // by player
	now     time.Time                 // the clients' clock
	drawing drawing
	update  func(time.Duration)
	failure error
}

// newStage returns a stage whose world is spawned, but which nobody has joined.
func newStage(set setup) (st *stage, err error) {
	st = &stage{setup: set, schema: message.NewSchema(), clients: map[int]*netclient.Client{}, now: time.Unix(0, 0)}
	if err = workload.Register(st.schema); err != nil {
		return nil, err
	}
	config := netserver.Config{Interest: set.strategy.manager(set.spec), Workers: set.workers, TickRate: workload.TickRate, SpawnsPerTick: set.spawnsPerTick}
	if set.rates {
		config.Rates = bands
	}
	if st.server, err = netserver.New(st.schema, config); err != nil {
		return nil, err
	}
	st.server.OnJoin(func(c *netserver.Conn) error { return st.server.AddPlayerForConnection(c, st.world.Avatars[c.ID()-1]) })
	st.update = func(time.Duration) { st.failure = st.world.Step() }
	st.world, err = workload.New(st.server, set.spec)
	return st, err
}

// admit connects every player. They all join in the next tick.
func (st *stage) admit() error {
	script, err := recordJoin(st.schema)
	for player := 0; player < st.spec.Players && err == nil; player++ {
		link := &counter{script: script, hashed: st.verify}
		if st.links = append(st.links, link); !st.verify || player%100 != 0 {
			st.server.AcceptConn(link)
			continue
		}
		link.hashed = false // a real client's round-trip times differ from run to run
		end := &clientEnd{now: &st.now, released: isReleased(player)}
		st.clients[player], err = connect(st.server, st.schema, end, func(c transport.Conn) transport.Conn { link.client = c; return link })
	}
	return errors.Join(err, st.server.Tick(nil), st.tickClients())
}

func (st *stage) tickClients() (err error) {
	st.now = st.now.Add(tickLength)
	for _, client := range st.clients {
		err = errors.Join(err, client.Tick())
	}
	return err
}

// tick plays one tick of the world, and returns how long the server took.
func (st *stage) tick() (time.Duration, error) {
	start := time.Now()
	err := st.server.Tick(st.update)
	elapsed := time.Since(start)
	if err = errors.Join(err, st.failure, st.tickClients()); err != nil {
		return 0, err
	}
	return elapsed, st.checkClients()
}

func (st *stage) bytesSent() (sent int) {
	for _, link := range st.links {
		sent += link.sent
	}
	return sent
}

func (st *stage) visiblePairs() (pairs int) {
	for c := range st.server.Conns() {
		for range c.Observing() {
			pairs++
		}
	}
	return pairs
}
