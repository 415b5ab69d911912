package identity_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// Holder is an object with one field, named Field.
type Holder[F any] struct {
	identity.Identity
	Field F
}

type Plain struct{ identity.Identity }

type number = identity.Var[int]

func register[T any, P interface {
	*T
	identity.Object
}]() error {
	return identity.Register[T, P](message.NewSchema(), "thing")
}

func TestBadTagIsRefusedByName(t *testing.T) {
	for says, err := range map[string]error{
		`field Field: field Gold: unknown sync option "ower"`: register[Holder[struct {
			Gold number `sync:"ower"`
		}]](),
		`unknown sync option "name="`: register[Holder[struct {
			Gold number `sync:"name="`
		}]](),
		`field Gold: the sync options "owner" and "team" exclude each other`: register[Holder[struct {
			Gold number `sync:"owner,team"`
		}]](),
		`field Inner: the sync options "owner" and "team" exclude each other`: register[Holder[struct {
			Outer struct {
				Inner number `sync:"owner"`
			} `sync:"team"`
		}]](),
		`field Gold: this int has a sync tag but is not synced`: register[Holder[struct {
			Gold int `sync:"owner"`
		}]](),
		`use identity.Var, List, Map or Set`: register[struct {
			identity.Identity
			Gold int `sync:"owner"`
		}](),
		`field Bag: only a Var takes the sync option "client"`: register[Holder[struct {
			Bag identity.List[int] `sync:"client"`
		}]](),
		`field B: two fields are named "Field.A"`: register[Holder[struct {
			A number
			B number `sync:"name=A"`
		}]](),
		`field Identity: an Identity takes only the sync option "client"`: register[struct {
			identity.Identity `sync:"owner"`
		}](),
	} {
		assert.ErrorContains(t, err, says, says)
	}
}

func TestUnsupportedFieldIsRefusedByName(t *testing.T) {
	for i, c := range []struct {
		err  error
		says string
	}{
		{register[Holder[identity.Var[chan int]]](), "chan values cannot travel"},
		{register[Holder[identity.Var[complex128]]](), "complex128"},
		{register[Holder[identity.Var[error]]](), "the interface error"},
		{register[Holder[identity.Var[struct{ secret int }]]](), "secret"},
		{register[Holder[identity.Var[*Plain]]](), "use identity.Ref"},
		{register[Holder[identity.List[func()]]](), "func values cannot travel"},
		{register[Holder[identity.List[identity.List[int]]]](), "List[int]"},
		{register[Holder[identity.Map[string, chan int]]](), "chan values cannot travel"},
		{register[Holder[identity.Map[float64, int]]](), "float64 cannot be a key"},
		{register[Holder[identity.Set[*int]]](), "*int cannot be a key"},
		{register[Holder[identity.Set[identity.Vec3]]](), "Vec3 cannot be a key"},
		{register[Holder[*number]](), "cannot be reached"},
		{register[Holder[[2]number]](), "cannot be reached"},
		{register[Holder[[]struct{ A number }]](), "cannot be reached"},
		{register[Holder[map[string]*struct{ A number }]](), "cannot be reached"},
	} {
		assert.ErrorContains(t, c.err, "field Field: ", "case %d", i)
		assert.ErrorContains(t, c.err, c.says)
	}
}

func TestObjectEmbedsOneIdentityByValue(t *testing.T) {
	for name, err := range map[string]error{
		"itself":     register[identity.Identity](),
		"by pointer": register[struct{ *identity.Identity }](),
		"twice":      register[Holder[Plain]](),
		"skipped": register[struct {
			identity.Identity `sync:"-"`
		}](),
		"one by pointer, one as a field": register[struct {
			*Plain
			Other identity.Identity
		}](),
	} {
		assert.ErrorContains(t, err, "embeds identity.Identity once, by value", name)
	}
}

func TestTheGamesOwnFieldsAreLeftAlone(t *testing.T) {
	assert.NoError(t, register[Holder[struct {
		Target  *Plain
		Pack    []*Plain
		Anybody identity.Object
		Server  *netserver.Server
		Conn    *netserver.Conn
		Inbox   chan int
		Skipped []number `sync:"-"`
		Spaced  number   `json:"spaced" sync:"owner, client"`
	}]]())
}

type (
	four[F any]      struct{ A, B, C, D F }
	sixtyFour[F any] struct{ Rows four[four[four[F]]] }
	atTheLimit       = sixtyFour[sixtyFour[number]]

	longName[F any] struct {
		Field F `sync:"name=a_name_that_is_sixty_four_bytes_long_and_is_used_four_times_over"`
	}
)

func TestLimitsOfAType(t *testing.T) {
	assert.NoError(t, register[Holder[atTheLimit]]())
	assert.ErrorContains(t, register[Holder[struct {
		Many  atTheLimit
		Extra number
	}]](), "field Extra: a type has at most 4096 synced fields")
	assert.ErrorContains(t, register[Holder[longName[longName[longName[longName[number]]]]]](), "longer than 255 bytes")
}

func TestFailedRegistrationLeavesTheSchemaAsItWas(t *testing.T) {
	type broken = Holder[identity.Var[chan int]]
	schema := message.NewSchema()
	require.Error(t, identity.Register[broken](schema, "plain"))
	assert.ErrorContains(t, identity.Register[Plain](schema, ""), "1 to 255 bytes")
	assert.ErrorContains(t, identity.Register[Plain](schema, strings.Repeat("x", 256)), "1 to 255 bytes")
	require.NoError(t, identity.Register[Plain](schema, "plain"))
	assert.ErrorContains(t, identity.Register[Plain](schema, "other"), `identity_test.Plain as "other": the type is registered already`)
	assert.ErrorContains(t, identity.Register[Holder[int]](schema, "plain"), `"plain": the name is taken`)

	world := servertest.New(t, schema, netserver.Config{})
	assert.ErrorContains(t, identity.Register[Holder[bool]](schema, "late"), "register everything first")
	assert.NoError(t, world.Spawn(&Plain{}))
	assert.ErrorContains(t, world.Spawn(&Holder[bool]{}), "not registered")
	assert.ErrorContains(t, world.Spawn(&broken{}), "because that failed: field Field")
}

func TestNilSchemaIsRefused(t *testing.T) {
	assert.ErrorContains(t, identity.Register[Plain](nil, "plain"), "message.NewSchema")
}
