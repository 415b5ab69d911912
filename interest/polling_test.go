package interest_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

// A lamp is a predicate that reads outside state, and counts the questions about each object.
type lamp struct {
	off   bool
	asked map[id]int
}

func newLamp() *lamp { return &lamp{asked: map[id]int{}} }

func (l *lamp) sees(_, object id) bool {
	l.asked[object]++
	return !l.off
}

// count plays ticks, and returns how often the lamp was asked about o in them.
func (l *lamp) count(s *stage, ticks int, o *thing) int {
	clear(l.asked)
	s.Step(ticks)
	return l.asked[&o.Identity]
}

func TestAPredicateIsAskedOnceEveryTick(t *testing.T) {
	l := newLamp()
	s := newStage(t, interest.Func(l.sees))
	o := s.spawn(vec{})
	assert.Equal(t, 10, l.count(s, 10, o))
	s.expect(o)
	l.off = true
	s.expect()
}

func TestAnIntervalSpacesTheQuestionsButAChangeDoesNotWait(t *testing.T) {
	l := newLamp()
	s := newStage(t, interest.FuncWith(interest.Traits{Interval: 5}, l.sees))
	o := s.spawn(vec{})
	s.expect(o)
	assert.Equal(t, 4, l.count(s, 20, o))

	l.off = true
	s.Step(5)
	assert.False(t, s.client.Sees(o))
	for range 5 { // in every phase of the interval
		l.off = !l.off
		o.Invalidate()
		s.Step(1)
		assert.Equal(t, !l.off, s.client.Sees(o))
	}
}

func TestAPurePredicateIsAskedOnlyWhenOneOfThePairChanges(t *testing.T) {
	l := newLamp()
	s := newStage(t, interest.FuncWith(interest.Traits{Pure: true}, l.sees))
	o, bystander := s.spawn(vec{}), s.spawn(vec{})
	s.expect(o, bystander)
	bystander.Invalidate()
	assert.Zero(t, l.count(s, 10, o))

	for _, changed := range []*thing{o, s.viewer} {
		for name, change := range map[string]func(){
			"Invalidate": changed.Invalidate,
			"a move":     func() { s.move(changed, changed.Position().Add(vec{X: 1})) },
			"a field":    func() { changed.Party.Set(changed.Party.Get() + 1) },
			"a setter":   func() { changed.SetTeam(changed.Team() + 1) },
		} {
			l.off = !l.off
			change()
			assert.Equal(t, 1, l.count(s, 3, o), name)
			assert.Equal(t, !l.off, s.client.Sees(o), name)
		}
	}
}

func TestAllAsksAPredicateAboutNeighboursOnly(t *testing.T) {
	for name, near := range map[string]interest.Manager{
		"SpatialHash": interest.SpatialHash(10), "Distance": interest.Distance(10), "CrossList": interest.CrossList(10),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLamp()
			s := newStage(t, interest.All(interest.Func(l.sees), near))
			neighbour := s.spawn(vec{X: 10})
			justBeyond, distant := s.spawn(vec{X: 20}), s.spawn(vec{Z: -1000})
			assert.Equal(t, 3, l.count(s, 3, neighbour))
			assert.Zero(t, l.asked[&justBeyond.Identity])
			assert.Zero(t, l.asked[&distant.Identity])
		})
	}
}

func TestAllAsksItsPredicatesInOrderAndStopsAtARefusal(t *testing.T) {
	first, second := newLamp(), newLamp()
	first.off = true
	s := newStage(t, interest.All(interest.Func(first.sees), interest.Func(second.sees)))
	assert.Equal(t, 1, first.count(s, 1, s.spawn(vec{})))
	assert.Zero(t, len(second.asked))
}

// goroutine returns the first words of a stack trace, which number the caller's goroutine.
func goroutine() string {
	var trace [32]byte
	name, _, _ := strings.Cut(string(trace[:runtime.Stack(trace[:], false)]), "[")
	return name
}

func TestOnlyAConcurrentManagerLeavesTheServersGoroutine(t *testing.T) {
	type sees = func(viewer, object id) bool
	groups := func(f sees) interest.Manager {
		return interest.Groups(func(o id) interest.Key { f(o, o); return interest.Key{X: 1} }, nil)
	}
	concurrent := func(f sees) interest.Manager { return interest.FuncWith(interest.Traits{Concurrent: true}, f) }
	for name, c := range map[string]struct {
		manager func(sees) interest.Manager
		leaves  bool
	}{
		"Concurrent":           {manager: concurrent, leaves: true},
		"Func":                 {manager: func(f sees) interest.Manager { return interest.All(interest.SpatialHash(10), interest.Func(f)) }},
		"Groups":               {manager: groups},
		"Groups on a tracker":  {manager: func(f sees) interest.Manager { return interest.All(interest.CrossList(1), groups(f)) }},
		"Groups with no cells": {manager: func(f sees) interest.Manager { return interest.All(interest.Distance(1), groups(f)) }},
	} {
		t.Run(name, func(t *testing.T) {
			var atHome, away atomic.Int64
			home := goroutine()
			m := c.manager(func(_, _ id) bool {
				if goroutine() == home {
					atHome.Add(1)
				} else {
					away.Add(1)
				}
				return true
			})
			s := newStageWith(t, netserver.Config{Interest: m, Workers: 2}, vec{})
			for range 70 { // enough objects and observers to be worth sharing out
				eye := s.spawn(vec{})
				eye.SetVisibility(identity.ForceHidden) // so each has one candidate, and traces are few
				require.NoError(t, eye.SetViewRange(1000))
				_, err := netserver.Watch[*thing](s.Server, eye, nil, nil)
				require.NoError(t, err)
			}
			s.Step(1)
			for o := range netserver.Objects[*thing](s.Server) {
				o.Invalidate() // so that the keys are read too
			}
			s.Step(1)
			assert.Positive(t, atHome.Load())
			assert.Equal(t, c.leaves, away.Load() > 0)
		})
	}
}
