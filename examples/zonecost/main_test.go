package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestASmallWorldIsMeasured(t *testing.T) {
	fixture.SkipIfShort(t)
	var out strings.Builder
	// The warm-up outlasts the pause after which a link between zones is tried again.
	require.NoError(t, run(options{side: 100, warmUp: 2 * time.Second, duration: time.Second}, &out))
	assert.Regexp(t, `zone_over_plain +\d+\.\d+\n`, out.String())
	assert.Regexp(t, `ghosts +[1-9]`, out.String())
}
