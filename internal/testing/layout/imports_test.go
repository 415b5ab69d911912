package layout

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/kagami/kagami/"

func TestAProgramLinksOnlyWhatItUses(t *testing.T) {
	for pkg, allowed := range map[string][]string{
		"transport": nil,
		"message":   nil,
		"identity":  {"message"},
		"interest":  {"message", "identity"},
		"netserver": {"message", "identity", "interest", "transport", "transport/memory"},
		"netclient": {"message", "identity", "transport"},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps " "}}`, module+pkg).Output()
		require.NoError(t, err)
		for dep := range strings.FieldsSeq(string(out)) {
			if own, ok := strings.CutPrefix(dep, module); ok && !strings.Contains(own, "internal/") {
				assert.Contains(t, allowed, own, "%s links it", pkg)
			}
			assert.NotRegexp(t, `^net/http|prometheus|nats-io|kcp-go|websocket|^testing$`, dep, "%s links it", pkg)
		}
	}
}

func TestOnlyTheClusterLinksNATS(t *testing.T) {
	const cluster, embedded = "netserver/cluster", "netserver/cluster/embedded"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	require.NoError(t, err)
	linksServer := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		linksServer[pkg] = strings.Contains(deps, "github.com/nats-io/nats-server/")
		switch {
		case pkg == embedded || within(pkg, "examples/world") || within(pkg, "examples/zonecost") || within(pkg, "internal/testing"):
		case within(pkg, cluster):
			assert.False(t, linksServer[pkg], "%s links the NATS server", pkg)
		default:
			assert.False(t, strings.Contains(deps, "github.com/nats-io/"), "%s links NATS", pkg)
		}
	}
	assert.True(t, linksServer[embedded], "the test no longer recognises the server")
}

func within(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }
