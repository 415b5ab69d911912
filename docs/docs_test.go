package docs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	readme   = "README.md"
	tutorial = "docs/first-game.md"
)

// TestPages holds README.md and docs/*.md to these rules:
//
//   - A Go block that starts with a package clause is a whole file, and passes
//     go vet in a module of its own.
//   - The README's first Go block and the tutorial's programs also run, print
//     something and exit with status 0.
//   - Any other Go block is an excerpt of a Go file in the repository.
//   - Relative links and images point at files and headings that exist.
func TestPages(t *testing.T) {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	for _, fault := range check(t, root, 30*time.Second) {
		assert.Fail(t, fault.Error())
	}
}

func TestChecker(t *testing.T) {
	fenced := func(code string) string { return "```go\n" + code + "\n```\n" }
	program := func(body string) string {
		return fenced("// A program.\npackage main\n\nimport \"example.com/lib\"\n\nfunc main() { " + body + " }")
	}
	good := program("println(lib.Answer())")
	for _, c := range []struct {
		name, readme, tutorial string
		want                   []string
	}{
		{
			name:   "sound pages",
			readme: good + "[a](docs/first-game.md#top) [b](https://example.com/x) [c](#end) `f[T](x)`\n## `End`?\n" + program("panic(lib.Answer())"),
			tutorial: fenced("  n := 42\n  return n") + "# Top\n![d](../lib.go)\n~~~text\nf[T](x)\n~~~\n" +
				fenced("//go:build js\n\npackage web\n\nimport _ \"syscall/js\""),
		},
		{
			name:     "faults in the text",
			readme:   fenced("n := 42") + "[a](gone.md) [c](#nowhere)\n<img src=\"gone.png\">\n\n[b]: lost.md\n",
			tutorial: fenced("func Answer() int {\nreturn n") + fenced("n := 4") + "```go\n",
			want: []string{
				"gone.md", "#nowhere", "gone.png", "lost.md", "must be a program", "never closed",
				"first-game.md:1: not an excerpt", "first-game.md:5: not an excerpt",
			},
		},
		{name: "code that does not compile", readme: good, tutorial: program("lib.Gone()"), want: []string{"lib.Gone"}},
		{
			name:     "programs that misbehave",
			readme:   program("panic(lib.Answer())"),
			tutorial: program("lib.Answer()") + program("lib.Hang()"),
			want:     []string{"exit status 2", "printed nothing", "did not finish"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			write(t, root, "go.mod", "module example.com/lib\n\ngo 1.26\n")
			write(t, root, "go.sum", "")
			write(t, root, "lib.go", "package lib\n\nimport \"time\"\n\nfunc Hang() { time.Sleep(time.Hour) }\n\n"+
				"func Answer() int {\n\tn := 42\n\treturn n\n}\n")
			write(t, root, readme, c.readme)
			write(t, root, tutorial, c.tutorial)
			faults := check(t, root, 3*time.Second)
			assert.Len(t, faults, len(c.want))
			for _, want := range c.want {
				assert.ErrorContains(t, errors.Join(faults...), want)
			}
		})
	}
}

// check returns the faults in the pages of the module at root. Each program
// has limit to finish.
func check(t *testing.T, root string, limit time.Duration) (faults []error) {
	pages, err := fs.Glob(os.DirFS(root), "docs/*.md")
	require.NoError(t, err)
	sources := goSources(t, root)
	var files []block
	for _, page := range append([]string{readme}, pages...) {
		blocks, prose, err := parse(page, read(t, root, page))
		if err != nil {
			faults = append(faults, err)
		}
		faults = append(faults, brokenLinks(root, page, prose)...)
		for i, b := range blocks {
			pkg := packageOf(b.code)
			opening := page == readme && i == 0
			b.run = pkg == "main" && (opening || page == tutorial)
			switch {
			case opening && !b.run:
				faults = append(faults, fmt.Errorf("%s: the first Go block must be a program", b))
			case pkg != "":
				files = append(files, b)
			case !strings.Contains(sources, unindent(b.code)):
				faults = append(faults, fmt.Errorf("%s: not an excerpt of any Go file:\n%s", b, b.code))
			}
		}
	}
	return append(faults, compileAndRun(t, root, files, limit)...)
}

// A block is a fenced piece of Go.
type block struct {
	page string
	line int // of the opening fence
	code string
	run  bool
}

func (b block) String() string { return fmt.Sprintf("%s:%d", b.page, b.line) }

// dir names the block's package, so that a compiler's message leads to the page.
func (b block) dir() string {
	return fmt.Sprintf("./%s-line%d", strings.ReplaceAll(b.page, "/", "-"), b.line)
}

var fence = regexp.MustCompile("^\\s*(```+|~~~+)\\s*([^\\s`]*)[^`]*$")

