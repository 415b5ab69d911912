package interest_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

// refusal returns the error with which a new server refuses m, if it does.
func refusal(t *testing.T, m interest.Manager) error {
	server, err := netserver.New(newSchema(t), netserver.Config{Interest: m})
	if err == nil {
		server.Close()
	}
	return err
}

func TestSpatialStrategiesRefuseBadNumbers(t *testing.T) {
	for name, strategy := range map[string]func(float64, ...interest.Option) interest.Manager{
		"Distance": interest.Distance, "SpatialHash": interest.SpatialHash, "CrossList": interest.CrossList, "HexGrid": interest.HexGrid,
	} {
		for _, bad := range []float64{-1, math.NaN(), math.Inf(1), math.Inf(-1)} {
			assert.ErrorContains(t, refusal(t, strategy(bad)), "the size must be", "%s(%v)", name, bad)
			assert.ErrorContains(t, refusal(t, strategy(5, interest.Margin(bad))), "interest."+name+"(5): margin")
		}
		assert.ErrorContains(t, refusal(t, strategy(0)), "interest."+name+"(0): the size")
		assert.ErrorContains(t, refusal(t, strategy(0.0009)), "at least 0.001")
		assert.NoError(t, refusal(t, strategy(0.001, interest.Margin(0), nil)))
	}
}

type trackerByValue struct {
	interest.Tracker
	_ []int
}

func TestABadStrategyIsRefusedWithItsCause(t *testing.T) {
	always := func(_, _ id) bool { return true }
	either := interest.Any(interest.Scene(), interest.Team())
	for _, c := range []struct {
		manager interest.Manager
		cause   string
	}{
		{interest.Distance(5, interest.Cone(0)), "cone 0 must be in radians"},
		{interest.Distance(5, interest.Cone(90)), "cone 90 must be in radians"},
		{interest.Distance(5, interest.Cone(math.NaN())), "cone NaN"},
		{interest.SpatialHash(5, interest.Cone(1)), "Cone applies to Distance only"},
		{interest.CrossList(5, interest.Cone(1)), "Cone applies to Distance only"},
		{interest.Distance(5, interest.Cubic()), "Cubic applies to SpatialHash only"},
		{interest.CrossList(5, interest.Cubic()), "Cubic applies to SpatialHash only"},
		{interest.Groups(nil, nil), "the key function is nil"},
		{interest.Func(nil), "the function is nil"},
		{interest.FuncWith(interest.Traits{Exact: true}, always), "no keys or links"},
		{interest.FuncWith(interest.Traits{Interval: -1}, always), "must not be negative"},
		{interest.All(interest.Scene(), nil), "a strategy is nil"},
		{interest.Any(nil), "a strategy is nil"},
		{interest.SharedVision(nil), "a strategy is nil"},
		{trackerByValue{}, "pass a pointer to it"},
		{(*candidates)(nil), "a strategy is nil"},
		{interest.Any(interest.All(interest.SharedVision(interest.Distance(-3)))), "Distance(-3)"},
		{interest.All(slices.Repeat([]interest.Manager{either}, 11)...), "over 1024 alternatives"},
	} {
		assert.ErrorContains(t, refusal(t, c.manager), c.cause)
	}
}

func TestAStatefulManagerServesOneOpenServerAtATime(t *testing.T) {
	for name, m := range map[string]interest.Manager{
		"CrossList":          interest.CrossList(10),
		"Distance margin":    interest.Distance(10, interest.Margin(1)),
		"HexGrid margin":     interest.HexGrid(10, interest.Margin(1)),
		"SpatialHash margin": interest.SpatialHash(10, interest.Margin(1)),
		"SharedVision":       interest.SharedVision(interest.Distance(10)),
	} {
		t.Run(name, func(t *testing.T) {
			// A server that fails to start holds nothing.
			require.Error(t, refusal(t, interest.All(m, nil)))
			for range 2 {
				s := newStage(t, m)
				assert.ErrorContains(t, refusal(t, m), "another server is using it")
				assert.ErrorContains(t, refusal(t, interest.All(interest.Scene(), m)), "another server is using it")
				s.viewer.SetTeam(1)
				s.viewer.SetLookout(true)
				s.spawn(vec{X: 1000})
				s.expect(s.spawn(vec{X: 5}))
				s.move(s.viewer, vec{X: 1000}) // where a look-out that was left behind would show
				s.Step(1)
				s.Close()
			}
		})
	}
}

func TestAStatelessManagerServesManyServers(t *testing.T) {
	m := interest.All(interest.Scene(), interest.Team(), interest.Distance(10), interest.SpatialHash(10))
	first, second := newStage(t, m), newStage(t, m)
	first.expect(first.spawn(vec{X: 5}))
	second.spawn(vec{X: 50})
	second.expect()
}
