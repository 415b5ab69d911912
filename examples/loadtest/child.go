package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kagami/kagami/examples/internal/self"
)

// childVariable is set in the environment of the process that plays the clients.
const childVariable = "KAGAMI_LOADTEST_CHILD"

// An order is what the child reads from its standard input. It exits when that is closed,
// and so cannot outlive its parent.
type order struct {
	Clients   int
	Link      link
	BareBytes int // if set, the clients are bare sockets that send datagrams of this size
}

// A child is the parent's view of that process.
type child struct {
	// alive ends when the child does, or the run is interrupted.
	alive   context.Context
	reports chan report
	stop    func()
}

func startChild(ctx context.Context, o order) (*child, error) {
	ctx, end := context.WithCancelCause(ctx)
	cmd, in, out, err := self.Command(ctx, childVariable+"=1", os.Stderr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		end(err)
		return nil, fmt.Errorf("starting the clients' process: %w", err)
	}
	c, gone := &child{alive: ctx, reports: make(chan report, 1)}, make(chan struct{})
	c.stop = func() {
		end(nil)
		<-gone
	}
	go func() {
		defer close(gone)
		var r report
		err := gob.NewEncoder(in).Encode(o)
		if err == nil {
			err = gob.NewDecoder(out).Decode(&r)
		}
		if err == nil {
			c.reports <- r
		}
		end(fmt.Errorf("the clients' process ended: %w", cmp.Or(cmd.Wait(), err, io.EOF)))
	}()
	return c, nil
}

func runChild(in io.Reader, out io.Writer) error {
	var o order
	if err := gob.NewDecoder(in).Decode(&o); err != nil {
		return fmt.Errorf("%s is set, but no order came: %w", childVariable, err)
	}
	ctx, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		_, _ = io.Copy(io.Discard, in)
	}()
	start := startPlayers
	if o.BareBytes > 0 {
		start = startBareClients
	}
	tick, err := start(o, out)
	for ticker := time.Tick(tickLength); err == nil && ctx.Err() == nil; <-ticker {
		err = tick()
	}
	return err
}
