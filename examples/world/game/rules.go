package game

import (
	"context"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
)

// What each trader and caravan starts with.
const (
	startGold   = 100
	startCrates = 2
)

// Rules are the servers' side of the game, for all zones of one process.
type Rules struct {
	Map Map
	// Playing lets things move and trade. While it is false the world is at rest, and can be audited.
	Playing atomic.Bool
	// Trades counts those that this process has made.
	Trades atomic.Uint64
}

// Config returns a node's settings, to which the caller adds NATS and Address.
func (r *Rules) Config() cluster.Config {
	zones := r.Map.Zones()
	return cluster.Config{
		Zones:      zones,
		Margin:     Margin,
		GhostRange: Sight + Margin,
		Setup:      r.setup,
		Server: netserver.Config{
			Interest: interest.Distance(Sight),
			// A real game checks a password or a token here.
			Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
				if len(login.Credentials) == 0 {
					return nil, netserver.Refuse(1, "a trader needs a name")
				}
				return string(login.Credentials), nil
			},
		},
		StartZone: func(session any) string {
			return zones[crc32.ChecksumIEEE([]byte(session.(string)))%uint32(len(zones))].Name
		},
	}
}

func (r *Rules) setup(z *cluster.Zone) error {
	z.OnCreate(func() (err error) {
		for range r.Map.Caravans {
			c := &Caravan{Goal: r.Map.Anywhere()}
			c.Gold.Set(startGold)
			err = errors.Join(err, c.SetPosition(r.Map.somewhereIn(z.Area())), z.Spawn(c), giveCrates(z, c))
		}
		return err
	})
	z.OnJoin(func(c *netserver.Conn) error { // only for a user who has no trader yet
		t := &Trader{Goal: r.Map.Anywhere()}
		t.Name.Set(c.Session().(string))
		t.Gold.Set(startGold)
		return errors.Join(t.SetPosition(r.Map.somewhereIn(z.Area())), z.AddPlayerForConnection(c, t), giveCrates(z, t))
	})
	netserver.HandleCommand(z.Server, func(_ *netserver.Conn, t *Trader, m Walk) error {
		if !(m.X >= 0 && m.X <= r.Map.width() && m.Z >= 0 && m.Z <= r.Map.height()) {
			return errors.New("the goal is off the map")
		}
		t.Goal = identity.Vec3{X: m.X, Z: m.Z}
		return nil
	})
	netserver.HandleCommand(z.Server, func(_ *netserver.Conn, t *Trader, m Trade) error { return r.trade(z, t, m) })
	z.OnUpdate(func(dt time.Duration) {
		if r.Playing.Load() {
			r.walk(z, r.Map.Speed*dt.Seconds())
		}
	})
	return nil
}

// walk moves what the zone runs. The cluster hands over whatever leaves it.
func (r *Rules) walk(z *cluster.Zone, stride float64) {
	for t := range netserver.Objects[*Trader](z.Server) {
		advance(&t.Identity, t.Goal, stride)
	}
	for c := range netserver.Objects[*Caravan](z.Server) {
		if advance(&c.Identity, c.Goal, stride/2) {
			c.Goal = r.Map.Anywhere()
		}
	}
}

func advance(o *identity.Identity, goal identity.Vec3, stride float64) (arrived bool) {
	at := o.Position()
	left := Distance(at, goal)
	if left > stride {
		goal = identity.Vec3{X: at.X + (goal.X-at.X)*stride/left, Z: at.Z + (goal.Z-at.Z)*stride/left}
	}
	_ = o.SetPosition(goal) // it is on the map
	return left <= stride
}

// trade does nothing if the partner has gone or cannot pay: the client asks from an old picture.
func (r *Rules) trade(z *cluster.Zone, t *Trader, m Trade) error {
	partner, spawned := z.Spawned(m.With)
	// Two zones do not save together, so a crash could undo half of a trade with a ghost.
	if !r.Playing.Load() || !spawned || m.With == t.NetID() || z.IsGhost(partner) || goldOf(partner) == nil ||
		Distance(t.Position(), identity.Of(partner).Position()) > Reach {
		return nil
	}
	if owner := z.Owner(partner); owner != nil && owner.Err() != nil { // it is leaving, and can own nothing more
		return nil
	}
	buyer, seller := identity.Object(t), partner
	if m.Sell {
		buyer, seller = seller, buyer
	}
	for child := range identity.Of(seller).Children() {
		if crate := child.(*Crate); !z.IsGhost(crate) && crate.Price.Get() <= goldOf(buyer).Get() {
			goldOf(buyer).Set(goldOf(buyer).Get() - crate.Price.Get())
			goldOf(seller).Set(goldOf(seller).Get() + crate.Price.Get())
			r.Trades.Add(1)
			return handTo(z, buyer, crate)
		}
	}
	return nil
}

func goldOf(o identity.Object) *identity.Var[int32] {
	switch o := o.(type) {
	case *Trader:
		return &o.Gold
	case *Caravan:
		return &o.Gold
	}
	return nil
}

func giveCrates(z *cluster.Zone, carrier identity.Object) (err error) {
	for range startCrates {
		crate := new(Crate)
		crate.Price.Set(1 + rand.Int32N(40))
		err = errors.Join(err, z.Spawn(crate), handTo(z, carrier, crate))
	}
	return err
}

// handTo gives the crate its carrier's owner too, so that it is saved with a trader that logs out.
func handTo(z *cluster.Zone, carrier identity.Object, crate *Crate) (err error) {
	if z.Owner(crate) != nil {
		err = z.RemoveClientAuthority(crate)
	}
	if owner := z.Owner(carrier); owner != nil {
		err = errors.Join(err, z.AssignClientAuthority(crate, owner))
	}
	return errors.Join(err, crate.SetParent(carrier), crate.SetLocalPosition(identity.Vec3{}))
}
