// Package bot plays the world example with real clients. They walk, trade, and log in again by
// themselves when their zone dies; and they time what a player would see.
package bot

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

const (
	// A killed process says no goodbye. A bot gives its link up after this much silence, and does not
	// wait for the transport's own time-out.
	giveUpAfter = 4 * time.Second
	loginPause  = 200 * time.Millisecond
	thinkPause  = 500 * time.Millisecond
)

type bot struct {
	name   string
	client *netclient.Client
	config *Config
	tally  *Tally

	online  bool // it has a connection, or is making one
	due     time.Time
	goal    identity.Vec3
	hasGoal bool
	err     error // why its last connection ended

	picture picture
}

func newBot(name string, client *netclient.Client, config *Config, tally *Tally) *bot {
	b := &bot{name: name, client: client, config: config, tally: tally}
	client.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		return []transport.Dialer{kcp.Dialer(address)}, nil
	})
	client.OnTransfer(func() {
		tally.Crossings++
		b.picture.crossed = true
	})
	client.OnConnect(func() { tally.Logins++ })
	return b
}

func (b *bot) tick(playing bool) {
	if !b.online {
		b.logIn(time.Now())
		return
	}
	err, now := b.client.Tick(), time.Now()
	if err == nil && b.client.IsConnected() && b.client.Quality().Silence > giveUpAfter {
		b.client.Close()
		err = transport.ErrTimeout
	}
	if err != nil {
		b.online, b.hasGoal, b.picture, b.err, b.due = false, false, picture{}, err, now.Add(loginPause)
		return
	}
	if me, ok := b.client.LocalPlayer().(*game.Trader); ok {
		b.picture.observe(now, b.client.TickNumber(), playing, b.tally)
		if playing && now.After(b.due) {
			b.due = now.Add(thinkPause/2 + rand.N(thinkPause))
			b.think(me)
		}
	}
}

func (b *bot) logIn(now time.Time) {
	if now.Before(b.due) {
		return
	}
	if addresses := b.config.Addresses(); len(addresses) > 0 {
		b.err = b.client.Connect(kcp.Dialer(addresses[rand.N(len(addresses))]))
		b.online = b.err == nil
	}
	b.due = now.Add(loginPause)
}

// think ignores the errors of commands, since Tick reports a connection that has ended.
func (b *bot) think(me *game.Trader) {
	// It turns before it arrives. A trader that never stands gets a frame in every tick, which times the pauses.
	for far := min(2*b.config.Map.Speed, b.config.Map.Side/4); !b.hasGoal || game.Distance(me.Position(), b.goal) < far; {
		b.goal, b.hasGoal = b.config.Map.Anywhere(), true
		_ = b.client.Command(me, game.Walk{X: b.goal.X, Z: b.goal.Z})
	}
	var partners []identity.NetID
	for o := range netclient.Objects[identity.Object](b.client) {
		id := identity.Of(o)
		if _, isCrate := o.(*game.Crate); !isCrate && id != &me.Identity && game.Distance(me.Position(), id.Position()) < game.Reach {
			partners = append(partners, id.NetID())
		}
	}
	if len(partners) > 0 {
		_ = b.client.Command(me, game.Trade{With: partners[rand.N(len(partners))], Sell: rand.N(2) == 0})
	}
}

// A View is what one bot holds now.
type View struct {
	Name    string
	Trader  identity.NetID // 0 while it is not playing
	Objects []game.Record  // by netId
	Err     error          // why its last connection ended, if one has
}

func (b *bot) view() View {
	v := View{Name: b.name, Err: b.err}
	if me := b.client.LocalPlayer(); me != nil {
		v.Trader = identity.Of(me).NetID()
	}
	for o := range netclient.Objects[identity.Object](b.client) {
		v.Objects = append(v.Objects, game.RecordOf(o))
	}
	slices.SortFunc(v.Objects, game.ByID)
	return v
}
