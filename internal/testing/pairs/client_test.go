package pairs

import (
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

type client struct {
	*netclient.Client
	world         *world
	roads         map[*zone]*road
	before, drawn func() // before and after each Tick

	hero        *hero
	stick       stick
	heard       []int
	corrections map[netclient.CorrectionCause]int
	transfers   int
}

// A road is the way from a client to one server.
type road struct {
	*linkmodel.Link
	zone     *zone
	released bool
	ends     []transport.Conn
}

type clockedConn struct {
	transport.QualityReporter
	now func() time.Time
}

func (c clockedConn) Now() time.Time { return c.now() }

func (r *road) Dial() (transport.Conn, error) {
	client, server := r.Pair()
	r.ends = append(r.ends, client, server)
	if r.zone.AcceptConn(server); r.released {
		return fixture.Released(client), nil
	}
	return clockedConn{client, r.zone.clock}, nil
}

// sever breaks the road's connections, and what is on its way is lost.
func (r *road) sever() {
	for _, end := range r.ends {
		end.Close(&transport.CloseError{Reason: transport.ErrNetwork})
	}
	r.ends = nil
}

func (w *world) newClient(config netclient.Config) *client {
	cl, err := netclient.New(newSchema(w.t), config)
	require.NoError(w.t, err)
	c := &client{Client: cl, world: w, roads: map[*zone]*road{}, corrections: map[netclient.CorrectionCause]int{}}
	for _, z := range w.zones {
		link, err := linkmodel.New(w.link, w.clock)
		require.NoError(w.t, err)
		c.roads[z] = &road{Link: link, zone: z}
	}
	return c
}

// play sets up a client that is to have a player.
func (c *client) play() {
	c.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		if i := slices.IndexFunc(c.world.zones, func(z *zone) bool { return z.name == address }); i >= 0 {
			return []transport.Dialer{c.roads[c.world.zones[i]]}, nil
		}
		return nil, errors.New("it is not one of ours")
	})
	c.OnTransfer(func() { c.transfers++ })
	netclient.OnAuthority(c.Client, func(h *hero, _ bool) {
		require.Nil(c.world.t, c.hero, "the player is gained once, and never lost")
		c.hero = h
	})
	netclient.OnCorrection(c.Client, func(_ identity.Object, got netclient.Correction) { c.corrections[got.Cause]++ })
	netclient.Predict(c.Client, stepHero, func(*hero) stick { return c.stick })
	netclient.Predict(c.Client, stepCart, func(*cart) stick { return c.stick })
	netclient.Handle(c.Client, func(m news) { c.heard = append(c.heard, m.N) })
}

func (c *client) tick() {
	if c.before != nil {
		c.before()
	}
	if err := c.Tick(); err != nil {
		c.world.t.Fatalf("a client has ended: %v\n%s", err, c.world.log.String())
	}
	if c.drawn != nil {
		c.drawn()
	}
}

func (c *client) holds(o identity.Object) bool { return c.copyOf(o) != nil }

// copyOf returns the client's copy of a server's object, or nil.
func (c *client) copyOf(o identity.Object) identity.Object {
	mine, _ := c.Spawned(identity.Of(o).NetID())
	return mine
}

func (c *client) at(o identity.Object) vec {
	position, _ := c.Interpolated(o)
	return position
}

// assertShows checks that the client holds and draws just what z has, which is at rest.
func (c *client) assertShows(z *zone, parents bool) {
	t, count := c.world.t, 0
	t.Helper()
	for o := range netserver.Objects[identity.Object](z.Server) {
		theirs, mine := identity.Of(o), c.copyOf(o)
		require.NotNil(t, mine, "a %T of %s", o, z.name)
		assert.Less(t, identity.Of(mine).Position().Sub(theirs.Position()).Len(), 0.05, "the position of a %T", o)
		assert.Less(t, c.at(mine).Sub(theirs.Position()).Len(), 0.05, "where a %T is drawn", o)
		var parent identity.Object
		if count++; parents && theirs.Parent() != nil {
			parent = c.copyOf(theirs.Parent())
		}
		assert.True(t, parent == identity.Of(mine).Parent(), "the parent of a %T", o)
	}
	assert.Len(t, slices.Collect(netclient.Objects[identity.Object](c.Client)), count)
}

// A path notes the speeds at which something is drawn, as multiples of the game's speed.
type path struct {
	last    vec
	started bool
	fastest float64
}

func (p *path) add(at vec) {
	if p.started {
		p.fastest = max(p.fastest, at.Sub(p.last).Len()/(speed*tick.Seconds()/2))
	}
	p.last, p.started = at, true
}

// watch starts a path for each of the client's objects.
func (c *client) watch(objects ...identity.Object) []path {
	paths := make([]path, len(objects))
	c.drawn = func() {
		for i, o := range objects {
			paths[i].add(c.at(o))
		}
	}
	return paths
}
