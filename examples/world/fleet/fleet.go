// Package fleet runs the world example's nodes, each in a process of its own with room for one
// zone. A process is this same program again, so call [RunIfChild] before anything else.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/kagami/kagami/examples/world/game"
)

// Config describes every node of a fleet. NATS and Map are required.
type Config struct {
	NATS string // a URL, or several with commas between them
	Map  game.Map
	// These go to cluster.Config.
	Name              string
	Replicas          int
	Lease, Checkpoint time.Duration
	// Inspect makes each node serve the inspector on loopback, and write its address to Log.
	Inspect bool
	// Log gets the nodes' records of LogLevel and above, from several goroutines. By default they are dropped.
	Log      io.Writer `json:"-"`
	LogLevel slog.Level
}

// A Fleet is the processes of one world, which starts at rest. Any goroutine may call its methods.
type Fleet struct {
	config Config

	mu      sync.Mutex
	all     []*Process // with those that have ended
	playing bool
	closed  bool
}

// Start starts a process for each zone, and some spares. It does not wait for them.
func Start(config Config, spares int) (*Fleet, error) {
	f := &Fleet{config: config}
	for range len(config.Map.Zones()) + spares {
		if _, err := f.Add(); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// Map returns the world's.
func (f *Fleet) Map() game.Map { return f.config.Map }

// Add starts one more process.
func (f *Fleet) Add() (*Process, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, errors.New("the fleet is closed")
	}
	p, err := startProcess(settings{Config: f.config}, f.playing)
	if err == nil {
		f.all = append(f.all, p)
	}
	return p, err
}

// Close kills every process, and returns once they have gone.
func (f *Fleet) Close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	for _, p := range f.history() {
		p.Kill()
	}
}

func (f *Fleet) history() []*Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.all)
}

// Processes returns those that have not ended, oldest first.
func (f *Fleet) Processes() []*Process { return slices.DeleteFunc(f.history(), (*Process).hasEnded) }

// Err says which process has ended without being told to, if one has.
func (f *Fleet) Err() (err error) {
	for _, p := range f.history() {
		p.mu.Lock()
		err = cmp.Or(err, p.err)
		p.mu.Unlock()
	}
	return err
}

// Addresses returns where clients reach the processes that have not ended.
func (f *Fleet) Addresses() (addresses []string) {
	for _, p := range f.Processes() {
		if address := p.Status().Address; address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// SetPlaying lets things move and trade in every process, or brings them to rest.
func (f *Fleet) SetPlaying(playing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.playing = playing
	for _, p := range f.all {
		p.setPlaying(playing)
	}
}

// RunsEveryZone reports whether some process says of each zone that it runs it.
func (f *Fleet) RunsEveryZone() bool {
	running := map[string]bool{}
	for _, p := range f.Processes() {
		for _, zone := range p.Status().Stats.Zones {
			running[zone] = true
		}
	}
	return len(running) == f.config.Map.Columns*f.config.Map.Rows
}

// Census returns the zones of the processes that answer before ctx ends, by name. With save, each
// is durable as it is listed. It is one picture of the world only while that is at rest.
func (f *Fleet) Census(ctx context.Context, save bool) []Zone {
	processes := f.Processes()
	answers := make([][]Zone, len(processes))
	var asking sync.WaitGroup
	for i, p := range processes {
		asking.Go(func() { answers[i] = p.census(ctx, save) })
	}
	asking.Wait()
	zones := slices.Concat(answers...)
	slices.SortStableFunc(zones, func(a, b Zone) int { return cmp.Compare(a.Name, b.Name) })
	return zones
}

// Totals are sums over all processes. A killed one counts up to its last Status, and a crash
// undoes what was done since the last checkpoint.
type Totals struct {
	Trades, PlayerHandovers, ObjectHandovers, HandoversFailed, Checkpoints, LeasesLost uint64
}

// Totals returns the sums so far.
func (f *Fleet) Totals() (t Totals) {
	for _, p := range f.history() {
		status := p.Status()
		t.Trades += status.Trades
		t.PlayerHandovers += status.Stats.PlayerHandovers
		t.ObjectHandovers += status.Stats.ObjectHandovers
		t.HandoversFailed += status.Stats.HandoversFailed
		t.Checkpoints += status.Stats.Checkpoints
		t.LeasesLost += status.Stats.LeasesLost
	}
	return t
}
