package codegen_test

import (
	"encoding/json"
	"image"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient/codegen"
	"github.com/kagami/kagami/netclient/codegen/internal/sample"
)

func TestTheJSONKeepsItsFormat(t *testing.T) {
	got, err := codegen.JSON(sample.Schema(), sampleOptions...)
	require.NoError(t, err)
	golden(t, "sample.json", got)
}

type (
	Point struct{ Lat, Lon float64 }
	route struct {
		From Point
		To   image.Point
	}
	tree  []tree
	crate struct{ identity.Identity }
)

// names returns each key's value in the schema's types, messages or structs.
func names(t *testing.T, s *message.Schema, list, key string, opts ...codegen.Option) (values []string) {
	t.Helper()
	text, err := codegen.JSON(s, opts...)
	require.NoError(t, err)
	var lists map[string]json.RawMessage
	var items []map[string]any
	fixture.Must(t, json.Unmarshal(text, &lists), json.Unmarshal(lists[list], &items))
	for _, item := range items {
		values = append(values, item[key].(string))
	}
	return values
}

func TestTheOrderOfRegistrationDoesNotShow(t *testing.T) {
	steps := []func(*message.Schema) error{
		func(s *message.Schema) error { return message.Register[route](s, "route") },
		func(s *message.Schema) error { return message.Register[struct{ A int }](s, "a-b") },
		func(s *message.Schema) error { return message.Register[struct{ B int }](s, "a_b") },
		func(s *message.Schema) error { return identity.Register[crate](s, "crate") },
		func(s *message.Schema) error { return identity.Register[sample.Pet](s, "pet") },
	}
	var texts [2]string
	for i := range texts {
		s := message.NewSchema()
		for _, step := range steps {
			require.NoError(t, step(s))
		}
		text, err := codegen.JSON(s)
		require.NoError(t, err)
		texts[i] = string(text)
		slices.Reverse(steps)
	}
	assert.Equal(t, texts[0], texts[1])
}

func TestTypesOfOneNameGetTheirPackages(t *testing.T) {
	s := message.NewSchema()
	fixture.Must(t, message.Register[route](s, "z"), message.Register[[]int](s, "route"))
	assert.Equal(t, []string{"CodegenTestPoint", "ImagePoint", "Route"}, names(t, s, "structs", "ident"))
	assert.Equal(t, []string{"Route2", "Route"}, names(t, s, "messages", "ident"))
}

func TestEveryTypeThatCannotBeDescribedIsNamedWithTheWayOut(t *testing.T) {
	s := sample.Schema()
	fixture.Must(t, message.Register[struct{ Oak tree }](s, "forest"), message.Register[[]sample.Color](s, "palette"))
	_, err := codegen.JSON(s)
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 2)
	assert.Regexp(t, `type "hero", field Tint: sample.Color .* -as sample.Color=Shape`, lines[0])
	assert.Regexp(t, `message "forest".Oak\[\]: codegen_test.tree .*contains itself.* -as codegen_test.tree=any`, lines[1])

	_, err = codegen.JSON(s, codegen.As[sample.Color, uint8](), codegen.As[tree, any]())
	assert.NoError(t, err)
}

func TestBadOptionsAreErrors(t *testing.T) {
	for want, option := range map[string]codegen.Option{
		"not registered":    codegen.Input[*crate, bool](),
		"its owner moves":   codegen.Input[*sample.Pet, bool](),
		"two inputs":        codegen.Input[*sample.Hero, bool](),
		"contains itself":   codegen.As[sample.Color, []sample.Color](),
		"cannot travel":     codegen.As[sample.Color, chan int](),
		"unexported field ": codegen.As[sample.Color, url.Userinfo](),
	} {
		_, err := codegen.JSON(sample.Schema(), append(slices.Clone(sampleOptions), option)...)
		assert.ErrorContains(t, err, want)
	}
	_, err := codegen.JSON(nil)
	assert.ErrorContains(t, err, "the schema is nil")
}

func TestRoomsAddsTheLobbysMessages(t *testing.T) {
	assert.Empty(t, names(t, message.NewSchema(), "messages", "name"))
	assert.Contains(t, names(t, message.NewSchema(), "messages", "name", codegen.Rooms()), "kagami.rooms.joinOrCreate")
}
