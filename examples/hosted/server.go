package main

import (
	"errors"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

const partySize = 2

type stack struct {
	kind  string
	count int32
}

// levels holds each level's scene, and what every player finds there.
var levels = []struct {
	scene string
	loot  []stack
}{
	{"cellar", []stack{{"coin", 3}, {"torch", 1}}},
	{"tower", []stack{{"coin", 5}}},
}

// A quest moves on to the next level once the whole party has taken its loot.
type quest struct {
	*netserver.Server
	level, taken int
}

func newQuest(schema *message.Schema) (*quest, error) {
	srv, err := netserver.New(schema, netserver.Config{
		Interest: interest.Scene(),
		Limits:   netserver.Limits{Connections: partySize},
	})
	if err != nil {
		return nil, err
	}
	q := &quest{Server: srv}
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Player{}) })
	srv.OnReady(func(c *netserver.Conn) {
		if err := q.scatterLoot(c.Player().(*Player)); err != nil {
			c.Kick(0, err.Error())
		}
	})
	// Nobody owns loot, so the handler accepts anyone who sees it, and makes its own check.
	netserver.HandleObserverCommand(srv, q.take)
	return q, srv.ChangeSceneForAll(levels[0].scene)
}

func (q *quest) scatterLoot(p *Player) error {
	for _, stack := range levels[q.level].loot {
		loot := &Loot{}
		loot.SetScene(p.Scene())
		loot.Kind.Set(stack.kind)
		loot.Count.Set(stack.count)
		loot.For.Set(identity.RefTo(p))
		if err := q.Spawn(loot); err != nil {
			return err
		}
	}
	return nil
}

func (q *quest) take(c *netserver.Conn, loot *Loot, _ Take) error {
	p, ok := loot.For.Get().Get(q)
	if !ok || p != c.Player() {
		return errors.New("that loot is for someone else")
	}
	had, _ := p.Bag.Get(loot.Kind.Get())
	p.Bag.Set(loot.Kind.Get(), had+loot.Count.Get())
	q.taken++
	return q.Destroy(loot)
}

// advance is called between ticks. A change of scene in the tick of the last Take would despawn
// the player before its client heard of that loot.
func (q *quest) advance() error {
	if q.taken < partySize*len(levels[q.level].loot) {
		return nil
	}
	if q.level+1 == len(levels) {
		q.Close()
		return nil
	}
	q.level, q.taken = q.level+1, 0
	return q.ChangeSceneForAll(levels[q.level].scene)
}
