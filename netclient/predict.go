package netclient

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/predict"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Predict moves each object of the registered type T that the client owns by the player's
// inputs, without waiting for the server, which must have the same step in netserver.Predict.
//
// Once for each of the server's ticks, [Client.Tick] calls sample, sends the input, and runs step.
// Both sides get the input's floats rounded to float32. step may write the transform of o, and its
// fields tagged `sync:"predicted"`. When the server's state turns out to differ, the client takes
// it and runs step again for each later input: see [OnCorrection] and Identity.IsReplaying.
// A host only samples, since the server steps the same object.
//
// It panics where netserver.Predict does. Tick panics if sample returns NaN or an infinity.
func Predict[T identity.Object, I any](c *Client, step func(o T, in I, dt time.Duration), sample func(o T) I) {
	t, err := c.catalog.Type(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	codec, err := predict.NewCodec[I](t)
	if err != nil {
		panic(err)
	}
	if c.predictorOf(t) != nil {
		panic(fmt.Sprintf("kagami: %s is predicted already", t.Name))
	}
	in := new(I)
	c.predictors = append(c.predictors, &predictor{
		of: t, layout: codec.Fields(),
		sample: func(o identity.Object) []byte {
			values, err := codec.Encode(sample(o.(T)))
			if err != nil {
				panic(err)
			}
			return values
		},
		step: func(o identity.Object, values []byte, dt time.Duration) {
			_ = codec.Decode(values, in) // sample encoded them
			step(o.(T), *in, dt)
		},
	})
}

// A predictor is the game's code for one predicted type.
type predictor struct {
	of     *state.Type
	layout []wire.InputField
	sample func(o identity.Object) []byte
	step   func(o identity.Object, values []byte, dt time.Duration)
}

func (c *Client) predictorOf(t *state.Type) *predictor {
	if i := slices.IndexFunc(c.predictors, func(p *predictor) bool { return p.of == t }); i >= 0 {
		return c.predictors[i]
	}
	return nil
}

// prediction is what a session keeps to predict.
type prediction struct {
	declared int // of the client's predictors, to the server
	clock    predict.Clock
	advanced time.Time            // when the clock last was; zero if it has just started
	inputs   [][]wire.ObjectInput // those that the server has yet to consume, oldest first
	objects  []*predicted
}

// A predicted is one object that the client predicts.
type predicted struct {
	*predictor
	*replica
	// fields are the predicted ones that the server has too.
	fields []*state.FieldInfo
	// states holds its state before each of prediction.inputs, and after the last.
	states []predictedState
	space  *replica // the parent in whose space they are, or nil
	// from and to are the ends of the latest step, between which it is drawn.
	from, to             track.Transform
	fromValues, toValues [][]byte
	// unsettled says that the frame at hand has replaced states[0], and starting that it is the first to.
	unsettled, starting bool
	respaced            bool       // states[0] is from the baseline, after a change of space
	correction          Correction // that the callbacks have yet to hear of
}

type predictedState struct {
	state.Snapshot
	teleport bool // by the step that led to it
}

// predict makes and runs the inputs that are due.
func (s *session) predict(now time.Time) {
	p := &s.prediction
	if !s.admitted || s.reason != nil {
		return
	}
	if p.declared < len(s.predictors) {
		s.declarePredictors()
	}
	if len(p.objects) == 0 {
		return
	}
	var elapsed time.Duration
	if !p.advanced.IsZero() && s.host == nil { // a host makes one input for each frame
		elapsed = max(0, now.Sub(p.advanced))
	}
	p.advanced = now
	each(make([]struct{}, p.clock.Advance(s.clock.ticks(elapsed))), func(struct{}) { s.makeInput() })
}

func (s *session) declarePredictors() {
	p := &s.prediction
	if p.declared == 0 {
		p.clock = predict.NewClock(int(s.clock.rate))
	}
	s.declare(s.predictors[p.declared:])
	p.declared = len(s.predictors)
}

func (s *session) declare(predictors []*predictor) {
	for _, declared := range predictors {
		if i := slices.IndexFunc(s.types, func(t boundType) bool { return t.local == declared.of }); i >= 0 && s.decoder.Current() {
			s.transmit(transport.Reliable, wire.AppendPredict(nil, i, declared.layout))
		}
	}
}

// makeInput plays one tick. The input goes before the steps, so that their calls follow it.
func (s *session) makeInput() {
	if s.reason != nil {
		return
	}
	p := &s.prediction
	var inputs []wire.ObjectInput
	steps(
		func() {
			each(p.objects, func(o *predicted) {
				if values := o.sample(o.object); len(values) > 0 {
					inputs = append(inputs, wire.ObjectInput{ID: o.id, Values: values})
				}
			})
		},
		s.sendWrites,
		func() { s.sendInput(inputs) },
		func() {
			if s.host == nil {
				each(p.objects, func(o *predicted) {
					defer o.entity.Announce(&o.latest().Snapshot, o.fields)
					o.advance(inputs, s.clock.dt, false)
				})
			}
		},
		s.dispatch,
	)
}

func (s *session) sendInput(inputs []wire.ObjectInput) {
	s.prediction.inputs, s.out = append(s.prediction.inputs, inputs), s.beginStamped(wire.InInput)
	for _, in := range inputs {
		s.out = in.Append(s.out)
	}
	s.transmit(transport.Reliable, s.out)
}

func (o *predicted) latest() *predictedState { return &o.states[len(o.states)-1] }

// advance runs one step, and keeps the state after it even if it panics.
func (o *predicted) advance(inputs []wire.ObjectInput, dt time.Duration, replay bool) {
	var after predictedState
	defer func() {
		o.entity.Save(&after.Snapshot, o.fields)
		o.states = append(o.states, after)
		o.moveTo(&after)
	}()
	after.teleport = o.entity.Step(replay, func() { o.step(o.object, wire.InputOf(inputs, o.id), dt) })
}

func (o *predicted) moveTo(next *predictedState) {
	o.from, o.to = o.to, track.Transform{Position: identity.Vec3(next.Position), Rotation: next.Rotation.Quat(o.entity.Plane)}
	if o.fromValues, o.toValues = o.toValues, next.Values; next.teleport {
		o.from, o.fromValues, o.fade = o.to, o.toValues, nil
	}
}

// drawPredicted returns where to draw o: part of the way through its latest step.
func (s *session) drawPredicted(o *predicted) track.Transform {
	return o.from.Towards(o.to, s.prediction.clock.Fraction())
}

// drawPredictedField is drawPredicted for one of o.fields.
func (s *session) drawPredictedField(o *predicted, f *state.FieldInfo) state.Components {
	i := slices.Index(o.fields, f)
	from, to := state.ReadComponents(f.Kind, o.fromValues[i]), state.ReadComponents(f.Kind, o.toValues[i])
	return mix(from, to, s.prediction.clock.Fraction(), f.Kind)
}
