package prediction

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestOnlyAVarOfTheServersIsPredicted(t *testing.T) {
	type bag struct {
		identity.Identity
		Items identity.List[int] `sync:"predicted"`
	}
	type gun struct {
		identity.Identity
		Aim identity.Var[int] `sync:"predicted,client"`
	}
	assert.ErrorContains(t, identity.Register[bag](message.NewSchema(), "bag"), `field Items: only a Var takes the sync option "predicted"`)
	assert.ErrorContains(t, identity.Register[gun](message.NewSchema(), "gun"), `not together with "client"`)
}

func TestPredictPanicsOnMisuse(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	assert.PanicsWithValue(t, "kagami: hero is predicted already", func() { netserver.Predict(g.Server, g.step) })
	assert.PanicsWithValue(t, "kagami: hero is predicted already", func() { netclient.Predict(p.Client.Client, p.step, func(*hero) input { return input{} }) })
	assert.PanicsWithError(t, "kagami: string cannot be an input: input is a string: use booleans, numbers, and structs and arrays of them", func() {
		netserver.Predict(g.Server, func(*wall, string, time.Duration) {})
	})
	assert.PanicsWithValue(t, "kagami: a client that predicts sends 600 inputs a second, and calls besides: raise Limits.InputRate to 1200 or more", func() {
		newGame(t, netserver.Config{TickRate: 600})
	})
	_, err := netserver.New(newSchema(t), netserver.Config{Limits: netserver.Limits{LateInputs: 2 * time.Second}})
	assert.ErrorContains(t, err, "Limits.LateInputs")
}

func TestAReplayMakesNoRequest(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	var err error
	p.after = func(h *hero, _ input) {
		if h.IsReplaying() {
			err = netclient.Request(p.Client.Client, shot{}, func(shot, error) { t.Error("it was sent") })
		}
	}
	fixture.Must(t, p.hero.Teleport(identity.Vec3{X: 1}))
	g.rest(p)
	assert.ErrorContains(t, err, "check IsReplaying")
}
