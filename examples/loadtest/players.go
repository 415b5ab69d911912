package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cputime"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
)

// leastTurns is how many clients apply their frames in a tick, however late it is.
const leastTurns = 10

type (
	// steer is the command: a stick's position, as a game would send it.
	steer struct{ X, Y int8 }
	// freeze is sent in the last tick in which the world moves. Each client notes what it then holds.
	freeze struct{}
)

func newSchema() (*message.Schema, error) {
	s := message.NewSchema()
	return s, errors.Join(workload.Register(s), message.Register[steer](s, "steer"), message.Register[freeze](s, "freeze"))
}

// An outcome is how one client fared.
type outcome struct {
	Avatar  identity.NetID // zero if it never joined
	Failure string         // why its connection ended before the freeze
	Held    []sighting
}

// A report is what the clients' process says at the end.
type report struct {
	Outcomes []outcome
	Usage    []usage // in each of its ticks
}

// A usage is the CPU time that the process had taken by some time.
type usage struct {
	At  time.Time
	CPU time.Duration
}

// coresDuring returns how many cores the process took in a period of the server's.
func (r report) coresDuring(p period) float64 {
	first := func(t time.Time) usage {
		i, _ := slices.BinarySearchFunc(r.Usage, t, func(u usage, t time.Time) int { return u.At.Compare(t) })
		return r.Usage[min(i, len(r.Usage)-1)]
	}
	from, to := first(p.start), first(p.start.Add(p.elapsed))
	return float64(to.CPU-from.CPU) / float64(max(to.At.Sub(from.At), 1))
}

// A sighting is a client's copy of one entity.
type sighting struct {
	ID       identity.NetID
	Position identity.Vec3
	Yaw      float64
	Health   int32
	Name     string
}

type player struct {
	*netclient.Client
	outcome *outcome
	frozen  bool
}

// startPlayers connects the clients, and returns what they do in a tick. Once each has been
// frozen or has failed, that writes a report to out.
func startPlayers(o order, out io.Writer) (tick func() error, err error) {
	schema, schemaErr := newSchema()
	dialer, err := o.Link.dialer()
	if err := errors.Join(schemaErr, err); err != nil {
		return nil, err
	}
	players, outcomes := make([]player, o.Clients), make([]outcome, o.Clients)
	for i := range players {
		p := &players[i]
		if p.Client, err = netclient.New(schema, netclient.Config{}); err != nil {
			return nil, err
		}
		p.outcome = &outcomes[i]
		netclient.OnLocalPlayer(p.Client, func(avatar *workload.Entity, _ bool) { p.outcome.Avatar = avatar.NetID() })
		netclient.Handle(p.Client, p.freeze)
		if err := p.Connect(dialer); err != nil {
			return nil, fmt.Errorf("client %d: %w", i+1, err)
		}
	}
	next, reported, used := 0, false, []usage(nil)
	return func() error {
		start := time.Now()
		used = append(used, usage{start, cputime.Used()})
		for i := range players {
			players[i].command()
		}
		// Applying frames is what costs. On a machine too small for it the clients take turns
		// and fall behind, so that the server still gets its commands on time.
		for turn := 0; turn < len(players) && (turn < leastTurns || time.Since(start) < tickLength*3/4); turn++ {
			players[next].applyFrames()
			next = (next + 1) % len(players)
		}
		if reported || slices.ContainsFunc(players, player.playing) {
			return nil
		}
		reported = true
		return gob.NewEncoder(out).Encode(report{outcomes, used})
	}, nil
}

func (p player) playing() bool { return !p.frozen && p.outcome.Failure == "" }

func (p *player) command() {
	if avatar := p.LocalPlayer(); avatar != nil && !p.frozen {
		_ = p.Command(avatar, steer{X: 1, Y: -1}) // it fails only when Tick is about to
	}
}

func (p *player) applyFrames() {
	if err := p.Tick(); err != nil && !p.frozen {
		p.outcome.Failure = err.Error()
	}
}

func (p *player) freeze(freeze) {
	p.frozen = true
	for e := range netclient.Objects[*workload.Entity](p.Client) {
		p.outcome.Held = append(p.outcome.Held, sighting{e.NetID(), e.Position(), e.Yaw(), e.Health.Get(), e.Name.Get()})
	}
}