// parse splits a page into its Go blocks and the text outside any fence.
func parse(page, text string) (blocks []block, prose string, err error) {
	var outside strings.Builder
	var marker, language string
	var open block
	for i, line := range strings.Split(text, "\n") {
		switch m := fence.FindStringSubmatch(line); {
		case marker == "" && m != nil:
			marker, language, open = m[1], m[2], block{page: page, line: i + 1}
		case marker == "":
			outside.WriteString(line + "\n")
		case m != nil && m[2] == "" && strings.HasPrefix(m[1], marker):
			marker = ""
			if language == "go" || language == "golang" {
				blocks = append(blocks, open)
			}
		default:
			open.code += line + "\n"
		}
	}
	if marker != "" {
		err = fmt.Errorf("%s: the fence is never closed", open)
	}
	return blocks, outside.String(), err
}

// packageOf returns the name in the package clause that code starts with, if any.
func packageOf(code string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	if _, first, _ := s.Scan(); first != token.PACKAGE {
		return ""
	}
	_, _, name := s.Scan()
	return name
}

// unindent trims each line and puts a newline on both sides, so that a
// substring match is a match of whole lines.
func unindent(code string) string {
	lines := strings.Split(strings.TrimSpace(code), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

// goSources returns every Go file under root, unindented, with a NUL between
// files so that no excerpt spans two.
func goSources(t *testing.T, root string) string {
	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != "." && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		case !d.IsDir() && strings.HasSuffix(path, ".go"):
			files = append(files, unindent(read(t, root, path)))
		}
		return nil
	}))
	return strings.Join(files, "\x00")
}

var (
	codeSpan = regexp.MustCompile("``.*?``|`[^`\n]*`")
	// An inline link or image, a reference definition, or an HTML attribute.
	link = regexp.MustCompile(`(?m)\]\(<?([^\s)>]+)|^ *\[[^^\]][^\]]*\]: +<?([^\s>]+)|\b(?:src|href)="([^"]+)"`)
)

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// checkTarget looks for a file and, in a page, for the heading that an anchor names.
func checkTarget(path, anchor string) error {
	if _, err := os.Stat(path); err != nil || anchor == "" || filepath.Ext(path) != ".md" {
		return err
	}
	text, err := os.ReadFile(path)
	for _, m := range heading.FindAllStringSubmatch(string(text), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			return nil
		}
	}
	return cmp.Or(err, errors.New("there is no such heading"))
}

func brokenLinks(root, page, prose string) (faults []error) {
	for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose, ""), -1) {
		target := m[1] + m[2] + m[3]
		u, err := url.Parse(target)
		if err == nil && u.Scheme == "" && u.Host == "" {
			from := filepath.Dir(page)
			if strings.HasPrefix(u.Path, "/") {
				from = "."
			}
			if path := filepath.Join(from, cmp.Or(u.Path, filepath.Base(page))); filepath.IsLocal(path) {
				err = checkTarget(filepath.Join(root, path), u.Fragment)
			} else {
				err = errors.New("it leaves the repository")
			}
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: link to %s: %w", page, target, err))
		}
	}
	return faults
}

var (
	moduleLine = regexp.MustCompile(`(?m)^module (\S+)`)
	browserTag = regexp.MustCompile(`(?m)^\s*//go:build (js|wasm)\b`)
)

// userModule writes files into a module that depends on the one at root. It
// borrows that one's requirements and sums, so nothing has to be fetched.
func userModule(t *testing.T, root string, files []block) string {
	dir := t.TempDir()
	mod := read(t, root, "go.mod")
	path := moduleLine.FindStringSubmatch(mod)[1]
	write(t, dir, "go.mod", moduleLine.ReplaceAllString(mod, "module manual")+
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", path, root))
	write(t, dir, "go.sum", read(t, root, "go.sum"))
	for _, b := range files {
		write(t, dir, b.dir()+"/block.go", b.code)
	}
	return dir
}

func compileAndRun(t *testing.T, root string, files []block, limit time.Duration) (faults []error) {
	dir := userModule(t, root, files)
	var native, browser, programs []string
	for _, b := range files {
		if browserTag.MatchString(b.code) {
			browser = append(browser, b.dir())
		} else {
			native = append(native, b.dir())
		}
		if b.run {
			programs = append(programs, b.dir())
		}
	}
	for _, step := range []struct{ env, args, packages []string }{
		{nil, []string{"vet"}, native},
		{[]string{"GOOS=js", "GOARCH=wasm"}, []string{"vet"}, browser},
		{nil, []string{"build", "-o", "bin/"}, programs},
	} {
		if len(step.packages) == 0 {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "go", append(step.args, step.packages...)...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=mod -buildvcs=false")
		cmd.Env = append(cmd.Env, step.env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return []error{fmt.Errorf("go %s: %w\n%s", step.args[0], err, out)}
		}
	}
	for _, b := range files {
		if !b.run {
			continue
		}
		if err := run(t, filepath.Join(dir, "bin", b.dir()), limit); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", b, err))
		}
	}
	return faults
}

func run(t *testing.T, program string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program)
	cmd.Dir = t.TempDir()
	cmd.WaitDelay = time.Second
	switch out, err := cmd.CombinedOutput(); {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("did not finish in %s\n%s", limit, out)
	case err != nil:
		return fmt.Errorf("%w\n%s", err, out)
	case strings.TrimSpace(string(out)) == "":
		return errors.New("printed nothing")
	}
	return nil
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(b)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
