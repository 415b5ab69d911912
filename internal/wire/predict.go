package wire

import (
	"encoding/binary"
	"math"
)

// Limits on prediction that are part of the protocol.
const (
	MaxInputFields = 64 // so that their mask is one number
	MaxPredicted   = 64 // objects of one client
)

// An InputField is one value of a predicted type's input.
type InputField struct {
	Name string
	Kind Kind // KindBool, KindInt64, KindUint64 or KindFloat32
}

// AppendPredict appends an InPredict payload for the server's type of that index.
func AppendPredict(b []byte, typeIndex int, fields []InputField) []byte {
	b = binary.AppendUvarint(binary.AppendUvarint(append(b, InPredict), uint64(typeIndex)), uint64(len(fields)))
	for _, f := range fields {
		b = append(AppendBytes(b, f.Name), byte(f.Kind))
	}
	return b
}

// Predict reads what follows the kind of an InPredict payload, for a server with so many types.
func (r *Reader) Predict(types int) (typeIndex int, fields []InputField) {
	typeIndex = r.Below(types, "a predicted type")
	for n := r.Below(MaxInputFields+1, "the number of an input's fields"); n > 0 && r.Err() == nil; n-- {
		f := InputField{r.Text(), Kind(r.Byte())}
		if f.Kind != KindBool && f.Kind != KindInt64 && f.Kind != KindUint64 && f.Kind != KindFloat32 {
			r.Failf("an input has a field of %v", f.Kind)
		}
		fields = append(fields, f)
	}
	return typeIndex, fields
}

// An ObjectInput is one object's part of an InInput payload.
type ObjectInput struct {
	ID     uint64
	Values []byte // none stands for the zero input
}

// Append appends it to a payload.
func (in ObjectInput) Append(b []byte) []byte {
	return AppendBytes(binary.AppendUvarint(b, in.ID), in.Values)
}

// Inputs reads what follows the kind of an InInput payload, into the memory of list.
// The values alias the payload.
func (r *Reader) Inputs(list []ObjectInput) []ObjectInput {
	for list = list[:0]; r.More(); {
		if len(list) == MaxPredicted {
			r.Failf("inputs for over %d objects", MaxPredicted)
			break
		}
		list = append(list, ObjectInput{r.Uvarint(), r.Bytes()})
	}
	return list
}

// InputOf returns the values that list has for an object: the first, if it has several.
func InputOf(list []ObjectInput, id uint64) []byte {
	for _, in := range list {
		if in.ID == id {
			return in.Values
		}
	}
	return nil
}

// An InputAck tells a client what became of its inputs.
type InputAck struct {
	Consumed int // run or skipped, since the last InputAck
	// Disturbed says that the server has skipped an input, or stepped without one.
	Disturbed bool
	// Slack is the inputs that wait on the server, less the steps that it is behind by.
	Slack int
}

// What has happened to a predicted object since its last ExactState, besides the owner's inputs.
const (
	CauseLateInputs = 1 << iota
	CauseChange
	CauseTeleport
)

// An ExactState is a predicted object's transform at the end of a frame's tick.
type ExactState struct {
	ID       uint64
	Causes   byte
	Position [3]float64
	Yaw      float64
	Quat     [4]float64 // all zero if the rotation is a yaw
}

// numbers lists them in the order of their mask's bits.
func (s *ExactState) numbers() [8]*float64 {
	p, q := &s.Position, &s.Quat
	return [...]*float64{&p[0], &p[1], &p[2], &s.Yaw, &q[0], &q[1], &q[2], &q[3]}
}

// Prediction is what a frame has for a client that predicts.
type Prediction struct {
	Ack    InputAck
	States []ExactState
}

// Prediction adds an acknowledgement of inputs, and the exact states.
func (s *Sections) Prediction(p *Prediction) {
	head := uint64(p.Ack.Consumed) << 1
	if p.Ack.Disturbed {
		head |= 1
	}
	s.add(SectionPrediction, head)
	s.byTag[SectionPrediction] = AppendVarint(s.byTag[SectionPrediction], int64(p.Ack.Slack))
	for i := range p.States {
		s.byTag[SectionPrediction] = p.States[i].append(s.byTag[SectionPrediction])
	}
}

func (s *ExactState) append(b []byte) []byte {
	b = append(binary.AppendUvarint(b, s.ID), s.Causes, 0)
	mask := len(b) - 1
	for i, x := range s.numbers() {
		if math.Float64bits(*x) != 0 {
			b[mask] |= 1 << i
			b = AppendFloat64(b, *x)
		}
	}
	return b
}

func (r *Reader) inputAck() InputAck {
	head, slack := r.Below(math.MaxInt32, "the count of consumed inputs"), r.Varint()
	return InputAck{Consumed: head >> 1, Disturbed: head&1 != 0, Slack: int(min(max(slack, math.MinInt16), math.MaxInt16))}
}

func (r *Reader) exactStates(list []ExactState) []ExactState {
	for r.More() {
		if len(list) == MaxPredicted {
			r.Failf("exact states of over %d objects", MaxPredicted)
			break
		}
		s := ExactState{ID: r.Uvarint(), Causes: r.Byte()}
		mask := r.Byte()
		for i, x := range s.numbers() {
			if mask&(1<<i) != 0 {
				*x = r.Float64()
			}
		}
		list = append(list, s)
	}
	return list
}
