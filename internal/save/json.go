package save

import (
	"bufio"
	"io"
	"strconv"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// The dump goes through msgpack, whose JSON allows for NaN and for keys of any kind.

type jsonHead struct {
	Format   int      `msgpack:"format"`
	Version  string   `msgpack:"version"`
	Seconds  float64  `msgpack:"seconds"`
	NextID   uint64   `msgpack:"nextId"`
	Changes  bool     `msgpack:"changes,omitempty"`
	Sequence uint64   `msgpack:"sequence,omitempty"`
	Removed  []uint64 `msgpack:"removed,omitempty"`
}

type jsonPose struct {
	Position state.Vec3  `msgpack:"position"`
	Yaw      *float64    `msgpack:"yaw,omitempty"`
	Rotation *state.Quat `msgpack:"rotation,omitempty"`
}

type jsonObject struct {
	ID   uint64 `msgpack:"netId"`
	Type string `msgpack:"type"`
	jsonPose
	Parent    uint64    `msgpack:"parent,omitempty"`
	Local     *jsonPose `msgpack:"local,omitempty"`
	Owner     uint64    `msgpack:"owner,omitempty"`
	Viewpoint bool      `msgpack:"viewpoint,omitempty"`
	Settings  settings  `msgpack:"settings,omitempty"`
}

func jsonPoseOf(p state.Pose) jsonPose {
	if p.Rotation.Tilted {
		return jsonPose{Position: p.Position, Rotation: &p.Rotation.Tilt}
	}
	return jsonPose{Position: p.Position, Yaw: &p.Rotation.Yaw}
}

// WriteJSON writes the snapshot as one JSON object, with a line for each saved object.
func (s *Snapshot) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	b := openJSON(nil, jsonHead{version, s.version, s.time.Seconds(), s.nextID, s.changes, s.sequence, s.removed}, "objects")
	b, separator := append(b, '['), "\n"
	for rec := range s.all {
		_, _ = out.Write(s.appendJSON(append(b, separator...), rec))
		b, separator = b[:0], ",\n"
	}
	_, _ = out.Write(append(b, "\n]}\n"...))
	return out.Flush()
}

func (s *Snapshot) appendJSON(b []byte, rec *record) []byte {
	t := &s.types[rec.typ]
	o := jsonObject{
		ID: rec.id, Type: t.name, jsonPose: jsonPoseOf(rec.pose), Parent: rec.parent,
		Owner: rec.owner, Viewpoint: rec.viewpoint, Settings: s.settings[rec.settings],
	}
	if rec.parent != 0 {
		o.Local = new(jsonPoseOf(rec.local))
	}
	b = append(openJSON(b, o, "fields"), '{')
	r := wire.NewReader(rec.fields)
	for i, f := range t.fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(pack.AppendJSON(b, mustPack(nil, f.name)), ':')
		b = pack.AppendJSON(b, appendPacked(nil, &r, f.Layout))
	}
	return append(b, "}}"...)
}

// openJSON appends a struct up to the value of one more member.
func openJSON[T jsonHead | jsonObject](b []byte, v T, member string) []byte {
	b = pack.AppendJSON(b, mustPack(nil, &v))
	b[len(b)-1] = ','
	return append(strconv.AppendQuote(b, member), ':')
}
