package wire

import "math"

// Motion is the dead-reckoning baseline that a server and all observers share. Each axis is a
// line of its own, so that correcting one leaves the others as exact as they were.
type Motion struct {
	Q     [3]int64  // the position at tick Since, in quanta
	V     [3]int32  // in 1/256 of a quantum a tick
	Since [3]uint32 // the low bits of the tick of the last correction
}

// Axis returns one coordinate at tick, in quanta. It rounds to the nearest: truncating
// would use up half of the error bound and bring corrections on a straight walk.
func (m *Motion) Axis(axis int, tick uint32) int64 {
	return m.Q[axis] + (int64(m.V[axis])*int64(tick-m.Since[axis])+128)>>8
}

// Moving reports whether the position changes without a correction.
func (m *Motion) Moving() bool { return m.V[0]|m.V[1]|m.V[2] != 0 }

// YawSteps is how many yaws the wire can tell apart in a full turn.
const (
	YawSteps = 1 << YawBits
	YawBits  = 10
)

// Turn is a rotation as it travels: a yaw step, or a packed quaternion.
type Turn struct {
	Bits       uint32
	Quaternion bool
}

// YawTurn quantises a yaw of at most a billion radians.
func YawTurn(yaw float64) Turn {
	return Turn{Bits: uint32(Round(yaw*(YawSteps/(2*math.Pi))) & (YawSteps - 1))}
}

// YawStep is what a yaw delta is counted from: zero after a quaternion.
func (t Turn) YawStep() int64 {
	if t.Quaternion {
		return 0
	}
	return int64(t.Bits)
}

// Yaw returns the angle of a turn that is no quaternion, in [0, 2π).
func (t Turn) Yaw() float64 { return float64(t.Bits) * (2 * math.Pi / YawSteps) }

const (
	componentBits = 10
	componentZero = 1<<(componentBits-1) - 1
	componentUnit = componentZero * math.Sqrt2 // no component but the largest exceeds 1/√2
)

// QuaternionTurn packs a unit quaternion (x, y, z, w) as the index of its largest
// component followed by the other three.
func QuaternionTurn(q [4]float64) Turn {
	largest := 0
	for i, c := range q {
		if math.Abs(c) > math.Abs(q[largest]) {
			largest = i
		}
	}
	scale, packed := math.Copysign(componentUnit, q[largest]), uint32(largest)
	for i, c := range q {
		if i != largest {
			packed = packed<<componentBits | uint32(Round(c*scale)+componentZero)
		}
	}
	return Turn{Bits: packed, Quaternion: true}
}

// Omitted returns which of a quaternion's x, y, z and w is left out.
func (t Turn) Omitted() int { return int(t.Bits >> (3 * componentBits)) }

// Component returns one of the three that a quaternion keeps, as it is packed.
func (t Turn) Component(i int) int32 {
	return int32(t.Bits >> ((2 - i) * componentBits) & (1<<componentBits - 1))
}

// Components unpacks what QuaternionTurn packed.
func (t Turn) Components() (q [4]float64) {
	largest, packed, sum := t.Omitted(), t.Bits, 0.0
	for i := 3; i >= 0; i-- {
		if i != largest {
			q[i] = (float64(packed&(1<<componentBits-1)) - componentZero) / componentUnit
			packed >>= componentBits
			sum += q[i] * q[i]
		}
	}
	q[largest] = math.Sqrt(max(0, 1-sum))
	return q
}

// Round returns the integer nearest to x.
func Round(x float64) int64 { return int64(math.Floor(x + 0.5)) }
