package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHostAndGuestLiveTheSameStory(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))

	stories := map[string][]string{}
	for line := range strings.Lines(out.String()) {
		name, event, _ := strings.Cut(line, "|")
		name = strings.TrimSpace(name)
		stories[name] = append(stories[name], strings.TrimSpace(event))
	}
	want := []string{
		"loading the cellar",
		"arrives with map[]",
		"coin: 0 to 3",
		"torch: 0 to 1",
		"loading the tower",
		"arrives with map[coin:3 torch:1]",
		"coin: 3 to 8",
		"server shut down",
	}
	require.Equal(t, map[string][]string{"host": want, "guest": want}, stories)
}
