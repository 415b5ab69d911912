package save

import (
	"encoding/binary"
	"math"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// The flags of a record.
const (
	flagTilted = 1 << iota
	flagChild
	flagLocalTilted
	flagOwned
	flagViewpoint

	recordFlags = flagViewpoint<<1 - 1
)

// leastRecordBytes is the size of a record with no fields.
const leastRecordBytes = 4 + 4*8

// A record is one saved object.
type record struct {
	id            uint64
	typ, settings int // in the snapshot's tables
	pose, local   state.Pose
	parent        uint64
	owner         uint64 // the netId of its owner's player, which for a player is its own
	viewpoint     bool
	fields        []byte
}

// appendIndexes appends the first part of a record, which depends on the snapshot's tables.
func (r *record) appendIndexes(b []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(b, uint64(r.typ)), uint64(r.settings))
}

// appendHead appends the part between the indexes and the fields.
func (r *record) appendHead(b []byte) []byte {
	b = binary.AppendUvarint(b, r.id)
	at := len(b)
	b = appendPose(append(b, flagIf(r.pose.Rotation.Tilted, flagTilted)), &r.pose)
	if r.parent != 0 {
		b = appendPose(binary.AppendUvarint(b, r.parent), &r.local)
		b[at] |= flagChild | flagIf(r.local.Rotation.Tilted, flagLocalTilted)
	}
	if r.owner != 0 {
		b = binary.AppendUvarint(b, r.owner)
		b[at] |= flagOwned | flagIf(r.viewpoint, flagViewpoint)
	}
	return b
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func appendPose(b []byte, pose *state.Pose) []byte {
	p, r := &pose.Position, &pose.Rotation
	if r.Tilted {
		return wire.AppendFloat64(b, p.X, p.Y, p.Z, r.Tilt.X, r.Tilt.Y, r.Tilt.Z, r.Tilt.W)
	}
	return wire.AppendFloat64(b, p.X, p.Y, p.Z, r.Yaw)
}

func readPose(r *wire.Reader, tilted bool) state.Pose {
	pose := state.Pose{Position: state.Vec3{X: r.Float64(), Y: r.Float64(), Z: r.Float64()}}
	var ok bool
	if tilted {
		q := state.Quat{X: r.Float64(), Y: r.Float64(), Z: r.Float64(), W: r.Float64()}
		pose.Rotation.Tilted = true
		pose.Rotation.Tilt, ok = q.Unit()
	} else {
		pose.Rotation.Yaw = r.Float64()
		ok = math.Abs(pose.Rotation.Yaw) <= state.MaxCoordinate
	}
	if !ok || !pose.Position.Valid() {
		r.Failf("the transform %v is out of range", pose)
	}
	return pose
}

func readID(r *wire.Reader) uint64 {
	id := r.Uvarint()
	if id == 0 || id > objects.MaxID {
		r.Failf("%d is no netId", id)
	}
	return id
}

func (rec *record) read(r *wire.Reader, s *Snapshot) {
	*rec = record{typ: r.Below(len(s.types), "a type"), settings: r.Below(len(s.settings), "an index of settings"), id: readID(r)}
	flags := r.Byte()
	if flags&^recordFlags != 0 {
		r.Failf("a record has the unknown flags %#x", flags)
	}
	if rec.pose = readPose(r, flags&flagTilted != 0); flags&flagChild != 0 {
		rec.parent, rec.local = readID(r), readPose(r, flags&flagLocalTilted != 0)
	}
	if flags&flagOwned != 0 {
		rec.owner, rec.viewpoint = readID(r), flags&flagViewpoint != 0
	}
	if r.Err() != nil {
		return
	}
	before := *r
	for _, f := range s.types[rec.typ].fields {
		r.Skip(f.Kind)
	}
	rec.fields = consumed(before, *r)
}

// consumed returns the bytes between two states of a reader.
func consumed(before, after wire.Reader) []byte {
	all := before.Rest()
	return all[:len(all)-len(after.Rest())]
}

// checkValue consumes a field's value, and fails unless it is well formed all through.
func checkValue(r *wire.Reader, l wire.Layout) {
	switch {
	case l.Kind == wire.KindPacked:
		r.Fail(pack.Scan(r.Bytes(), pack.MaxDepth))
	case l.Kind >= wire.KindList:
		items := wire.NewReader(r.Bytes())
		for items.More() {
			checkValue(&items, wire.Layout{Kind: l.Key})
			checkValue(&items, wire.Layout{Kind: l.Value})
		}
		r.Fail(items.Err())
	default:
		r.Skip(l.Kind)
	}
}
