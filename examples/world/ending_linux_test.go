package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
)

const patient, glance = 2 * time.Minute, 20 * time.Millisecond

// A program is the example as a user starts it, in a process group of its own.
type program struct {
	*exec.Cmd
	out, notes fixture.Log
	url, temp  string
	children   []int
}

func startProgram(t *testing.T, args string) *program {
	p := &program{Cmd: exec.Command(os.Args[0], strings.Fields(args)...), temp: t.TempDir()}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), mainVariable+"=1", "TMPDIR="+p.temp), &p.out, &p.notes
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		_ = p.Process.Kill()
		_ = p.Wait()
	})
	require.Eventually(t, func() bool { return strings.Contains(p.notes.String(), "Ctrl-C ends") }, patient, glance, &p.notes)
	p.url = regexp.MustCompile(`http://\S+`).FindString(p.notes.String())
	response, err := http.Get(p.url + "state")
	require.NoError(t, err)
	defer response.Body.Close()
	var s state
	require.NoError(t, json.NewDecoder(response.Body).Decode(&s))
	for _, process := range s.Processes {
		p.children = append(p.children, process.ID)
	}
	return p
}

// isRunning takes a process that nobody has yet waited for to have ended.
func isRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNoChildOutlivesTheProgram(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *program){
		"Ctrl-C, which reaches the whole group": func(t *testing.T, p *program) {
			require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
			require.NoError(t, p.Wait(), &p.notes)
			assert.Regexp(t, `(?m)^lost +0$`, p.out.String())
			left, err := os.ReadDir(p.temp)
			require.NoError(t, err)
			assert.Empty(t, left)
		},
		"kill -9, while a child is paused": func(t *testing.T, p *program) {
			require.NoError(t, syscall.Kill(p.children[0], syscall.SIGSTOP))
			require.NoError(t, p.Process.Kill())
		},
		"the death of a child": func(t *testing.T, p *program) {
			require.NoError(t, syscall.Kill(p.children[0], syscall.SIGKILL))
			require.Error(t, p.Wait())
			assert.Contains(t, p.notes.String(), "has ended by itself")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProgram(t, "-zones 1 -bots 2")
			require.Len(t, p.children, 2)
			end(t, p)
			for _, pid := range p.children {
				assert.Eventually(t, func() bool { return !isRunning(pid) }, patient, glance)
			}
		})
	}
}
