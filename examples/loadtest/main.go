// Loadtest runs a server with the field world and, in a second process, real clients over
// loopback that each send 30 commands a second. At the end it compares every client's copy
// with the server's, and prints what the server cost. It exits with status 1 if a client
// failed to connect, was dropped or diverged.
//
//	go run ./examples/loadtest -clients 1000 -duration 10s -json
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/term"
)

// maxClients is how many a server admits by default.
const maxClients = 1 << 14

type options struct {
	clients                     int
	duration, warmUp, overload  time.Duration
	link                        link
	tls, resume, baseline, json bool
	progress                    io.Writer
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("loadtest: ")
	if os.Getenv(childVariable) != "" {
		if err := runChild(os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	o := parseFlags()
	if err := o.check(flag.Args()); err != nil {
		log.Print(err)
		os.Exit(2)
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	o := options{progress: io.Discard}
	flag.IntVar(&o.clients, "clients", 1000, "how many clients connect; past 1,000 the world gains players")
	flag.DurationVar(&o.duration, "duration", 10*time.Second, "how long to measure")
	flag.DurationVar(&o.warmUp, "warmup", 2*time.Second, "how long to play, once all have joined, before measuring")
	flag.StringVar(&o.link.Transport, "transport", "kcp", "kcp, ws or tcp")
	flag.BoolVar(&o.tls, "tls", false, "encrypt, with a certificate made for this run")
	flag.BoolVar(&o.resume, "resume", false, "keep what a client needs to resume its session after an outage")
	flag.Float64Var(&o.link.Loss, "loss", 0, "the `fraction` of packets lost each way, such as 0.1")
	flag.DurationVar(&o.link.Latency, "latency", 0, "the delay each way, such as 100ms")
	flag.DurationVar(&o.overload, "overload", 0, "first play for -duration with this much more work in each tick, such as 100ms")
	flag.BoolVar(&o.baseline, "baseline", false, "then measure a bare UDP server that exchanges datagrams of the same sizes")
	flag.BoolVar(&o.json, "json", false, "print the figures as JSON")
	flag.Parse()
	o.link.Transport = strings.ToLower(o.link.Transport)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.progress = os.Stderr
	}
	return o
}

func (o options) check(arguments []string) error {
	switch l := o.link; {
	case len(arguments) > 0:
		return fmt.Errorf("unexpected argument %q: there are only flags, and a switch takes no value or one like -tls=false", arguments[0])
	case o.clients < 1 || o.clients > maxClients:
		return fmt.Errorf("-clients is %d, and must be from 1 to %d", o.clients, maxClients)
	case o.duration < tickLength:
		return fmt.Errorf("-duration is %v, and must be at least a tick, %v", o.duration, tickLength)
	case o.warmUp < 0:
		return fmt.Errorf("-warmup is %v, and must not be negative", o.warmUp)
	case o.overload < 0 || o.overload > 10*time.Second:
		return fmt.Errorf("-overload is %v, and must be from 0 to 10s", o.overload)
	case l.Transport != "kcp" && l.Transport != "ws" && l.Transport != "tcp":
		return fmt.Errorf("-transport is %q, and must be kcp, ws or tcp", l.Transport)
	case !(l.Loss >= 0 && l.Loss < 1):
		return fmt.Errorf("-loss is %v, and must be a fraction from 0 to below 1: 10%% is 0.1", l.Loss)
	case l.Latency < 0:
		return fmt.Errorf("-latency is %v, and must not be negative", l.Latency)
	}
	return nil
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := measure(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(r.print(os.Stdout, o.json), r.verdict())
}

func measure(ctx context.Context, o options) (result, error) {
	defer show(o.progress, "")
	r, err := measureGame(ctx, o)
	if err == nil && o.baseline && r.verdict() == nil {
		r.bare, err = measureBare(ctx, o, r.game.traffic)
	}
	return r, err
}
