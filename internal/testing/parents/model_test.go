package parents

import "math"

// A matrix is a rigid transform. The model works in these, to share no arithmetic with the library.
type matrix struct {
	axes [3]vec // where X, Y and Z go
	at   vec
}

func matrixOf(at vec, q quat) matrix {
	x, y, z, w := q.X, q.Y, q.Z, q.W
	return matrix{[3]vec{
		{X: 1 - 2*(y*y+z*z), Y: 2 * (x*y + z*w), Z: 2 * (x*z - y*w)},
		{X: 2 * (x*y - z*w), Y: 1 - 2*(x*x+z*z), Z: 2 * (y*z + x*w)},
		{X: 2 * (x*z + y*w), Y: 2 * (y*z - x*w), Z: 1 - 2*(x*x+y*y)},
	}, at}
}

func (m matrix) turn(v vec) vec {
	return m.axes[0].Scale(v.X).Add(m.axes[1].Scale(v.Y)).Add(m.axes[2].Scale(v.Z))
}

func (m matrix) times(n matrix) matrix {
	return matrix{[3]vec{m.turn(n.axes[0]), m.turn(n.axes[1]), m.turn(n.axes[2])}, m.turn(n.at).Add(m.at)}
}

// under returns n in m's space.
func (m matrix) under(n matrix) matrix {
	back := func(v vec) vec { return vec{X: v.Dot(m.axes[0]), Y: v.Dot(m.axes[1]), Z: v.Dot(m.axes[2])} }
	return matrix{[3]vec{back(n.axes[0]), back(n.axes[1]), back(n.axes[2])}, back(n.at.Sub(m.at))}
}

// turnedFrom returns about how many radians apart two rotations are.
func (m matrix) turnedFrom(n matrix) (angle float64) {
	for i := range m.axes {
		angle = math.Max(angle, m.axes[i].Sub(n.axes[i]).Len())
	}
	return angle
}

// A node is the model of one object: only its local transform is kept.
type node struct {
	*thing
	parent *node
	local  matrix
	drift  vec     // of its local position, in each tick
	turn   float64 // of its local yaw
}

func (n *node) world() matrix {
	if n.parent == nil {
		return n.local
	}
	return n.parent.world().times(n.local)
}

func (n *node) setWorld(m matrix) {
	if n.local = m; n.parent != nil {
		n.local = n.parent.world().under(m)
	}
}

func (n *node) setParent(parent *node) {
	world := n.world()
	n.parent = parent
	n.setWorld(world)
}

func (n *node) descendsFrom(other *node) bool {
	return n != nil && (n == other || n.parent.descendsFrom(other))
}
