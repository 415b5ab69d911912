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
			assert.NotRegexp(t, `^net/http|prometheus|kcp-go|websocket|^testing$`, dep, "%s links it", pkg)
		}
	}
}
