package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheConversationPlaysToItsEnd(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	require.Equal(t, `fox  | logged in
owl  | logged in
crow | refused (code 1): "wrong name or password"
fox  | fox says "anyone awake?"
owl  | fox says "anyone awake?"
fox  | here now: ["fox" "owl"]
owl  | kicked (code 2): "no shouting"
fox  | here now: ["fox"]
`, out.String())
}
