package netserver

import (
	"fmt"
	"reflect"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/predict"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Predict moves each object of the registered type T by its owner's inputs, if that client has
// given the same step to netclient.Predict. Call it before clients connect.
//
// step runs once for each tick, before the update, and in the order in which the client made its
// inputs and calls. A step whose input is late waits for it, up to Limits.LateInputs, and after
// that runs with the zero I. No float of an input is NaN or infinite, but a client may send any
// other value: clamp them in step.
//
// It panics if T has a step already or is moved by its owner, or if I is not made of up to 64
// booleans and numbers, in structs and arrays.
func Predict[T identity.Object, I any](s *Server, step func(o T, in I, dt time.Duration)) {
	t, err := s.catalog.Type(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	codec, err := predict.NewCodec[I](t)
	switch rate := s.config.TickRate; {
	case err != nil:
		panic(err)
	case s.predictions.steps[t] != nil:
		panic(fmt.Sprintf("kagami: %s is predicted already", t.Name))
	case 2*rate > s.config.Limits.InputRate:
		panic(fmt.Sprintf("kagami: a client that predicts sends %d inputs a second, and calls besides: raise Limits.InputRate to %d or more", rate, 2*rate))
	case s.predictions.steps == nil:
		s.predictions.steps = map[*state.Type]bindStep{}
	}
	s.predictions.steps[t] = func(layout []wire.InputField) (*stepper, error) {
		bound, err := codec.Bind(layout)
		in := new(I)
		return &stepper{
			fields: t.PredictedFields(),
			decode: func(values []byte) error { return bound.Decode(values, in) },
			run:    func(o identity.Object) { step(o.(T), *in, s.dt) },
		}, err
	}
}

// predictions is what a server keeps for prediction.
type predictions struct {
	steps  map[*state.Type]bindStep
	conns  []*Conn            // those that predict
	inputs []wire.ObjectInput // of the payload at hand
}

// A bindStep fits a type's step to the layout of one client's inputs.
type bindStep func(layout []wire.InputField) (*stepper, error)

type stepper struct {
	fields []*state.FieldInfo
	decode func(values []byte) error
	run    func(o identity.Object) // with what was last decoded

	layout  []wire.InputField
	carried bool // a transfer has brought it, and the client has yet to declare it here
}

// A predictor is the server's side of one client that predicts.
type predictor struct {
	buffer   predict.Buffer
	steppers map[*state.Type]*stepper
	objects  []*predicted
	// objects is as of when the client was, or was not, in the world; and is stale after a change of owner.
	inWorld, stale bool
	dropped        bool // an object has left objects, and no frame has told the client
	news           replication.Prediction
}

// inputCost is the cost of decoding one object's input, beside that of its bytes.
const inputCost pack.Cost = 500

// handlePredict takes a client's word that it predicts a type.
func (c *Conn) handlePredict(r wire.Reader) error {
	s := c.server
	index, layout := r.Predict(len(s.catalog.Types))
	if !c.peer.Current() {
		r.Failf("a client of the first release cannot predict")
	}
	if r.End() != nil {
		return r.Err()
	}
	t := s.catalog.Types[index]
	c.input.account.spent += inputCost * pack.Cost(len(layout))
	if s.predictions.steps[t] == nil {
		c.drop("inputs for a "+t.Name, 0, dropNotPredicted)
		return nil
	}
	if c.predictor == nil {
		c.startPredictor()
	}
	switch known := c.predictor.steppers[t]; {
	case known != nil && known.carried:
		known.carried = false
		return nil
	case known != nil:
		return fmt.Errorf("it predicts %s twice", t.Name)
	}
	bound, err := s.predictions.steps[t](layout)
	if err != nil {
		return fmt.Errorf("%w: %w", transport.ErrSchema, err)
	}
	bound.layout, c.predictor.steppers[t], c.predictor.stale = layout, bound, true
	return nil
}

func (c *Conn) startPredictor() {
	s := c.server
	maxLate := int((s.config.Limits.LateInputs + s.dt/2) / s.dt)
	c.predictor = &predictor{buffer: predict.NewBuffer(s.config.TickRate, maxLate), steppers: map[*state.Type]*stepper{}}
	s.predictions.conns = append(s.predictions.conns, c)
}

// handleInput runs, or skips, one tick's inputs.
func (c *Conn) handleInput(r wire.Reader) error {
	claim := c.readClaim(&r)
	return c.handleClaimedInput(r, claim)
}

func (c *Conn) handleClaimedInput(r wire.Reader, claim claim) error {
	all := &c.server.predictions
	if all.inputs = r.Inputs(all.inputs); c.predictor == nil {
		r.Failf("it sends inputs, but predicts nothing")
	}
	if r.Err() != nil {
		return r.Err()
	}
	c.input.account.spent += inputCost * pack.Cost(len(all.inputs))
	if c.listPredicted(); !c.predictor.buffer.Take() {
		c.predictor.blameLateInputs()
		return nil
	}
	c.beginClaim(history.Inputs, claim)
	defer c.endClaim()
	return c.stepPredicted(all.inputs)
}

// stepPredicted steps all that c predicts. An object that has no input gets the zero one.
func (c *Conn) stepPredicted(inputs []wire.ObjectInput) error {
	for _, o := range c.predictor.objects {
		if c.reason != nil || !o.belongsTo(c) { // a step may change anything
			o.causes |= wire.CauseLateInputs
			continue
		}
		if err := o.decode(wire.InputOf(inputs, o.id)); err != nil {
			return fmt.Errorf("an input of a %s: %w", o.entity.Type.Name, err)
		}
		o.step(c)
	}
	return nil
}

func (all *predictions) startTick() {
	for _, c := range all.conns {
		c.listPredicted()
		c.predictor.buffer.StartTick()
	}
}

// stepOverdue runs the steps that can wait no longer for their inputs.
func (all *predictions) stepOverdue() {
	for _, c := range all.conns {
		for range c.predictor.buffer.Overdue() {
			c.predictor.blameLateInputs()
			c.run(func() { _ = c.stepPredicted(nil) }) // there is no input to be malformed
		}
	}
}

// discardInputs drops what c's link has delivered and the server has not handled.
func (c *Conn) discardInputs() {
	if c.predictor != nil {
		c.predictor.buffer.Discard()
	}
}
