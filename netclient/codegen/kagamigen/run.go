package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"text/template"
)

//go:embed hook.go.tmpl
var hookText string

// hook is a file that joins the game's package through an overlay, and so sees its unexported names.
var hook = template.Must(template.New("hook").Parse(hookText))

// A goPackage is what go list says of one.
type goPackage struct {
	Dir, Name, ImportPath string
	Imports               []string
}

// run generates every output before it writes any.
func (j job) run() error {
	scratch, err := os.MkdirTemp("", "kagamigen")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := j.generate(scratch); err != nil {
		return err
	}
	var errs []error
	for i, out := range j.Outputs {
		text, err := os.ReadFile(filepath.Join(scratch, strconv.Itoa(i)))
		if err == nil {
			err = j.save(out.Path, text)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// save leaves a current file untouched, so that editors and bundlers do not reload it.
func (j job) save(path string, text []byte) error {
	// Git may have checked the file out with Windows line ends.
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), text) {
		return nil
	}
	if j.Check {
		return fmt.Errorf("%s is out of date: run go generate", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

// generate leaves each output in scratch, named by its index.
func (j job) generate(scratch string) error {
	packages, err := list()
	if err != nil {
		return err
	}
	game := packages[len(packages)-1]
	imports, err := j.resolve(packages)
	if err != nil {
		return err
	}
	var source bytes.Buffer
	if err := hook.Execute(&source, struct {
		Job              job
		Package, Scratch string
		Imports          map[string]string
	}{j, game.Name, scratch, imports}); err != nil {
		return err
	}
	// Files are initialised in the order of their names, and the game's must come first.
	files, target := map[string][]byte{filepath.Join(game.Dir, "zzzz_kagamigen.go"): source.Bytes()}, "."
	if game.Name != "main" {
		target = "./zzzz_kagamigen"
		files[filepath.Join(game.Dir, target, "main.go")] = fmt.Appendf(nil, "package main\nimport _ %q\nfunc main() {}\n", game.ImportPath)
	}
	overlay, err := writeOverlay(scratch, files)
	if err != nil {
		return err
	}
	program := filepath.Join(scratch, "describe.exe")
	if err := command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", program, target).Run(); err != nil {
		return fmt.Errorf("%s does not build with these flags: -schema, -input and -as take its own names (%w)", game.ImportPath, err)
	}
	if err := command(program).Run(); err != nil {
		return fmt.Errorf("nothing was written (%w)", err)
	}
	return nil
}

func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// list returns what the current package depends on, and last the package itself.
func list() (packages []goPackage, err error) {
	out, err := command("go", "list", "-buildvcs=false", "-deps", "-json=Dir,Name,ImportPath,Imports", ".").Output()
	if err != nil {
		return nil, fmt.Errorf("run it in the directory of a Go package: go list: %w", err)
	}
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		var p goPackage
		if err := d.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func writeOverlay(scratch string, files map[string][]byte) (string, error) {
	replace := map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(scratch, filepath.Base(path))
		if err := os.WriteFile(replace[path], text, 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}
