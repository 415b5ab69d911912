package wire

import "fmt"

// A Kind says how a value is encoded. The numbers never change.
type Kind uint8

// The kinds. KindString and every kind after it, future ones included, is length-prefixed.
const (
	KindNone Kind = iota
	KindBool
	KindInt8
	KindInt16
	KindInt32
	KindInt64
	KindUint8
	KindUint16
	KindUint32
	KindUint64
	KindRef
	KindFloat32
	KindFloat64
	KindVec3
	KindQuat
	KindString
	KindPacked
	KindList
	KindMap
	KindSet
)

var kindNames = [...]string{
	"none", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"ref", "float32", "float64", "vec3", "quat", "string", "msgpack", "list", "map", "set",
}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return kindNames[k]
}

// Integer reports whether values of the kind travel as a zigzag difference.
func (k Kind) Integer() bool { return k >= KindBool && k <= KindRef }

// Float64s returns how many float64s a value of the kind consists of.
func (k Kind) Float64s() int {
	switch k {
	case KindFloat64:
		return 1
	case KindVec3:
		return 3
	case KindQuat:
		return 4
	}
	return 0
}

// Skip consumes a value of kind k.
func (r *Reader) Skip(k Kind) {
	switch {
	case k >= KindString:
		r.Bytes()
	case k.Integer():
		r.Uvarint()
	case k == KindFloat32:
		r.Take(4)
	default:
		r.Take(8 * uint64(k.Float64s()))
	}
}

// A Layout is a field's kind with, for a collection, the kinds of its keys and values.
type Layout struct{ Kind, Key, Value Kind }

func (l Layout) String() string {
	switch l.Kind {
	case KindList:
		return fmt.Sprintf("list of %v", l.Value)
	case KindMap:
		return fmt.Sprintf("map of %v to %v", l.Key, l.Value)
	case KindSet:
		return fmt.Sprintf("set of %v", l.Key)
	}
	return l.Kind.String()
}
