package record

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

// A session is a recording in the making. It reaches its client only through steps.
type session struct {
	*rand.Rand
	config script.Config
	replay *driver.Replay
	now    time.Duration
	steps  []script.Step
	events [][]script.Item // of each step
	heard  []script.Item   // since the last that was expected, but for looks
	blind  bool            // its frames end with no look

	link    *linkmodel.Link
	dials   []*dial
	tickers []*ticker
	closers []func()
	// route picks the server for a dial. With nil the dial fails. By default it goes by the name.
	route   func(name string, hello wire.Hello) *netserver.Server
	servers map[string]*server
}

// Jitter keeps arrivals off the exact edges of ticks, where two languages may round differently.
var (
	goodLink = linkmodel.Config{Latency: 15 * time.Millisecond, Jitter: 3 * time.Millisecond}
	badLink  = linkmodel.Config{Latency: 45 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1, Reorder: 0.1}
)

func newSession(config script.Config, r *rand.Rand) (s *session, err error) {
	s = &session{Rand: r, config: config, servers: map[string]*server{}}
	s.route = func(name string, _ wire.Hello) *netserver.Server {
		if sv := s.servers[name]; sv != nil {
			return sv.Server
		}
		return nil
	}
	if s.link, err = linkmodel.New(goodLink, s.clock); err == nil {
		s.replay, err = driver.NewReplay(config)
	}
	return s, err
}

func (s *session) clock() time.Time { return driver.Epoch.Add(s.now) }

// A failure is the panic with which a scenario gives up.
type failure struct{ error }

func (s *session) must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(failure{err})
	}
}

func (s *session) fail(format string, args ...any) { s.must(fmt.Errorf(format, args...)) }

func (s *session) try(play func(*session)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("at step %d: %w", len(s.steps), r.error)
		default:
			panic(r)
		}
	}()
	play(s)
	return nil
}

// step records one step, and returns its events.
func (s *session) step(actions ...script.Item) []script.Item {
	step := script.Step{At: script.MicrosOf(s.now)}
	for _, a := range actions {
		step.Do = append(step.Do, a.Plain())
	}
	events, err := s.replay.Play(step)
	s.must(err)
	s.steps, s.events = append(s.steps, step), append(s.events, events)
	for _, e := range events {
		if name := e.Name(); name != "status" && name != "object" {
			e = e.Plain()
			s.heard = append(s.heard, e)
			s.carry(e)
		}
	}
	return events
}

// do is a step of one action.
func (s *session) do(action ...any) { s.step(action) }

// frame lets about 25 ms pass, and ticks the client.
func (s *session) frame() {
	s.pass(time.Duration(15_000+s.IntN(20_000)) * time.Microsecond)
	actions := append(s.arrivals(), script.Item{"tick"})
	if !s.blind {
		actions = append(actions, script.Item{"look"})
	}
	s.step(actions...)
}

// run plays frames for a while.
func (s *session) run(seconds float64) {
	for end := s.now + time.Duration(seconds*float64(time.Second)); s.now < end; {
		s.frame()
	}
}

// took passes over the events up to the first that starts as given, and returns that or nil.
func (s *session) took(start script.Item) script.Item {
	start = start.Plain()
	i := slices.IndexFunc(s.heard, func(e script.Item) bool { return len(e) >= len(start) && reflect.DeepEqual(e[:len(start)], start) })
	if i < 0 {
		return nil
	}
	event := s.heard[i]
	s.heard = s.heard[i+1:]
	return event
}

// await plays frames until an event starts as given. The next await looks only at later events.
func (s *session) await(start ...any) script.Item {
	for deadline := s.now + 15*time.Second; ; s.frame() {
		if event := s.took(start); event != nil {
			return event
		}
		if s.now > deadline {
			s.fail("no event starts with %v, among %.2000s", script.Item(start), fmt.Sprint(s.heard))
		}
	}
}

// never fails if an event since the last await starts as given.
func (s *session) never(start ...any) {
	if event := s.took(start); event != nil {
		s.fail("there is the event %v", event)
	}
}

// look returns the client's status and objects.
func (s *session) look() (events []script.Item) {
	for _, e := range s.step(script.Item{"look"}) {
		events = append(events, e.Plain())
	}
	return events
}

// settle stops the server's game, and waits until the client has its world.
func (s *session) settle(sv *server) {
	sv.update = nil
	s.run(0.3)
	for deadline := s.now + 6*time.Second; ; s.run(0.2) {
		// A child's place is rounded in its parent's space, and then turned by a rounded rotation.
		err := judge.World(sv.Server, sv.conn, s.look(), 3*sv.quantum+0.05)
		if err == nil {
			return
		}
		if s.now > deadline {
			s.fail("the client's world is not the server's: %w", err)
		}
	}
}
