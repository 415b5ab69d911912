package conformance_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/kagami/kagami/internal/testing/conformance"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/live"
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
	goDriver.Replay(t)
}

func TestTheGoClientPlaysLive(t *testing.T) {
	if testing.Short() {
		goDriver.Live(t, "wss")
	} else {
		goDriver.Live(t, live.Transports...)
	}
}
