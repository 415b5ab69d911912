package identity_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/servertest"
)

type tile struct{ X, Y int }

type sheet struct {
	identity.Identity
	Vitals
	Name   identity.Var[string] `json:"name"`
	Home   identity.Var[*tile]
	Target identity.Var[identity.Ref[*Plain]]
	Path   identity.List[tile]
	Skills identity.Map[string, int]
	Slots  identity.Map[int64, bool]
	Marks  identity.Map[tile, string]
	Tags   identity.Set[string]
	Level  int
}

func filledSheet() *sheet {
	s := &sheet{Level: 3}
	s.Health.Set(70)
	s.Name.Set("Ada")
	s.Home.Set(&tile{1, 2})
	s.Target.Set(7)
	s.Path.Append(tile{3, 4})
	s.Skills.Set(`z"`, 1)
	s.Skills.Set("a", 2)
	s.Slots.Set(math.MaxInt64, true)
	s.Marks.Set(tile{5, 6}, "x")
	s.Tags.Add("b")
	s.Tags.Add("a")
	return s
}

const (
	filledJSON = `{"Health":70,"Mana":0,"name":"Ada","Home":{"X":1,"Y":2},"Target":7,"Path":[{"X":3,"Y":4}],` +
		`"Skills":{"z\"":1,"a":2},"Slots":{"9223372036854775807":true},"Marks":[{"Key":{"X":5,"Y":6},"Value":"x"}],"Tags":["b","a"],"Level":3}`
	emptyJSON = `{"Health":0,"Mana":0,"name":"","Home":null,"Target":0,"Path":[],"Skills":{},"Slots":{},"Marks":[],"Tags":[],"Level":0}`
)

func jsonOf(t *testing.T, v any) string {
	b, err := json.Marshal(v)
	require.NoError(t, err)
	return string(b)
}

func TestJSONGivesTheValuesAndReadsBack(t *testing.T) {
	assert.Equal(t, filledJSON, jsonOf(t, filledSheet()))
	assert.Equal(t, filledJSON, jsonOf(t, *filledSheet()))
	assert.Equal(t, emptyJSON, jsonOf(t, sheet{}))

	unspawned, spawned := &sheet{}, &sheet{}
	s := newStage(t, spawned)
	c := s.Join()
	for _, text := range []string{filledJSON, filledJSON, emptyJSON} {
		for _, o := range []*sheet{unspawned, spawned} {
			require.NoError(t, json.Unmarshal([]byte(text), o))
			assert.Equal(t, text, jsonOf(t, o))
		}
		s.Step(1)
		held := servertest.Copy(c, spawned)
		held.Level = spawned.Level
		assert.Equal(t, text, jsonOf(t, held))
	}
	for _, text := range []string{`{"name":"x"}`, `{"Path":[]}`, `{"Skills":{}}`, `{"Tags":[]}`} {
		assert.ErrorContains(t, json.Unmarshal([]byte(text), servertest.Copy(c, spawned)), "no authority")
	}
}

func TestBadJSONLeavesTheFieldAsItWas(t *testing.T) {
	for _, text := range []string{
		`{"name":1}`, `{"Path":[{"X":1},2]}`, `{"Skills":{"b":1,"c":"x"}}`, `{"Skills":[]}`, `{"Slots":{"x":true}}`, `{"Marks":{"a":"b"}}`, `{"Tags":["c",1]}`,
	} {
		o := filledSheet()
		assert.ErrorContains(t, json.Unmarshal([]byte(text), o), "cannot unmarshal", text)
		assert.Equal(t, filledJSON, jsonOf(t, o))
	}
}

func TestJSONWithoutValuesReadsAsZero(t *testing.T) {
	for _, none := range []string{"null", "{}"} {
		o := filledSheet()
		text := fmt.Sprintf(`{"Health":%[1]s,"name":%[1]s,"Home":null,"Target":%[1]s,"Path":%[1]s,"Skills":%[1]s,"Slots":%[1]s,"Marks":%[1]s,"Tags":%[1]s,"Level":0}`, none)
		require.NoError(t, json.Unmarshal([]byte(text), o))
		assert.Equal(t, emptyJSON, jsonOf(t, o))
	}
}

func TestPrintingGivesTheValues(t *testing.T) {
	o := filledSheet()
	const want = `{70 0} Ada &{1 2} 7 [{3 4}] map[z":1 a:2] map[9223372036854775807:true] map[{5 6}:x] [b a] 3}`
	assert.Contains(t, fmt.Sprintf("%v", o), want)
	newStage(t, o)
	assert.Contains(t, fmt.Sprintf("%v", o), want)
	assert.Equal(t, "{Health:70 Mana:0} Ada", fmt.Sprintf("%+v %v", o.Vitals, &o.Name))
}

func TestANilObjectIsNamed(t *testing.T) {
	for says, call := range map[string]func(){
		"kagami: RefTo was given a nil object (*identity_test.Plain): the zero Ref refers to nothing": func() { identity.RefTo((*Plain)(nil)) },
		"kagami: RefTo was given a nil object (<nil>): the zero Ref refers to nothing":                func() { identity.RefTo[identity.Object](nil) },
		"kagami: identity.Of was given a nil object (*identity_test.Rider)":                           func() { identity.Of((*Rider)(nil)) },
		"kagami: identity.Of was given a nil object (<nil>)":                                          func() { identity.Of(nil) },
		"kagami: Ref.Get was given a nil world: pass the server or the client":                        func() { identity.Ref[*Plain](1).Get(nil) },
	} {
		assert.PanicsWithValue(t, says, call)
	}
}
