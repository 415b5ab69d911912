package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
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
	temp       string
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
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.Process.Pid))
	require.NoError(t, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			pid, err := strconv.Atoi(field)
			require.NoError(t, err)
			p.children = append(p.children, pid)
		}
	}
	if len(lists) == 0 {
		t.Skip("this kernel does not list a process's children")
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
		"kill -9, while the children are paused": func(t *testing.T, p *program) {
			for _, pid := range p.children {
				require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			}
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
			require.Len(t, p.children, 3, "NATS, a zone and a spare")
			end(t, p)
			for _, pid := range p.children {
				assert.Eventually(t, func() bool { return !isRunning(pid) }, patient, glance)
			}
		})
	}
}
