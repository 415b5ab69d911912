// World runs one game on several processes: a zone in each, a spare, and bots that walk from zone to
// zone and trade. It serves a page with a live map.
//
//	go run ./examples/world
//	go run ./examples/world -bots 200 -duration 60s -kill 2 -json
//
// At the end it stops the world and audits it, and exits with status 1 if anything was lost,
// duplicated or wrong on a bot.
//
// Read it in this order: package game has the types and the servers' rules, fleet starts the nodes,
// bot is the client, and audit checks them all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/kagami/kagami/examples/world/fleet"
)

const (
	maxZones = 64
	maxBots  = 10_000
	// jsonDuration is the default for a run whose figures a program is waiting for.
	jsonDuration = 30 * time.Second
)

type options struct {
	zones, bots, kill, replicas int
	duration, lease             time.Duration
	killPause                   time.Duration // before each kill of a run that has no duration
	nats, addr                  string
	json, inspect               bool
}

func main() {
	fleet.RunIfChild()
	o, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	enough, abort := interruptions()
	if err := run(abort, enough.Done(), o, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "world:", err)
		os.Exit(1)
	}
}

// interruptions returns a context that the first signal ends, and one that the second does.
func interruptions() (enough, abort context.Context) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	abort, second := context.WithCancelCause(context.Background())
	enough, first := context.WithCancel(abort)
	go func() {
		<-signals
		first()
		<-signals
		second(errInterrupted)
	}()
	return enough, abort
}

var errInterrupted = errors.New("interrupted")

// parseFlags explains its error on out.
func parseFlags(args []string, out io.Writer) (o options, err error) {
	o.killPause = 10 * time.Second
	flags := flag.NewFlagSet("world", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.IntVar(&o.zones, "zones", 4, "how many zones there are, each in a process of its own")
	flags.IntVar(&o.bots, "bots", 40, "how many bots trade")
	flags.DurationVar(&o.duration, "duration", 0, "how long to play, such as 60s (default: until Ctrl-C, or 30s with -json)")
	flags.IntVar(&o.kill, "kill", 0, "how many zone processes to kill, one after another; the run lasts until the last has recovered")
	flags.DurationVar(&o.lease, "lease", 10*time.Second, "how long a dead process keeps its zone; with -replicas, 15s outlasts an election")
	flags.StringVar(&o.nats, "nats", "", "the `URL` of your own NATS with JetStream, or several with commas (default: an embedded one)")
	flags.IntVar(&o.replicas, "replicas", 1, "how many of your NATS servers keep the world")
	flags.StringVar(&o.addr, "addr", "127.0.0.1:0", "`host:port` to serve the map on; port 0 is any free one")
	flags.BoolVar(&o.inspect, "inspect", false, "let each node serve the inspector on loopback, and print its address")
	flags.BoolVar(&o.json, "json", false, "print the figures as JSON")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if o.json && o.duration == 0 {
		o.duration = jsonDuration
	}
	if err = o.check(flags.Args()); err != nil {
		fmt.Fprintln(out, "world:", err)
	}
	return o, err
}

func (o options) check(extra []string) error {
	switch {
	case len(extra) > 0:
		return fmt.Errorf("unexpected argument %q: there are only flags, and a switch takes no value or one like -json=false", extra[0])
	case o.zones < 1 || o.zones > maxZones:
		return fmt.Errorf("-zones is %d, and must be from 1 to %d", o.zones, maxZones)
	case o.bots < 0 || o.bots > maxBots:
		return fmt.Errorf("-bots is %d, and must be from 0 to %d", o.bots, maxBots)
	case o.duration < 0:
		return fmt.Errorf("-duration is %v, and must not be negative", o.duration)
	case o.kill < 0:
		return fmt.Errorf("-kill is %d, and must not be negative", o.kill)
	case o.lease < 500*time.Millisecond || o.lease > time.Hour:
		return fmt.Errorf("-lease is %v, and must be from 500ms to 1h", o.lease)
	case o.replicas < 1 || o.replicas > 5:
		return fmt.Errorf("-replicas is %d, and must be from 1 to 5", o.replicas)
	case o.replicas > 1 && o.nats == "":
		return errors.New("-replicas needs -nats: the embedded NATS is one server")
	}
	return nil
}
