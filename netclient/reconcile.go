package netclient

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

var errReplaying = errors.New("kagami: a step cannot make a request in a replay: check IsReplaying")

// A Correction is a time that the server's state of a predicted object was not the client's.
type Correction struct {
	Cause CorrectionCause
	// Distance is how far the two positions were apart. It is 0 if only a rotation or a field differed.
	Distance float64
}

// A CorrectionCause explains a [Correction]. If several do, it is the last of them in this list.
type CorrectionCause uint8

// The causes.
const (
	Mispredicted    CorrectionCause = iota + 1 // the same inputs gave another result, as at an unknown wall
	LateInputs                                 // the server skipped inputs, or stepped without them
	ChangedByServer                            // something other than the step wrote to the object
	Teleported                                 // the server teleported it
)

func (c CorrectionCause) String() string {
	if c < Mispredicted || c > Teleported {
		return fmt.Sprintf("cause %d", uint8(c))
	}
	return [...]string{"mispredicted", "late inputs", "changed by the server", "teleported"}[c-Mispredicted]
}

func causeOf(exact *wire.ExactState) CorrectionCause {
	switch {
	case exact.Causes&wire.CauseTeleport != 0:
		return Teleported
	case exact.Causes&wire.CauseChange != 0:
		return ChangedByServer
	case exact.Causes&wire.CauseLateInputs != 0:
		return LateInputs
	}
	return Mispredicted
}

// OnCorrection adds a callback for each correction of a predicted object of type T that is past
// Config.PredictionTolerance. It runs after the frame's other callbacks, and after the replay.
func OnCorrection[T identity.Object](c *Client, callback func(o T, c Correction)) {
	c.onCorrection.Add(c.catalog, registry.Match[T](c.catalog), func(o identity.Object, c Correction) { callback(o.(T), c) })
}

// reconcile compares the predictions with a frame that has been applied, and runs its callbacks.
//
// A correction is replayed before them, so that they see it, and again after them, since they may
// tell the step of what caused it.
func (s *session) reconcile(f *wire.Frame, dispatch func()) error {
	p := &s.prediction
	if len(p.objects) == 0 && !f.Has(wire.SectionPrediction) {
		dispatch()
		return nil
	}
	p.objects = slices.DeleteFunc(p.objects, s.stopIfLost)
	if err := s.acknowledgeInputs(f.Prediction.Ack, f.Has(wire.SectionPrediction)); err != nil {
		return err
	}
	for i := range f.Prediction.States {
		if err := s.takeExact(&f.Prediction.States[i]); err != nil {
			return err
		}
	}
	for _, o := range p.objects {
		s.followSpace(o)
	}
	if !slices.ContainsFunc(p.objects, func(o *predicted) bool { return o.unsettled }) {
		dispatch()
		return nil
	}
	steps(
		func() { each(p.objects, func(o *predicted) { s.replay(o, o.dispatched.owned) }) },
		dispatch,
		func() { each(p.objects, func(o *predicted) { s.replay(o, true) }) },
		s.dispatch,
		func() { each(p.objects, s.dispatchCorrection) },
	)
	return nil
}

func (s *session) acknowledgeInputs(ack wire.InputAck, present bool) error {
	p := &s.prediction
	if !present {
		return nil
	}
	if p.declared == 0 {
		return errors.New("it acknowledges inputs, but the client predicts nothing")
	}
	if err := p.clock.Acknowledge(ack); err != nil {
		return err
	}
	p.inputs = slices.Delete(p.inputs, 0, ack.Consumed)
	for _, o := range p.objects {
		if s.host == nil {
			o.states = slices.Delete(o.states, 0, ack.Consumed)
		}
	}
	return nil
}

// stopIfLost gives an object that the client no longer owns back to the server's frames.
func (s *session) stopIfLost(o *predicted) bool {
	if o.owned() && !o.gone {
		return false
	}
	s.handOver(o.replica, func() {
		if o.predicted = nil; s.host == nil {
			o.entity.SetPredicted(false, uint32(s.tick))
		}
	})
	return true
}

