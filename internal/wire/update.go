package wire

// An Update corrects the transform of one object by a few bits. Its length depends on nothing
// that the receiver holds, and its effect on nothing but the baseline and the rate level.
type Update struct {
	ID   uint64 // set by the Decoder
	Move MoveRule
	Turn TurnRule
	// Axes has bit i for each axis that MoveVelocity corrects.
	Axes     uint8
	Offset   [3]int32 // of the position, in the rule's unit
	Velocity [3]int32 // the change, for MoveVelocity
	// Angles are the changes of a quaternion's three components, or in the first that of a yaw.
	Angles     [3]int32
	Quaternion uint32
}

// Empty reports whether the update changes nothing.
func (u *Update) Empty() bool { return uint8(u.Move^MoveNone)|uint8(u.Turn^TurnNone) == 0 }

// A MoveRule says what an Update does to the position and the velocity. The usual ones come
// first, since rule n takes n + 1 bits.
type MoveRule uint8

// The rules for the position.
const (
	// MoveSwerve takes the whole offset to have built up in the last period.
	MoveSwerve MoveRule = iota
	// MoveDrift takes it to have built up since the axis was last corrected.
	MoveDrift
	// MoveVelocity states the velocity.
	MoveVelocity
	MoveNone
	// MoveStop leaves no velocity.
	MoveStop
)

// A TurnRule says what an Update does to the rotation.
type TurnRule uint8

// The rules for the rotation.
const (
	TurnCoarse TurnRule = iota // a change of yaw, in several steps at a time
	TurnNone
	TurnFine       // a change of yaw, in steps
	TurnTilt       // changes of a quaternion's components
	TurnQuaternion // a whole quaternion
)

// The orders of an Update's Exp-Golomb codes.
const (
	offsetOrder   = 0
	velocityOrder = 6
	coarseOrder   = 4
	fineOrder     = 3
	tiltOrder     = 3
)

// MaxLevel is the slowest rate: a transform at level n is updated at most once in 2^n ticks.
const MaxLevel = 6

// MaxChange bounds each number in an Update.
const MaxChange = 1<<(maxCodeBits-2) - 1

// Unit returns how many quanta an offset of MoveDrift counts in. MoveSwerve counts in twice that.
// At a slow rate it is a sixteenth of the way that the object goes in a period, since the
// object strays farther than that in any case.
func (m *Motion) Unit(level uint8) int64 {
	if level == 0 {
		return 1
	}
	x, y, z := int64(m.V[0]), int64(m.V[1]), int64(m.V[2])
	return max(max(x, -x, y, -y, z, -z)<<level>>12, 1)
}

// Shift returns the power of two of the yaw steps that TurnCoarse or TurnFine counts in.
func (r TurnRule) Shift(level uint8) uint {
	shift := 1 + 2*uint(min(level, 1))
	if r != TurnCoarse {
		shift = 0
	}
	return shift & 3
}

// order returns that of the code of a change of yaw.
func (r TurnRule) order() uint {
	order := uint(fineOrder)
	if r == TurnCoarse {
		order = coarseOrder
	}
	return order
}

// driftDamping is how many periods MoveDrift adds to an axis's age, so that noise sways a velocity less.
const driftDamping = 2

// ApplyMove changes a baseline's position as the update says. Server and client both call it.
func (u *Update) ApplyMove(m *Motion, level uint8, tick uint32) {
	if u.Move <= MoveDrift {
		u.derive(m, level, tick)
		return
	}
	for axis, offset := range &u.Offset {
		switch {
		case u.Move == MoveStop:
			m.Q[axis], m.V[axis] = m.Axis(axis, tick)+int64(offset), 0
		case u.Axes>>axis&1 != 0:
			m.Q[axis], m.V[axis], m.Since[axis] = m.Axis(axis, tick)+int64(offset), m.V[axis]+u.Velocity[axis], tick
		}
	}
}

// derive applies MoveSwerve or MoveDrift. It selects instead of branching, since both the rule and
// which offsets are zero are coin tosses.
func (u *Update) derive(m *Motion, level uint8, tick uint32) {
	drift := int64(u.Move & 1)
	unit, least := m.Unit(level)*(2-drift), (1+drift*(driftDamping-1))<<(level&7)
	for axis, count := range &u.Offset {
		q, v, since := m.Q[axis], m.V[axis], m.Since[axis]
		if count|v == 0 {
			continue
		}
		offset, age := int64(count)*unit, int64(tick-since)*drift
		if v == 0 { // an axis at rest has no age, since a spawn tells none
			age = 0
		}
		if corrected := m.Axis(axis, tick) + offset; count != 0 {
			q, since = corrected, tick
		}
		m.Q[axis], m.V[axis], m.Since[axis] = q, v+int32(offset<<8/(least+age)), since
	}
}

