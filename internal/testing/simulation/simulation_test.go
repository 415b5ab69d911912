package simulation

import (
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/testing/seeded"
)

func TestMain(m *testing.M) {
	if _, set := os.LookupEnv("RAPID_NOFAILFILE"); !set { // its flag still overrides this
		if err := flag.Set("rapid.nofailfile", "true"); err != nil {
			log.Fatal(err)
		}
	}
	debug.SetGCPercent(400) // the model makes much garbage and keeps little
	code := m.Run()
	fmt.Println("played", played)
	os.Exit(code)
}

// forScripts checks a property on the given percentage of -rapid.checks scripts.
func forScripts(t *testing.T, percent int, strategies *rapid.Generator[strategy], property func(*rapid.T, script)) {
	checks := flag.Lookup("rapid.checks").Value
	all, err := strconv.Atoi(checks.String())
	require.NoError(t, err)
	scripts := fixture.FewerIfShort(max(1, all*percent/100))
	if testing.Short() {
		scripts *= 5 // rapid then runs a fifth, rounded down
	}
	require.NoError(t, checks.Set(strconv.Itoa(scripts)))
	defer func() { require.NoError(t, checks.Set(strconv.Itoa(all))) }()
	name := crc32.ChecksumIEEE([]byte(t.Name()))
	drawn := 0
	seeded.Check(t, func(t *rapid.T) {
		drawn++
		s := drawScript(t, strategies)
		s.salt ^= uint64(name) << 32
		property(t, s)
	})
	require.Positive(t, drawn)
}

func TestClientsHoldWhatBruteForceSays(t *testing.T) {
	for _, kind := range allKinds {
		t.Run(string(kind), func(t *testing.T) {
			forScripts(t, 12, strategiesOf(kind, 2), func(t *rapid.T, s script) {
				play(t, s, variant{workers: 1, hosts: true})
			})
		})
	}
}

func TestAHostHearsWhatARemoteClientWouldInItsPlace(t *testing.T) {
	forScripts(t, 30, anyStrategy(), func(t *rapid.T, s script) {
		remote, hosted := play(t, s, variant{workers: 1}), play(t, s, variant{workers: 1, hosts: true})
		require.Len(t, hosted, len(remote))
		for i := range remote {
			require.Equal(t, remote[i].transcript, hosted[i].transcript, "the callbacks of %v", remote[i])
		}
	})
}

func TestTheBytesSentDoNotDependOnTheWorkersOrTheMeter(t *testing.T) {
	compare := func(t *rapid.T, s script) {
		alone, shared := play(t, s, variant{workers: 1}), play(t, s, variant{workers: 3, metered: true})
		require.Len(t, shared, len(alone))
		for i := range alone {
			require.Equal(t, alone[i].down.sent, shared[i].down.sent, "the payloads for %v", alone[i])
		}
	}
	t.Run("a few players", func(t *testing.T) { forScripts(t, 10, anyStrategy(), compare) })
	for _, kind := range []kind{spatialHash, distance, crossList, anyOf} {
		t.Run("a crowd under "+string(kind), func(t *testing.T) {
			forScripts(t, 1, strategiesOf(kind, 1), func(t *rapid.T, s script) { compare(t, s.crowded()) })
		})
	}
}
