package bot

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/netclient"
)

const (
	frameRate = 60
	// groupSize is how many bots share a goroutine. A large group would add its own delay to their pauses.
	groupSize = 10
)

// Config describes a crowd.
type Config struct {
	Count int
	Map   game.Map
	// Addresses returns the nodes that a bot may log in to, as a load balancer would. Any goroutine may call it.
	Addresses func() []string
	// ConnectTimeout is how long a bot waits for one login, as when its node dies meanwhile. The default is the client's.
	ConnectTimeout time.Duration
}

// A Crowd is bots that play on goroutines of their own. Any goroutine may call its methods.
type Crowd struct {
	groups  []*group
	playing atomic.Bool
	stop    context.CancelFunc
	running sync.WaitGroup
}

type group struct {
	mu    sync.Mutex
	bots  []*bot
	tally Tally
}

// Start returns bots that log in, and then stand still until [Crowd.SetPlaying].
func Start(config Config) (*Crowd, error) {
	schema, err := game.Schema()
	if err != nil {
		return nil, err
	}
	c := new(Crowd)
	for i := range config.Count {
		if i%groupSize == 0 {
			c.groups = append(c.groups, &group{tally: newTally()})
		}
		g, name := c.groups[len(c.groups)-1], fmt.Sprint("bot ", i+1)
		client, err := netclient.New(schema, netclient.Config{Credentials: []byte(name), ConnectTimeout: config.ConnectTimeout})
		if err != nil {
			return nil, err
		}
		g.bots = append(g.bots, newBot(name, client, &config, &g.tally))
	}
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	for _, g := range c.groups {
		c.running.Go(func() {
			for frames := time.Tick(time.Second / frameRate); ctx.Err() == nil; <-frames {
				g.each(func(b *bot) { b.tick(c.playing.Load()) })
			}
			g.each(func(b *bot) { b.client.Close() })
		})
	}
	return c, nil
}

func (g *group) each(visit func(*bot)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, b := range g.bots {
		visit(b)
	}
}

// SetPlaying makes the bots walk, trade and time their frames, or stop that. They stay logged in.
func (c *Crowd) SetPlaying(playing bool) { c.playing.Store(playing) }

// Close logs the bots out.
func (c *Crowd) Close() {
	c.stop()
	c.running.Wait()
}

// Views returns what each bot holds.
func (c *Crowd) Views() (views []View) {
	for _, g := range c.groups {
		g.each(func(b *bot) { views = append(views, b.view()) })
	}
	return views
}

// Waiting counts the bots that have no trader, or have had no frame since that time.
func (c *Crowd) Waiting(since time.Time) (count int) {
	for _, g := range c.groups {
		g.each(func(b *bot) {
			if !b.picture.shown.After(since) {
				count++
			}
		})
	}
	return count
}

// Tally returns what the bots have counted so far.
func (c *Crowd) Tally() Tally {
	sum := newTally()
	for _, g := range c.groups {
		g.mu.Lock()
		sum.add(&g.tally)
		g.mu.Unlock()
	}
	return sum
}
