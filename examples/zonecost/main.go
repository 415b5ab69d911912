// Zonecost measures what a cluster adds to a zone. It plays the field workload twice, with KCP
// clients on loopback: on four plain servers, and on four zones with ghosts, handovers and
// checkpoints. Each server has a process of its own, and so has NATS.
//
//	go run ./examples/zonecost -duration 30s
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

const (
	zoneCount   = 4
	joinTime    = time.Minute
	joinsAtOnce = 50
	// longestRound bounds one tick of all the clients. Past it they would only fall further behind.
	longestRound = 10 * time.Second
)

type options struct {
	side             float64
	duration, warmUp time.Duration
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("zonecost: ")
	if encoded := os.Getenv(childVariable); encoded != "" {
		if err := runChild(encoded); err != nil {
			log.Fatal(err)
		}
		return
	}
	var o options
	flag.Float64Var(&o.side, "side", 500, "the side of each zone, which has a player for each 1,000 square units")
	flag.DurationVar(&o.duration, "duration", 30*time.Second, "how long to measure each of the two runs")
	flag.DurationVar(&o.warmUp, "warmup", 5*time.Second, "how long to play, once all have joined, before measuring")
	if flag.Parse(); flag.NArg() > 0 || !(o.side >= 50 && o.side <= 4000) || o.duration < time.Second/10 || o.warmUp < 0 {
		log.Fatal("it takes only flags: a -side from 50 to 4000, a -duration of at least 100ms, and a -warmup that is not negative")
	}
	if err := run(o, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(o options, out io.Writer) error {
	dir, err := os.MkdirTemp("", "zonecost")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	plain, err := measure(o, "")
	if err != nil {
		return err
	}
	zones, err := measure(o, dir)
	if err != nil {
		return err
	}
	return report(out, plain, zones)
}

// A span is each child's samples at the start and the end of a measurement. NATS, if there is one, is last.
type span struct {
	before, after []sample
	seconds       float64
}

// measure runs a cluster with its data in dir, or plain servers if dir is "".
func measure(o options, dir string) (s span, err error) {
	var children []*child
	var clients []*netclient.Client
	defer func() {
		for _, c := range clients {
			c.Close()
		}
		for _, c := range children {
			c.stop()
		}
	}()
	server := role{Side: o.side}
	if dir != "" {
		broker, err := startChild(role{Dir: dir})
		if err != nil {
			return s, err
		}
		children, server.URL = append(children, broker), broker.address
	}
	for zone := range zoneCount {
		c, err := startChild(server)
		if err != nil {
			return s, err
		}
		children = slices.Insert(children, zone, c)
	}
	for i := range zoneCount * playersIn(o.side) {
		c, err := connect(fmt.Sprint(i%zoneCount, "-", i), children[i%zoneCount].address)
		if err != nil {
			return s, err
		}
		if clients = append(clients, c); len(clients)%joinsAtOnce == 0 {
			if err := play(clients, time.Second/4); err != nil {
				return s, err
			}
		}
	}

	joining := func(c *netclient.Client) bool { return c.LocalPlayer() == nil }
	for start := time.Now(); slices.ContainsFunc(clients, joining) && err == nil; err = play(clients, time.Second/10) {
		if time.Since(start) > joinTime {
			return s, fmt.Errorf("the clients have not all joined after %v", joinTime)
		}
	}
	for i, samples := range []*[]sample{&s.before, &s.after} {
		start := time.Now()
		if err == nil {
			err = play(clients, []time.Duration{o.warmUp, o.duration}[i])
		}
		for j := 0; j < len(children) && err == nil; j++ {
			*samples = append(*samples, sample{})
			(*samples)[j], err = children[j].sample()
		}
		s.seconds = time.Since(start).Seconds()
	}
	return s, err
}

func connect(user, address string) (*netclient.Client, error) {
	c, err := netclient.New(newSchema(), netclient.Config{Credentials: []byte(user)})
	if err != nil {
		return nil, err
	}
	c.HandleTransfer(func(address string) ([]transport.Dialer, error) { return []transport.Dialer{kcp.Dialer(address)}, nil })
	return c, c.Connect(kcp.Dialer(address))
}

func play(clients []*netclient.Client, d time.Duration) error {
	ticker := time.NewTicker(time.Second / workload.TickRate)
	defer ticker.Stop()
	for start := time.Now(); time.Since(start) < d; <-ticker.C {
		round := time.Now()
		for _, c := range clients {
			if err := c.Tick(); err != nil {
				return fmt.Errorf("a client was dropped: %w", err)
			} else if time.Since(round) > longestRound {
				return fmt.Errorf("the machine cannot keep up with %d clients: stop other work, or try a smaller -side", len(clients))
			}
		}
	}
	return nil
}
