package typescript

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/testing/ports"
)

const patience = time.Minute

// A manual is docs/typescript.md, with its server running and the package packed.
type manual struct {
	page    string
	types   string // as its go:generate line writes them
	tarball string
}

// blocks returns the page's fenced blocks of a language.
func (m manual) blocks(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(m.page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheManualsCodeRunsOnThePackedPackage(t *testing.T) {
	fixture.SkipIfShort(t)
	requireTools(t)
	address := fmt.Sprint("localhost:", ports.Reserve(t))
	m := manual{page: strings.ReplaceAll(read(t, root, "docs", "typescript.md"), "localhost:7777", address)}
	m.types = startServer(t, m.blocks("go")[0], address)
	packed := t.TempDir()
	run(t, client, "npm", "pack", "--pack-destination", packed)
	m.tarball = filepath.Join(packed, regexp.MustCompile(`kagami-client-\S+\.tgz`).FindString(m.page))
	t.Run("Node", m.runInNode)
	t.Run("Vite", m.runInVite)
}

// startServer builds a program in a module of its own, and returns the types that it generates.
func startServer(t *testing.T, source, address string) (types string) {
	const module = "github.com/kagami/kagami"
	dir := t.TempDir()
	write(t, dir, map[string]string{
		"main.go": source, "go.sum": read(t, root, "go.sum"),
		"go.mod": strings.Replace(read(t, root, "go.mod"), module, "manual", 1) + fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root),
	})
	run(t, dir, "go", "generate")
	run(t, dir, "go", "build", "-o", "server.exe")
	server := exec.CommandContext(t.Context(), filepath.Join(dir, "server.exe"))
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, 20*time.Millisecond)
	return read(t, dir, "web", "src", "game.ts")
}

// newProject installs the package in an empty project, with others in the versions that the client is tested with.
func (m manual) newProject(t *testing.T, files map[string]string, packages ...string) (dir string) {
	dir = t.TempDir()
	write(t, dir, files)
	write(t, dir, map[string]string{"package.json": `{"private": true, "type": "module"}`, "src/game.ts": m.types})
	args := []string{"install", "--prefer-offline", "--no-audit", "--no-fund", m.tarball}
	for _, name := range packages {
		var installed struct{ Version string }
		require.NoError(t, json.Unmarshal([]byte(read(t, client, "node_modules", name, "package.json")), &installed))
		args = append(args, name+"@"+installed.Version)
	}
	run(t, dir, "npm", args...)
	return dir
}

// runInNode also shows that the package's types need no DOM.
func (m manual) runInNode(t *testing.T) {
	code := m.blocks("ts")
	dir := m.newProject(t, map[string]string{"src/main.ts": strings.Replace(code[0], "const client = new Client(schema);\n", code[1], 1)},
		"ws", "@types/ws", "@types/node")
	run(t, dir, tool("tsc"), "src/main.ts", "--strict", "--module", "nodenext", "--lib", "es2022", "--types", "node")
	assert.Equal(t, m.blocks("console")[0], run(t, dir, "node", "src/main.js"))
}

// around is what the page's later blocks take for granted.
const around = `import { Client, CloseError, LobbyReason, RequestError, RoomClient } from "@kagami/client";
import { Buy, Player, PlayerInput, Receipt, schema } from "./game.js";
declare const client: Client, keys: Set<string>, token: string;
declare function drawPlayer(x: number, z: number, yaw: number): void;
declare function askForCode(challenge: Uint8Array): Promise<string>;
`

// page shows the console's lines in its body.
const page = `<!doctype html><body></body>
<script>console.log = (...words) => document.body.append(words.join(" ") + "\n"); onerror = console.log</script>
<script type="module" src="/src/main.ts"></script>`

func (m manual) runInVite(t *testing.T) {
	code := m.blocks("ts")
	files := map[string]string{
		"index.html": page, "src/main.ts": code[0],
		"tsconfig.json": `{"compilerOptions": {"strict": true, "module": "preserve", "lib": ["es2022", "dom"], "noEmit": true}}`,
	}
	for i, block := range code[2:] {
		files[fmt.Sprintf("src/block%d.ts", i+3)] = around + block
	}
	dir := m.newProject(t, files, "vite")
	run(t, dir, tool("tsc"))
	run(t, dir, "npx", "--no", "vite", "build")

	tab := browser.NewTab(browser.Start(t), t, "")
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "dist"))))
	defer site.Close()
	tab.Do(chromedp.Navigate(strings.Replace(site.URL, "127.0.0.1", "localhost", 1)))
	tab.Await("document.body.textContent.includes(%q)", m.blocks("console")[0])
}