// takeExact starts to predict an object, or checks the prediction.
func (s *session) takeExact(exact *wire.ExactState) error {
	p, r := &s.prediction, s.replicas[exact.ID]
	if r == nil || !r.owned() || s.predictorOf(r.bound.local) == nil {
		return fmt.Errorf("it has an exact state of object %d, which the client cannot predict", exact.ID)
	}
	at := slices.IndexFunc(p.objects, func(o *predicted) bool { return o.replica == r })
	if at < 0 {
		if at = len(p.objects); at == wire.MaxPredicted {
			return fmt.Errorf("it has the client predict over %d objects", wire.MaxPredicted)
		}
		s.startPredicting(r)
	}
	if s.host != nil {
		return nil
	}
	o := p.objects[at]
	truth, err := r.entity.Authoritative(exact, o.fields)
	cause := causeOf(exact)
	if o.respaced || o.space != r.parent() {
		cause, o.respaced = max(cause, ChangedByServer), false
	}
	switch {
	case err != nil:
		return err
	case o.states == nil:
		o.states = make([]predictedState, len(p.inputs)+1)
	case o.space != r.parent():
		apart := identity.Vec3(inWorld(r.parent(), truth.Position)).Sub(identity.Vec3(inWorld(o.space, o.states[0].Position)))
		o.correction = Correction{cause, apart.Len()}
	case truth.Within(&o.states[0].Snapshot, o.fields, 0):
		return nil
	case !truth.Within(&o.states[0].Snapshot, o.fields, s.config.PredictionTolerance):
		o.correction = Correction{cause, identity.Vec3(truth.Position).Sub(identity.Vec3(o.states[0].Position)).Len()}
	}
	o.states[0], o.space, o.unsettled = predictedState{truth, cause == Teleported}, r.parent(), true
	return nil
}

func (s *session) startPredicting(r *replica) {
	p, t := &s.prediction, r.bound.local
	if len(p.objects) == 0 {
		p.advanced = time.Time{}
		p.clock.Start()
	}
	fields := slices.DeleteFunc(t.PredictedFields(), func(f *state.FieldInfo) bool { return r.bound.slots[wire.FirstFieldSlot+f.Index] < 0 })
	p.objects = append(p.objects, &predicted{predictor: s.predictorOf(t), replica: r, fields: fields, starting: true})
}

// replay takes an unsettled object from the server's state through the inputs that follow it.
// Unless the game is ready for its step, it stops at the server's state.
func (s *session) replay(o *predicted, ready bool) {
	if !o.unsettled || s.reason != nil {
		return
	}
	var before state.Snapshot
	o.entity.Save(&before, o.fields)
	defer o.entity.Announce(&before, o.fields)
	teleports := func(st predictedState) bool { return st.teleport }
	jumps := slices.ContainsFunc(o.states, teleports)
	change := func() {
		if o.predicted == nil {
			o.predicted = o
			o.entity.SetPredicted(true, uint32(s.tick))
		}
		o.states = o.states[:1]
		o.entity.Load(&o.states[0].Snapshot, o.fields)
		o.moveTo(&o.states[0])
		if o.from, o.fromValues = o.to, o.toValues; ready {
			each(s.prediction.inputs, func(inputs []wire.ObjectInput) { o.advance(inputs, s.clock.dt, true) })
		}
	}
	if o.starting {
		s.handOver(o.replica, change)
	} else {
		s.blend(o.replica, 0, change)
	}
	if jumps || slices.ContainsFunc(o.states, teleports) {
		o.fade = nil
	}
}

func (s *session) dispatchCorrection(o *predicted) {
	correction := o.correction
	if o.correction, o.unsettled, o.starting = (Correction{}), false, false; correction.Cause != 0 {
		each(s.onCorrection.For(o.of), func(callback func(identity.Object, Correction)) { callback(o.object, correction) })
	}
}
