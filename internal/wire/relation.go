package wire

import (
	"encoding/binary"
	"math"
)

// SpinSteps is how many angles a spin can tell apart in a full turn.
const SpinSteps = 1 << 20

// A Relation is the part of a record that is about parents and children.
type Relation struct {
	// Parent is the netId of the object in whose space the record's transform is, or 0.
	Parent uint64
	// Spin is the object's yaw, pitch and roll. It stands in for the baseline's rotation up to a
	// record with EndsSpin, or a spawn.
	Spin     *Motion
	EndsSpin bool
	Rebase   *Rebase
}

// A Rebase is for the owner of an object that it moves, and whose space has changed. It is the
// pose of the old space in the new one.
type Rebase struct {
	Sequence   uint64 // what moves in the new space quote
	Position   [3]float64
	Rotation   [4]float64 // a yaw in the first, unless it is a Quaternion
	Quaternion bool
}

// The bits of a relation's first byte.
const (
	relationParent = 1 << iota
	relationSpin
	relationEndsSpin
	relationRebase
	relationQuaternion

	relationKnown = 1<<iota - 1
)

// afresh is the Relation of a spawn that may be of an object that the client has.
var afresh = &Relation{EndsSpin: true}

// maxRebase is beyond any distance between two spaces.
const maxRebase = 1e12

// A Link is a private record that gives an object a baseline in its parent's space.
type Link struct {
	Parent uint64
	Level  uint8
	Lead   *Lead // or nil
}

// Append appends the record.
func (l Link) Append(b []byte, alias int32, m *Motion, t Turn, tick uint32) []byte {
	b = AppendTransform(append(binary.AppendUvarint(b, uint64(alias)), MaskTransform|MaskExtras), m, t, tick)
	if l.Lead == nil {
		b = append(b, ExtraLevel|ExtraRelation, l.Level)
	} else {
		b = l.Lead.Append(append(b, ExtraLevel|ExtraLead|ExtraRelation, l.Level))
	}
	return binary.AppendUvarint(append(b, relationParent), l.Parent)
}

func beginRelation(b []byte, alias int32, parts byte) []byte {
	return append(binary.AppendUvarint(b, uint64(alias)), MaskExtras, ExtraRelation, parts)
}

// AppendSpin appends a private record that gives an object a spin, or with nil takes it away.
func AppendSpin(b []byte, alias int32, spin *Motion, tick uint32) []byte {
	if spin == nil {
		return beginRelation(b, alias, relationEndsSpin)
	}
	return AppendTransform(beginRelation(b, alias, relationSpin), spin, Turn{}, tick)
}

// AppendRebase appends a private record with a Rebase.
func AppendRebase(b []byte, alias int32, r *Rebase) []byte {
	parts, rotation := byte(relationRebase), r.Rotation[:1]
	if r.Quaternion {
		parts, rotation = parts|relationQuaternion, r.Rotation[:]
	}
	b = binary.AppendUvarint(beginRelation(b, alias, parts), r.Sequence)
	return AppendFloat64(AppendFloat64(b, r.Position[:]...), rotation...)
}

// ParentID returns the netId of the object in whose space a whole transform is, or 0 for the world.
func (h *Head) ParentID() uint64 {
	if h.Relation == nil {
		return 0
	}
	return h.Relation.Parent
}

func (d *Decoder) readRelation(r *Reader, record *Record) {
	parts, relation := r.Byte(), new(Relation)
	if parts&^relationKnown != 0 {
		r.Failf("a relation has the unknown parts %#x", parts)
	}
	if parts&relationParent != 0 {
		relation.Parent = r.Uvarint()
		if !record.Whole || relation.Parent == record.ID || d.held[relation.Parent].spec == nil {
			r.Failf("object %d cannot be attached to object %d", record.ID, relation.Parent)
		}
	}
	if parts&relationSpin != 0 {
		var h Head
		h.readTransform(r)
		relation.Spin = new(h.WholeMotion(uint32(d.tick + d.shift)))
	}
	if parts&relationRebase != 0 {
		relation.Rebase = r.rebase(parts&relationQuaternion != 0)
	}
	relation.EndsSpin, record.Relation = parts&relationEndsSpin != 0, relation
}

func (r *Reader) rebase(quaternion bool) *Rebase {
	rebase := &Rebase{Sequence: r.Uvarint(), Quaternion: quaternion}
	read := func(values []float64) (square float64) {
		for i := range values {
			if values[i] = r.Float64(); !(math.Abs(values[i]) <= maxRebase) {
				r.Failf("a change of space has the number %v", values[i])
			}
			square += values[i] * values[i]
		}
		return square
	}
	if read(rebase.Position[:]); !quaternion {
		read(rebase.Rotation[:1])
	} else if square := read(rebase.Rotation[:]); math.Abs(square-1) > 1e-6 {
		r.Failf("a change of space has a quaternion of length %v", math.Sqrt(square))
	}
	return rebase
}
