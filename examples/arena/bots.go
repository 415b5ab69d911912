//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kagami/kagami/examples/arena/bot"
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netclient"
)

// botsPerGoroutine keeps the bots from crowding out the server, which is only one goroutine.
const botsPerGoroutine = 128

// playBots runs bots until ctx ends, and returns the reasons of those that dropped out before.
func (a *arena) playBots(ctx context.Context, count int) error {
	var wg sync.WaitGroup
	dropped := make([]error, count)
	for first := 0; first < count; first += botsPerGoroutine {
		wg.Go(func() { a.playGroup(ctx, first, dropped[first:min(first+botsPerGoroutine, count)]) })
	}
	wg.Wait()
	return errors.Join(dropped...)
}

// playGroup runs a bot for each place in dropped. A few join in each frame.
func (a *arena) playGroup(ctx context.Context, first int, dropped []error) {
	clients := make([]*netclient.Client, len(dropped))
	ticker := time.NewTicker(bot.Frame)
	defer ticker.Stop()
	for joined := 1; ctx.Err() == nil; joined = min(joined+4, len(clients)) {
		for i, cl := range clients[:joined] {
			var err error
			switch {
			case dropped[i] != nil:
			case cl == nil:
				clients[i], err = a.connectBot(first + i)
			default:
				err = cl.Tick()
				a.audit.Check(cl)
			}
			if err != nil && ctx.Err() == nil {
				dropped[i] = fmt.Errorf("%s dropped out: %w", botName(first+i), err)
			}
		}
		<-ticker.C
	}
	for _, cl := range clients {
		if cl != nil {
			cl.Close()
		}
	}
}

func botName(index int) string { return fmt.Sprint("Bot ", index+1) }

func (a *arena) connectBot(index int) (*netclient.Client, error) {
	cl, err := bot.New(botName(index))
	if err != nil {
		return nil, err
	}
	if index >= bot.Full {
		netclient.OnLocalPlayer(cl, func(me *game.Player, local bool) {
			if local {
				_ = cl.Command(me, game.Headless{}) // Tick reports a lost connection
			}
		})
	}
	a.audit.Watch(cl)
	return cl, cl.Connect(a.kcp)
}
