package conformance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/live"
	"github.com/kagami/kagami/internal/testing/conformance/record"
	"github.com/kagami/kagami/internal/testing/fixture"
)

// goDriver is this test program, which TestMain turns into the Go client's driver.
var goDriver = conformance.Driver{Command: []string{os.Args[0]}, Env: []string{"KAGAMI_BE_DRIVER=1"}}

func TestMain(m *testing.M) {
	if os.Getenv("KAGAMI_BE_DRIVER") == "" {
		os.Exit(m.Run())
	}
	if err := driver.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestTheGoClientReplaysTheRecordings(t *testing.T) {
	fixture.SkipIfShort(t)
	dir := conformance.Record(t)
	goDriver.ReplayFolder(t, dir)

	t.Run("they have each action and event of the README", func(t *testing.T) {
		found := map[string]bool{"find": true, "found": true} // only live play has these
		item := regexp.MustCompile(`\["(\w+)"`)
		paths, err := filepath.Glob(filepath.Join(dir, "*.[jw]*"))
		require.NoError(t, err)
		for _, path := range paths {
			for _, rest := range bytes.Split(read(t, path), []byte(`["`))[1:] {
				name, _, _ := bytes.Cut(rest, []byte(`"`))
				found[string(name)] = true
			}
		}
		for _, match := range item.FindAllSubmatch(read(t, "README.md"), -1) {
			assert.True(t, found[string(match[1])], "%s", match[1])
		}
	})
}

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return text
}

func TestADriverThatDoesNotPlayFails(t *testing.T) {
	quitter := conformance.Driver{Command: []string{os.Args[0], "nonsense"}, Env: goDriver.Env}
	err := live.Play(t.Context(), "tcp", quitter.Cmd)
	assert.ErrorContains(t, err, "output ended before the event connect")
	assert.ErrorContains(t, err, "a driver takes", "what it has written to stderr")
}

// A verdict notes how a test would have ended.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Skipf(format string, args ...any) {
	v.text += "skip: " + fmt.Sprintf(format, args...)
}
func (v *verdict) Fatalf(format string, args ...any) {
	v.text += "fail: " + fmt.Sprintf(format, args...)
}

func TestMissingToolsSkipUnlessTheyAreDemanded(t *testing.T) {
	outcome := func(value string, tools ...string) string {
		t.Setenv("KAGAMI_LANGUAGE", value)
		v := &verdict{TB: t}
		conformance.Require(v, "KAGAMI_LANGUAGE", tools...)
		return v.text
	}
	assert.Empty(t, outcome("1", "go"))
	assert.Regexp(t, "^skip: no-such-tool .*KAGAMI_LANGUAGE=1", outcome("", "go", "no-such-tool"))
	assert.Regexp(t, "^fail: KAGAMI_LANGUAGE .*no-such-tool", outcome("1", "go", "no-such-tool"))
}

func TestTownIsTheWholeCrowd(t *testing.T) {
	fixture.SkipIfShort(t)
	path := filepath.Join(t.TempDir(), "town.json")
	goTime, err := conformance.WriteTown(path)
	require.NoError(t, err)
	var town record.Town
	require.NoError(t, json.Unmarshal(read(t, path), &town))
	assert.Equal(t, 1000, town.Objects)
	assert.Len(t, town.Frames, 300)
	assert.Equal(t, goTime.Nanoseconds(), town.GoNanosPerFrame)
}

func TestTheGoClientPlaysLive(t *testing.T) {
	if testing.Short() {
		goDriver.Live(t, "wss")
	} else {
		goDriver.Live(t, live.Transports...)
	}
}
