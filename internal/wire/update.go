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

// CoarseShift returns the power of two of the yaw steps that TurnCoarse counts in.
func CoarseShift(level uint8) uint {
	if level == 0 {
		return 1
	}
	return 3
}

// Swerve corrects one axis by MoveSwerve. offset is in quanta.
func (m *Motion) Swerve(axis int, offset int64, level uint8, tick uint32) {
	m.correct(axis, offset, int32(offset<<8>>(level&7)), tick)
}

// driftDamping is how many periods MoveDrift adds to an axis's age, so that noise sways a velocity less.
const driftDamping = 2

// Drift corrects one axis by MoveDrift. An axis at rest has no age, since a spawn tells none.
func (m *Motion) Drift(axis int, offset int64, level uint8, tick uint32) {
	ticks := int64(driftDamping) << (level & 7)
	if m.V[axis] != 0 {
		ticks += int64(tick - m.Since[axis])
	}
	m.correct(axis, offset, int32(offset<<8/ticks), tick)
}

func (m *Motion) correct(axis int, offset int64, acceleration int32, tick uint32) {
	m.Q[axis], m.V[axis], m.Since[axis] = m.Axis(axis, tick)+offset, m.V[axis]+acceleration, tick
}

// ApplyMove changes a baseline's position as the update says. Server and client both call it.
func (u *Update) ApplyMove(m *Motion, level uint8, tick uint32) {
	unit := m.Unit(level)
	for axis, offset := range &u.Offset {
		switch {
		case u.Move == MoveStop:
			m.correct(axis, int64(offset), -m.V[axis], tick)
		case u.Move == MoveVelocity:
			if u.Axes>>axis&1 != 0 {
				m.correct(axis, int64(offset), u.Velocity[axis], tick)
			}
		case offset == 0:
		case u.Move == MoveSwerve:
			m.Swerve(axis, 2*unit*int64(offset), level, tick)
		default:
			m.Drift(axis, unit*int64(offset), level, tick)
		}
	}
}

// ApplyTurn returns a baseline's rotation as the update leaves it.
func (u *Update) ApplyTurn(t Turn, level uint8) Turn {
	switch u.Turn {
	case TurnCoarse:
		shift := CoarseShift(level)
		return Turn{Bits: uint32((t.YawStep()>>shift+int64(u.Angles[0]))<<shift) % YawSteps}
	case TurnFine:
		return Turn{Bits: uint32(t.YawStep()+int64(u.Angles[0])) % YawSteps}
	case TurnTilt:
		packed := t.Bits >> (3 * componentBits)
		for i, change := range &u.Angles {
			packed = packed<<componentBits | uint32(t.Component(i)+change)&(1<<componentBits-1)
		}
		return Turn{Bits: packed, Quaternion: true}
	case TurnQuaternion:
		return Turn{Bits: u.Quaternion, Quaternion: true}
	default:
		return t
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
	// A shift by 64 or more gives 0, and so does one by a difference that has wrapped.
	return packer{p.low | v<<p.length, p.high | v>>(64-p.length) | v<<(p.length-64), p.length + length}
}

func (p packer) signed(v int32, order uint) packer { return p.put(expGolomb(zigzag(v), order)) }

// Pack encodes an update whose numbers are within MaxChange. It fails if that takes too many bits.
func (u *Update) Pack() (_ Packed, ok bool) {
	p := packer{low: 1<<u.Move | 2<<u.Move<<u.Turn, length: uint(u.Move) + uint(u.Turn) + 2}
	switch u.Move {
	case MoveNone:
	case MoveVelocity:
		p = p.put(uint64(u.Axes), 3)
		for axis, offset := range &u.Offset {
			if u.Axes>>axis&1 != 0 {
				p = p.signed(offset, offsetOrder).signed(u.Velocity[axis], velocityOrder)
			}
		}
	default:
		for _, offset := range &u.Offset {
			p = p.signed(offset, offsetOrder)
		}
	}
	switch u.Turn {
	case TurnNone:
	case TurnCoarse:
		p = p.signed(u.Angles[0], coarseOrder)
	case TurnFine:
		p = p.signed(u.Angles[0], fineOrder)
	case TurnTilt:
		for _, change := range &u.Angles {
			p = p.signed(change, tiltOrder)
		}
	case TurnQuaternion:
		p = p.put(uint64(u.Quaternion), 32)
	}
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
	case TurnCoarse:
		u.Angles[0] = b.signed(coarseOrder)
	case TurnFine:
		u.Angles[0] = b.signed(fineOrder)
	case TurnTilt:
		for i := range u.Angles {
			u.Angles[i] = b.signed(tiltOrder)
		}
	case TurnQuaternion:
		u.Quaternion = b.bits(32)
	}
}
