package snapshot_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/netserver/snapshot"
)

type petRef = identity.Ref[*pet]

type pet struct {
	identity.Identity
	Name   identity.Var[string]
	Master identity.Var[identity.Ref[*hero]]
}

type quest struct {
	Title   string
	Due     time.Time
	Giver   petRef
	Helpers []petRef
	Bonds   map[petRef]*petRef
}

// leash encodes itself, so msgpack shows nothing of its reference.
type leash struct{ to petRef }

func (l leash) MarshalBinary() ([]byte, error) { return binary.AppendUvarint(nil, uint64(l.to)), nil }

func (l *leash) UnmarshalBinary(b []byte) error {
	id, _ := binary.Uvarint(b)
	l.to = petRef(id)
	return nil
}

type hero struct {
	identity.Identity
	Alive  identity.Var[bool]
	Level  identity.Var[int8]
	Gold   identity.Var[uint64] `sync:"owner"`
	Aim    identity.Var[float32]
	Speed  identity.Var[float64]
	Home   identity.Var[identity.Vec3]
	Grip   identity.Var[identity.Quat]
	Stats  struct{ Might identity.Var[int32] }
	Mount  identity.Var[petRef]
	Quest  identity.Var[quest]
	Leash  identity.Var[leash]
	Pack   identity.List[petRef]
	Log    identity.List[quest]
	Trust  identity.Map[petRef, int16]
	Fed    identity.Set[petRef]
	Skills identity.Map[string, []uint16]

	Casting  identity.Var[bool]    `sync:"nosave"`
	Karma    identity.Var[int32]   `sync:"save"`
	Secrets  identity.List[string] `sync:"save"`
	cooldown time.Duration         `sync:"save"`
	lastFed  identity.NetID        `sync:"save"`
	route    []identity.Vec3       `sync:"save,name=Route"`
	scratch  int
}

type spark struct {
	identity.Identity `sync:"nosave"`
}

func newSchema(t testing.TB) *message.Schema {
	schema := message.NewSchema()
	fixture.Must(t, identity.Register[hero](schema, "hero"), identity.Register[pet](schema, "pet"), identity.Register[spark](schema, "spark"))
	return schema
}

// A game is a server with a Saver.
type game struct {
	*servertest.World
	saver *snapshot.Saver
}

func newGame(t testing.TB) game { return newGameWith(t, netserver.Config{}, snapshot.Config{}) }

func newGameWith(t testing.TB, server netserver.Config, saves snapshot.Config) game {
	w := fixture.NewWorld(t, newSchema(t), server)
	return game{w, snapshot.New(w.Server, saves)}
}

func newRanged(t testing.TB, first, last identity.NetID) game {
	return newGameWith(t, netserver.Config{IDs: netserver.IDRange{First: first, Last: last}}, snapshot.Config{})
}

// must panics, which fails the test, where a helper with a t could not take both results of a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (g game) newPet(t testing.TB, name string) *pet {
	p := new(pet)
	p.Name.Set(name)
	return fixture.SpawnAt(t, g.Server, p, identity.Vec3{})
}

// newHero spawns a hero with an awkward value in each field, and refers to a and b in every way.
func (g game) newHero(t testing.TB, a, b *pet) *hero {
	h := new(hero)
	h.Alive.Set(true)
	h.Level.Set(math.MinInt8)
	h.Gold.Set(math.MaxUint64)
	h.Aim.Set(0.1)
	h.Speed.Set(math.Inf(-1))
	h.Home.Set(identity.Vec3{X: math.Pi, Y: math.SmallestNonzeroFloat64, Z: -1e300})
	h.Grip.Set(identity.Quat{X: 1, Y: 2, Z: 3, W: 4})
	h.Stats.Might.Set(-7)
	h.Skills.Set("zap \"<é>\"", []uint16{3, 65535})
	h.Skills.Set("axe", nil)
	h.Karma.Set(12)
	h.Secrets.Append("", "key")
	h.cooldown, h.route = 1500*time.Millisecond, []identity.Vec3{{X: 1}}
	h.refer(identity.RefTo(a), identity.RefTo(b))
	fixture.Must(t, h.SetRotation(identity.Quat{X: 0.1, Y: 0.2, Z: 0.3, W: 0.4}))
	fixture.SpawnAt(t, g.Server, h, identity.Vec3{X: 1.0 / 3, Y: -0.0001, Z: 999_999_999.123})
	a.Master.Set(identity.RefTo(h))
	return h
}

func (h *hero) refer(a, b petRef) {
	q := quest{"wolves", time.Unix(1e9, 7).UTC(), a, []petRef{b, 0}, map[petRef]*petRef{a: &b, b: nil}}
	h.Mount.Set(a)
	h.Quest.Set(q)
	h.Leash.Set(leash{b})
	h.Pack.Append(b, a)
	h.Log.Append(q)
	h.Trust.Set(b, -3)
	h.Trust.Set(a, 4)
	h.Fed.Add(a)
	h.Fed.Add(b)
	h.lastFed = identity.NetID(a)
}

func (h *hero) references() []any {
	return []any{
		h.Mount.Get(), h.Quest.Get(), h.Leash.Get(), slices.Collect(h.Pack.Values()), slices.Collect(h.Log.Values()),
		h.Trust.String(), slices.Collect(h.Fed.All()), h.lastFed,
	}
}

func (h *hero) values() []any {
	return []any{
		h.Position(), h.Rotation(), h.Alive.Get(), h.Level.Get(), h.Gold.Get(), h.Aim.Get(), h.Speed.Get(), h.Home.Get(), h.Grip.Get(),
		h.Stats.Might.Get(), h.Skills.String(), h.Karma.Get(), h.Secrets.String(), h.cooldown, h.route,
	}
}

// referencesTo is what references gives for a hero that refers to a and b.
func referencesTo(a, b petRef) []any {
	h := new(hero)
	h.refer(a, b)
	return h.references()
}

// stored takes a snapshot through its bytes.
func stored(snap *snapshot.Snapshot, err error) *snapshot.Snapshot {
	return must(snapshot.Parse(must(snap, err).Bytes()))
}

func jsonOf(t testing.TB, snap *snapshot.Snapshot) []byte {
	var out bytes.Buffer
	require.NoError(t, snap.WriteJSON(&out))
	return out.Bytes()
}

// objectsOf returns each object's JSON by its netId.
func objectsOf(t testing.TB, snap *snapshot.Snapshot) map[identity.NetID]string {
	var dump struct{ Objects []json.RawMessage }
	require.NoError(t, json.Unmarshal(jsonOf(t, snap), &dump))
	objects := map[identity.NetID]string{}
	for _, raw := range dump.Objects {
		var o struct{ NetID identity.NetID }
		require.NoError(t, json.Unmarshal(raw, &o))
		objects[o.NetID] = string(raw)
	}
	return objects
}

func (g game) count() int { return len(slices.Collect(netserver.Objects[identity.Object](g.Server))) }

const headerBytes = 44

// sealed gives edited bytes the length and the checksums that docs/snapshots.md describes.
func sealed(data []byte) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	binary.LittleEndian.PutUint64(data[12:], uint64(len(data)-headerBytes))
	binary.LittleEndian.PutUint32(data[36:], crc32.Checksum(data[headerBytes:], table))
	binary.LittleEndian.PutUint32(data[40:], crc32.Checksum(data[:40], table))
	return data
}
