// Lobby runs races of four in rooms behind one KCP port on loopback. Bots log in, find a race alone
// or in a party, ready up, run, and look for the next. At the end it prints how many matches
// started, how many bots never got one, and how many rooms were left after all had gone. It exits
// with status 1 if a bot was stranded or failed, or a room was left.
//
//	go run ./examples/lobby -bots 100 -duration 5s -json
//	go run ./examples/lobby -duration 5m -inspect
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

const maxBots = 2000 // each has two sockets, in this process

type options struct {
	bots     int
	duration time.Duration
	inspect  bool
}

type result struct {
	Matches   int64 `json:"matches"`
	Stranded  int   `json:"stranded"`
	RoomsLeft int   `json:"rooms_left"`

	botErr error // the first
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("lobby: ")
	var o options
	flag.IntVar(&o.bots, "bots", 40, fmt.Sprintf("how many bots play, up to %d", maxBots))
	flag.DurationVar(&o.duration, "duration", 5*time.Second, "how long they play")
	flag.BoolVar(&o.inspect, "inspect", false, "serve the inspector on loopback, for the lobby and each room")
	asJSON := flag.Bool("json", false, "print the figures as JSON")
	flag.Parse()
	if err := check(o.bots, o.duration, flag.Args()); err != nil {
		log.Print(err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	r, err := run(ctx, o)
	if err == nil {
		err = errors.Join(r.print(os.Stdout, *asJSON), r.verdict())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func check(bots int, duration time.Duration, arguments []string) error {
	switch {
	case len(arguments) > 0:
		return fmt.Errorf("unexpected argument %q: there are only flags, and -json takes no value or one like -json=false", arguments[0])
	case bots < 0 || bots > maxBots:
		return fmt.Errorf("-bots is %d, and must be from 0 to %d", bots, maxBots)
	case duration <= 0:
		return fmt.Errorf("-duration is %v, and must be more than 0", duration)
	}
	return nil
}

func run(ctx context.Context, o options) (result, error) {
	// Names and tickets travel in the clear here. Off loopback, set kcp.Config.TLS.
	listener, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return result{}, err
	}
	return runOn(ctx, listener, kcp.Dialer(listener.Addr().String()), o)
}

func runOn(ctx context.Context, listener transport.Listener, dialer transport.Dialer, o options) (r result, err error) {
	schema, err := newSchema()
	if err != nil {
		return r, err
	}
	var matches atomic.Int64
	srv, err := newServer(schema, &matches)
	if err != nil {
		return r, err
	}
	if o.inspect {
		page, err := net.Listen("tcp", "127.0.0.1:0") // it has no login, and shows private fields
		if err != nil {
			return r, err
		}
		defer page.Close()
		go func() { _ = http.Serve(page, inspector.NewMulti(srv.Servers())) }() // it ends with Close
		log.Printf("the inspector is at http://%s/", page.Addr())
	}
	srv.Accept(listener)
	serving, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(serving, nil) }()

	ctx, cancel := context.WithTimeout(ctx, o.duration)
	defer cancel()
	r, err = play(ctx, schema, dialer, o.bots)
	r.RoomsLeft, r.Matches = awaitEmpty(srv), matches.Load()
	stop()
	return r, errors.Join(err, <-stopped)
}

// play runs bots until ctx ends. Two of every five are a party.
func play(ctx context.Context, schema *message.Schema, server transport.Dialer, count int) (r result, err error) {
	bots := make([]*bot, count)
	for i := range bots {
		if bots[i], err = newBot(schema, server, fmt.Sprint("bot", i+1), tracks[i%len(tracks)]); err != nil {
			return r, err
		}
	}
	for i, b := range bots {
		if i%5 == 3 && i+1 < count {
			b.invite(bots[i+1])
		} else if !b.follows {
			b.findRace()
		}
	}
	frames := time.NewTicker(time.Second / 30)
	defer frames.Stop()
	for ; ctx.Err() == nil; <-frames.C {
		for _, b := range bots {
			b.tick()
		}
	}
	for _, b := range bots {
		if r.botErr = cmp.Or(r.botErr, b.err); b.races == 0 {
			r.Stranded++
		}
	}
	for _, b := range bots {
		b.Close()
	}
	return r, nil
}

// awaitEmpty returns how many rooms are left once they have had time to see their players go: for
// a goodbye that was lost, the resume window and the silence before it.
func awaitEmpty(srv *rooms.Server) int {
	for deadline := time.Now().Add(resumeWindow + 5*time.Second); len(srv.Rooms()) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	return len(srv.Rooms())
}

func (r result) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	_, err := fmt.Fprintf(w, "matches    %d\nstranded   %d\nrooms_left %d\n", r.Matches, r.Stranded, r.RoomsLeft)
	return err
}

func (r result) verdict() error {
	switch {
	case r.botErr != nil:
		return fmt.Errorf("a bot failed: %w", r.botErr)
	case r.Stranded > 0:
		return fmt.Errorf("%d bots never got a game; a room with empty seats waits %v, so allow for that in -duration", r.Stranded, patience)
	case r.RoomsLeft > 0:
		return fmt.Errorf("%d rooms outlived their players", r.RoomsLeft)
	}
	return nil
}
