package discovery_test

import (
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport/discovery"
)

// The defaults broadcast on every network, so the test runs again in a namespace that has only loopback.
func TestTheDefaultsFindAGameOnThisMachine(t *testing.T) {
	const inside = "KAGAMI_DISCOVERY_NAMESPACE"
	t.Parallel()
	if os.Getenv(inside) == "" {
		isolated := func(command ...string) *exec.Cmd {
			arguments := []string{"--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
			return exec.CommandContext(t.Context(), "unshare", append(arguments, command...)...)
		}
		if out, err := isolated("true").CombinedOutput(); err != nil {
			t.Skipf("this test needs unshare, ip and a network namespace of its own: %v %s", err, out)
		}
		out, err := isolated("env", inside+"=1", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$").CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "--- PASS: "+t.Name())
		return
	}

	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		require.True(t, i.Flags&net.FlagUp == 0 || i.Flags&net.FlagLoopback != 0, "%s leads to a network", i.Name)
	}
	host, err := discovery.Announce("skirmish", discovery.Game{Name: "Friday night", Address: ":7777"})
	require.NoError(t, err)
	defer func() { assert.NoError(t, host.Close()) }()
	want := []discovery.Game{{Name: "Friday night", Address: "127.0.0.1:7777"}}

	games, err := discovery.Find(t.Context(), "skirmish")
	require.NoError(t, err)
	assert.Equal(t, want, games)
	assert.Equal(t, want, find(t, discovery.Config{Port: 27787}), "the documented port")
}
