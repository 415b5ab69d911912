package simulation

import (
	"errors"
	"math"
	"strconv"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// An object is any of the game's four types.
type object interface {
	identity.Object
	common() *basics
	// fields lists the synced fields in the order declared.
	fields() []field
	reset()
}

// A prop has public fields only.
type prop struct {
	identity.Identity
	basics
}

// A unit has a field of every kind, and private ones.
type unit struct {
	identity.Identity
	basics
	Flag    identity.Var[bool]
	Tiny    identity.Var[int8]
	Short   identity.Var[int16]
	Long    identity.Var[int64]
	Port    identity.Var[uint16]
	Count   identity.Var[uint32]
	Huge    identity.Var[uint64]
	Speed   identity.Var[float32]
	Mass    identity.Var[float64]
	Name    identity.Var[string]
	Goal    identity.Var[identity.Vec3]
	Lean    identity.Var[identity.Quat]
	Held    identity.Var[item]
	Blob    identity.Var[[]byte]
	Path    identity.List[int32]
	Stock   identity.Map[string, item]
	Badges  identity.Set[int16]
	Own     secrets `sync:"owner"`
	Allied  secrets `sync:"team"`
	Targets identity.List[ref]
}

// An avatar is moved and written by its owner.
type avatar struct {
	identity.Identity `sync:"client"`
	basics
	Aim    identity.Var[int32]  `sync:"client"`
	Draft  identity.Var[string] `sync:"client,owner"`
	Signal identity.Var[item]   `sync:"client,team"`
	Bag    identity.List[item]  `sync:"owner"`
}

// A runner is predicted by its owner.
type runner struct {
	identity.Identity
	basics
	Trail identity.Var[int32] `sync:"predicted"`
}

const trailField = friendField + 1

type basics struct {
	Room    identity.Var[uint8]
	Friend  identity.Var[ref]
	stealth int
}

// The indexes of the fields of basics.
const (
	roomField = iota
	friendField
)

type secrets struct {
	Gold  identity.Var[int32]
	Bag   identity.List[item]
	Debts identity.Map[int16, int32]
	Words identity.Set[string]
}

type ref = identity.Ref[identity.Object]

type item struct {
	Count int32
	Maker ref
}

func basicsOf(o *identity.Identity) *basics { return o.Object().(object).common() }

func (b *basics) common() *basics { return b }
func (p *prop) reset()            { *p = prop{} }
func (u *unit) reset()            { *u = unit{} }
func (a *avatar) reset()          { *a = avatar{} }
func (r *runner) reset()          { *r = runner{} }

func (r *runner) fields() []field {
	trail := varOf(&r.Trail, everyone, dice.number)
	trail.predicted = true
	return append(r.basics.fields(), trail)
}

func (b *basics) fields() []field {
	return []field{varOf(&b.Room, everyone, oneOf[uint8](0, 1, 1, 2, 255)), varOf(&b.Friend, everyone, dice.ref)}
}

func (u *unit) fields() []field {
	fields := append(u.basics.fields(),
		varOf(&u.Flag, everyone, oneOf(false, true)),
		varOf(&u.Tiny, everyone, oneOf[int8](0, -1, math.MinInt8, math.MaxInt8)),
		varOf(&u.Short, everyone, dice.short),
		varOf(&u.Long, everyone, oneOf[int64](0, 1, math.MinInt64, math.MaxInt64)),
		varOf(&u.Port, everyone, oneOf[uint16](0, 1, math.MaxUint16)),
		varOf(&u.Count, everyone, oneOf[uint32](0, 1, math.MaxUint32)),
		varOf(&u.Huge, everyone, oneOf[uint64](0, 1, 1<<63, math.MaxUint64)),
		varOf(&u.Speed, everyone, oneOf[float32](0, 0.1, -math.MaxFloat32)),
		varOf(&u.Mass, everyone, oneOf(0, math.Copysign(0, -1), 0.1, math.NaN(), math.Inf(1))),
		varOf(&u.Name, everyone, dice.word),
		varOf(&u.Goal, everyone, oneOf(identity.Vec3{}, identity.Vec3{Y: 0.1}, identity.Vec3{X: -1e30, Z: 7})),
		varOf(&u.Lean, everyone, oneOf(identity.Quat{}, identity.Quat{W: 1}, identity.Quat{X: 0.1, Y: 2, Z: -3})),
		varOf(&u.Held, everyone, dice.item),
		varOf(&u.Blob, everyone, oneOf(nil, []byte{0}, make([]byte, 200))),
		listOf(&u.Path, everyone, dice.number),
		mapOf(&u.Stock, everyone, dice.word, dice.item),
		setOf(&u.Badges, everyone, dice.short),
	)
	fields = append(append(fields, u.Own.fields(ownerOnly)...), u.Allied.fields(teamOnly)...)
	return append(fields, listOf(&u.Targets, everyone, dice.ref))
}

func (s *secrets) fields(to audience) []field {
	return []field{varOf(&s.Gold, to, dice.number), listOf(&s.Bag, to, dice.item), mapOf(&s.Debts, to, dice.short, dice.number), setOf(&s.Words, to, dice.word)}
}

// The indexes of the fields of an avatar that its owner writes.
const (
	aimField = iota + friendField + 1
	draftField
	signalField
)

func (a *avatar) fields() []field {
	return append(a.basics.fields(),
		ownerWritten(&a.Aim, everyone, dice.number, func(serial int32) int32 { return 1000 + serial }),
		ownerWritten(&a.Draft, ownerOnly, dice.word, func(serial int32) string { return strconv.Itoa(int(serial)) }),
		ownerWritten(&a.Signal, teamOnly, dice.item, func(serial int32) item { return item{Count: 1000 + serial} }),
		listOf(&a.Bag, ownerOnly, dice.item),
	)
}

// Values come from short lists, so that a write often changes nothing or undoes another.
func oneOf[T any](values ...T) func(dice) T { return func(d dice) T { return pick(d, values...) } }

func (d dice) number() int32 { return pick[int32](d, 0, 1, -70, math.MinInt32, math.MaxInt32) }
func (d dice) short() int16  { return pick[int16](d, 0, 1, 2, -300, math.MinInt16, math.MaxInt16) }
func (d dice) word() string  { return pick(d, "", "axe", "bow", "鏡", "rope") }
func (d dice) ref() ref      { return ref(d.IntN(30)) }
func (d dice) item() item    { return pick(d, item{}, item{Count: 1}, item{d.number(), d.ref()}) }

// The messages. A serial names one call of a game.
type (
	note struct {
		Serial int32
		About  ref
	}
	rumour   struct{ Serial int32 } // unreliable
	order    struct{ Serial int32 } // a command for owners
	knock    struct{ Serial int32 } // a command for observers
	question struct{ Serial int32 }
)

func newSchema(runners bool) (*message.Schema, error) {
	s := message.NewSchema()
	if runners {
		if err := identity.Register[runner](s, "runner"); err != nil {
			return nil, err
		}
	}
	return s, errors.Join(
		identity.Register[prop](s, "prop"), identity.Register[unit](s, "unit"), identity.Register[avatar](s, "avatar"),
		message.Register[note](s, "note"), message.RegisterUnreliable[rumour](s, "rumour"),
		message.Register[order](s, "order"), message.Register[knock](s, "knock"), message.Register[question](s, "question"),
	)
}
