package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
)

// A Runner is a player, on its way to the finish.
type Runner struct {
	identity.Identity
	Name  identity.Var[string]
	Ready identity.Var[bool]
	Steps identity.Var[int32]
}

type (
	// Step is a command to one's own Runner.
	Step struct{}
	// Result ends a race.
	Result struct{ Winner string }
)

const (
	raceSteps    = 20
	resumeWindow = 5 * time.Second
	patience     = time.Second // before a race starts with empty seats
)

func newSchema() (*message.Schema, error) {
	schema := message.NewSchema()
	return schema, errors.Join(
		identity.Register[Runner](schema, "runner"),
		message.Register[Step](schema, "step"),
		message.Register[Result](schema, "result"),
	)
}

// newServer counts the races that start in matches.
func newServer(schema *message.Schema, matches *atomic.Int64) (*rooms.Server, error) {
	return rooms.New(schema, rooms.Config{
		Lobby: netserver.Config{Authenticate: logIn, ResumeWindow: resumeWindow},
		Room:  rooms.Settings{Seats: 4, Server: netserver.Config{ResumeWindow: resumeWindow}},
		Setup: func(r *rooms.Room) error {
			setUpRace(r)
			r.OnStart(func() { matches.Add(1) })
			return nil
		},
	})
}

// logIn takes a user's word for its name. A real game checks a password or a token here.
func logIn(_ context.Context, login netserver.Login) (any, error) {
	if len(login.Credentials) == 0 {
		return nil, netserver.Refuse(401, "say who you are")
	}
	return string(login.Credentials), nil
}

func setUpRace(r *rooms.Room) {
	r.OnJoin(func(c *netserver.Conn) error {
		runner := &Runner{}
		runner.Name.Set(c.Session().(string))
		runner.Ready.Set(r.HasReadiedUp(c))
		return r.AddPlayerForConnection(c, runner)
	})
	r.OnReadyUp(func(c *netserver.Conn, ready bool) {
		if runner, ok := c.Player().(*Runner); ok {
			runner.Ready.Set(ready)
		}
	})

	// A full room starts by itself once all are ready. This starts one that has stayed short.
	r.OnUpdate(func(time.Duration) {
		if info := r.Info(); r.Time() >= patience && info.Ready == info.Players {
			r.Start()
		}
	})

	racing := false
	r.OnStart(func() { racing = true })
	netserver.HandleCommand(r.Server, func(_ *netserver.Conn, runner *Runner, _ Step) error {
		if !racing {
			return nil
		}
		if runner.Steps.Set(runner.Steps.Get() + 1); runner.Steps.Get() < raceSteps {
			return nil
		}
		racing = false
		return r.Broadcast(Result{Winner: runner.Name.Get()})
	})
}