// ApplyTurn returns a baseline's rotation as the update leaves it.
func (u *Update) ApplyTurn(t Turn, level uint8) Turn {
	switch {
	case u.Turn == TurnNone:
		return t
	case u.Turn <= TurnFine:
		shift := u.Turn.Shift(level)
		return Turn{Bits: uint32((t.YawStep()>>shift+int64(u.Angles[0]))<<shift) % YawSteps}
	case u.Turn == TurnTilt:
		packed := t.Bits >> (3 * componentBits)
		for i, change := range &u.Angles {
			packed = packed<<componentBits | uint32(t.Component(i)+change)&(1<<componentBits-1)
		}
		return Turn{Bits: packed, Quaternion: true}
	default:
		return Turn{Bits: u.Quaternion, Quaternion: true}
	}
}

// A Packed is an Update as it travels, of up to 2*wordBits. The top byte of its first word is its
// length. The zero Packed is none.
type Packed struct{ first, rest uint64 }

// Len returns the length in bits.
func (p Packed) Len() uint { return uint(p.first >> wordBits) }

// A packer gathers up to 128 bits, and counts any more.
type packer struct {
	low, high uint64
	length    uint
}

func (p packer) put(v uint64, length uint) packer {
	if p.length+length < 64 {
		return packer{p.low | v<<(p.length&63), 0, p.length + length}
	}
	// A shift by 64 or more gives 0, and so does one by a difference that has wrapped.
	return packer{p.low | v<<p.length, p.high | v>>(64-p.length) | v<<(p.length-64), p.length + length}
}

// offsetCodes has the codes of the usual offsets, from -smallOffsets/2 up.
var offsetCodes = func() (codes [smallOffsets]struct{ code, length uint16 }) {
	for i := range codes {
		code, length := signed(int32(i-smallOffsets/2), offsetOrder)
		codes[i].code, codes[i].length = uint16(code), uint16(length)
	}
	return codes
}()

const smallOffsets = 128

// putSmall puts one of offsetCodes. Three of them fit the low word, after the rules.
func (p packer) putSmall(i uint32) packer {
	c := offsetCodes[i%smallOffsets]
	return packer{p.low | uint64(c.code)<<(p.length&63), 0, p.length + uint(c.length)}
}

// Pack encodes an update whose numbers are within MaxChange. It fails if that takes too many bits.
func (u *Update) Pack() (_ Packed, ok bool) {
	p := packer{low: (1 | 2<<(u.Turn&7)) << (u.Move & 7), length: uint(u.Move) + uint(u.Turn) + 2}
	switch u.Move {
	case MoveNone:
	case MoveVelocity:
		p = p.put(uint64(u.Axes), 3)
		for axis, offset := range &u.Offset {
			if u.Axes>>axis&1 != 0 {
				p = p.put(signed(offset, offsetOrder)).put(signed(u.Velocity[axis], velocityOrder))
			}
		}
	default:
		if x, y, z := uint32(u.Offset[0]+smallOffsets/2), uint32(u.Offset[1]+smallOffsets/2), uint32(u.Offset[2]+smallOffsets/2); x|y|z < smallOffsets {
			p = p.putSmall(x).putSmall(y).putSmall(z)
			break
		}
		for _, offset := range &u.Offset {
			p = p.put(signed(offset, offsetOrder))
		}
	}
	switch {
	case u.Turn <= TurnFine:
		if u.Turn != TurnNone {
			p = p.put(signed(u.Angles[0], u.Turn.order()))
		}
	case u.Turn == TurnTilt:
		for _, change := range &u.Angles {
			p = p.put(signed(change, tiltOrder))
		}
	default:
		p = p.put(uint64(u.Quaternion), 32)
	}
	return p.packed()
}

func (p packer) packed() (_ Packed, ok bool) {
	if p.length > 2*wordBits {
		return Packed{}, false
	}
	return Packed{p.low&(1<<wordBits-1) | uint64(p.length)<<wordBits, p.low>>wordBits | p.high<<(64-wordBits)}, true
}

func (u *Update) read(b *bitReader) {
	u.Move, u.Turn = MoveRule(b.unary(uint(MoveStop))), TurnRule(b.unary(uint(TurnQuaternion)))
	switch u.Move {
	case MoveNone:
	case MoveVelocity:
		u.Axes = uint8(b.bits(3))
		for axis := range u.Offset {
			if u.Axes>>axis&1 != 0 {
				u.Offset[axis], u.Velocity[axis] = b.signed(offsetOrder), b.signed(velocityOrder)
			}
		}
	default:
		for axis := range u.Offset {
			u.Offset[axis] = b.signed(offsetOrder)
		}
	}
	switch u.Turn {
	case TurnNone:
	case TurnCoarse, TurnFine:
		u.Angles[0] = b.signed(u.Turn.order())
	case TurnTilt:
		for i := range u.Angles {
			u.Angles[i] = b.signed(tiltOrder)
		}
	case TurnQuaternion:
		u.Quaternion = b.bits(32)
	}
}
