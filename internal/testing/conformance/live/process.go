package live

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
)

// A process is a driver that plays live.
type process struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	stderr strings.Builder
	events chan script.Item // closed at the end of its output
}

func start(ctx context.Context, cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, events: make(chan script.Item)}
	cmd.Stderr, cmd.WaitDelay = &p.stderr, time.Second
	output, err := cmd.StdoutPipe()
	if err == nil {
		p.input, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(p.events)
		for lines := bufio.NewReader(output); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			var event script.Item
			if json.Unmarshal(line, &event) != nil {
				event = script.Item{"not an event", string(line)}
			}
			select {
			case p.events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return p, nil
}

func (p *process) do(actions ...script.Item) {
	_ = json.NewEncoder(p.input).Encode(actions) // if the driver has gone, its output ends too
}

// stop ends the driver's input, waits for it to exit, and adds what it has to say to err.
func (p *process) stop(err error) error {
	p.input.Close()
	go func() {
		for range p.events { // so that it can write
			continue
		}
	}()
	if exit := p.cmd.Wait(); exit != nil {
		err = errors.Join(err, fmt.Errorf("the driver: %w", exit))
	}
	if err != nil && p.stderr.Len() > 0 {
		err = fmt.Errorf("%w\n%s", err, p.stderr.String())
	}
	return err
}
