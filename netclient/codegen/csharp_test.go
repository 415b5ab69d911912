package codegen_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient/codegen"
	"github.com/kagami/kagami/netclient/codegen/internal/sample"
)

// The golden files are among the C# client's tests, which compile and run them.
func TestCSharp(t *testing.T) {
	generated := filepath.Join("..", "..", "csharp", "Tests~", "Generated")

	got, err := codegen.CSharp(sample.Schema(), append(sampleOptions, codegen.Namespace("Kagami.Tests.Sample"))...)
	require.NoError(t, err)
	golden(t, filepath.Join(generated, "Sample.cs"), got)

	got, err = codegen.CSharp(game.Schema, append(game.Options, codegen.Namespace("Kagami.Tests.Suite"))...)
	require.NoError(t, err)
	golden(t, filepath.Join(generated, "Suite.cs"), got)
}

func TestCSharpNamespaces(t *testing.T) {
	got, err := codegen.CSharp(message.NewSchema())
	require.NoError(t, err)
	assert.Contains(t, string(got), "\nnamespace Game\n")

	for _, bad := range []string{"my game", "Game.", "2d", "My.class", "A;B", "Kagami"} {
		_, err := codegen.CSharp(message.NewSchema(), codegen.Namespace(bad))
		assert.ErrorContains(t, err, "namespace", bad)
	}
}

func TestCSharpFieldsHideNoMemberOfNetworkIdentity(t *testing.T) {
	source, err := os.ReadFile(filepath.Join("..", "csharp", "Runtime", "Objects", "NetworkIdentity.cs"))
	require.NoError(t, err)
	var members []string
	for _, match := range regexp.MustCompile(`(?m)^ {8}public (?:override )?\S+ (\w+)`).FindAllSubmatch(source, -1) {
		members = append(members, string(match[1]))
	}
	assert.ElementsMatch(t, members, append(codegen.CSharpIdentityMembers, "ToString"))
}

func TestCSharpGivesWayToTheGamesNames(t *testing.T) {
	type GameSchema struct {
		identity.Identity
		Team, Team2, Score, ScoreChanged identity.Var[int32]
	}
	s := message.NewSchema()
	require.NoError(t, identity.Register[GameSchema](s, "schema"))
	got, err := codegen.CSharp(s)
	require.NoError(t, err)
	for _, want := range []string{
		"static class GameSchema2", `_Team3 = new(this, "Team"`, `_Team2 = new(this, "Team2"`,
		"int ScoreChanged =>", "> ScoreChanged2 { add => _Score.Changed",
	} {
		assert.Contains(t, string(got), want)
	}
}
