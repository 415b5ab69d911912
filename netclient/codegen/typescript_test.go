package codegen_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient/codegen"
	"github.com/kagami/kagami/netclient/codegen/internal/sample"
)

// The client's own tests check the golden file's types, and run it.
func TestTypeScriptMatchesItsGoldenFile(t *testing.T) {
	got, err := codegen.TypeScript(sample.Schema(), sampleOptions...)
	require.NoError(t, err)
	golden(t, "sample.ts", got)
}

func TestTypeScriptNames(t *testing.T) {
	type Date struct{ HP, HPMax, IDs, MaxHP, X2, Then, Team int32 }
	s := message.NewSchema()
	require.NoError(t, message.Register[Date](s, "date"))
	got, err := codegen.TypeScript(s)
	require.NoError(t, err)
	assert.Contains(t, string(got), "export interface Date_ {", "it must not hide the global")
	for _, property := range []string{"hp", "hpMax", "ids", "maxHP", "x2", "then_", "team"} {
		assert.Contains(t, string(got), "readonly "+property+": number;")
	}
}

func TestNoTypeScriptFieldHidesAMemberOfIdentity(t *testing.T) {
	source, err := os.ReadFile("../typescript/src/state/identity.ts")
	require.NoError(t, err)
	reserved, err := os.ReadFile("typescript_names.go")
	require.NoError(t, err)
	members := regexp.MustCompile(`(?m)^  (?:get )?(\w+)[(<]`).FindAllSubmatch(source, -1)
	require.NotEmpty(t, members)
	for _, member := range members {
		assert.Contains(t, string(reserved), `"`+string(member[1])+`"`)
	}
}
