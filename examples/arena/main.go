//go:build !js

// Arena is a small team game with fog of war, to play in a browser against bots:
//
//	go run ./examples/arena
//
// With -duration it ends by itself, and fails if a bot's copy of the world was ever wrong.
//
// Read it in this order: package game has what both sides share, rules is the server, web/ is the
// page's TypeScript, and bot is a Go client. docs/arena.md is the guide.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/kagami/kagami/examples/arena/rules"
)

const maxBots = rules.MaxPlayers - 128 // leaves room for people

func main() {
	addr := flag.String("addr", "127.0.0.1:7777", "`host:port` to serve the page on; :7777 opens the game and the inspector to other machines")
	bots := flag.Int("bots", 7, fmt.Sprintf("how many bots play, up to %d", maxBots))
	duration := flag.Duration("duration", 0, "stop after this long, such as 10s (default: at Ctrl-C)")
	flag.Parse()
	if err := run(*addr, *bots, *duration, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}

func run(addr string, bots int, duration time.Duration, extra []string) error {
	switch {
	case len(extra) > 0:
		return fmt.Errorf("unexpected argument %q: see -help", extra[0])
	case bots < 0 || bots > maxBots:
		return fmt.Errorf("-bots must be from 0 to %d, not %d", maxBots, bots)
	case duration < 0:
		return fmt.Errorf("-duration must not be negative, as %s is", duration)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	if duration > 0 {
		time.AfterFunc(duration, stop)
	}
	a, err := open(addr, os.Stdout)
	if err != nil {
		return err
	}
	return a.run(ctx, bots)
}
