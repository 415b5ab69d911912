package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"

	"github.com/kagami/kagami/examples/internal/self"
)

// maxOrders is how many may wait for a process that does not read them, as when it is paused.
const maxOrders = 1024

// A Process is one node, or the embedded NATS. Any goroutine may call its methods.
type Process struct {
	cmd    *exec.Cmd
	orders chan order
	done   chan struct{}

	mu       sync.Mutex
	status   Status
	playing  bool
	doomed   bool  // it was told to end
	err      error // why it has ended, if it was not told to
	asked    uint64
	censuses map[uint64]chan []Zone
}

func startProcess(config settings, playing bool) (*Process, error) {
	cmd, in, out, err := self.Command(context.Background(), childVariable+"=1", config.Log)
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, orders: make(chan order, maxOrders), done: make(chan struct{}), censuses: map[uint64]chan []Zone{}}
	dieWithParent(p.cmd)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // dieWithParent goes by the thread that starts it
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		if started <- err; err == nil {
			p.read(out)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting a process: %w", err)
	}
	p.setPlaying(playing)
	go p.write(in, config)
	return p, nil
}

func (p *Process) write(in io.Writer, config settings) {
	orders := json.NewEncoder(in)
	for err := orders.Encode(config); err == nil; {
		select {
		case o := <-p.orders:
			p.mu.Lock()
			o.Playing = p.playing
			p.mu.Unlock()
			err = orders.Encode(o)
		case <-p.done:
			return
		}
	}
}

func (p *Process) read(out io.Reader) {
	defer close(p.done)
	reports := json.NewDecoder(out)
	for r := (report{}); reports.Decode(&r) == nil; r = (report{}) {
		p.mu.Lock()
		if r.Status != nil {
			p.status = *r.Status
		} else if waiting := p.censuses[r.Census]; waiting != nil {
			waiting <- r.Zones
		}
		p.mu.Unlock()
	}
	_, _ = io.Copy(io.Discard, out) // a kill may cut a report short
	err := p.cmd.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.doomed {
		p.err = fmt.Errorf("process %d has ended by itself: %w", p.ID(), cmp.Or(err, io.EOF))
	}
}

// send drops an order if the queue is full. Those in it will carry the latest playing.
func (p *Process) send(o order) {
	select {
	case p.orders <- o:
	default:
	}
}

func (p *Process) setPlaying(playing bool) {
	p.mu.Lock()
	p.playing = playing
	p.mu.Unlock()
	p.send(order{})
}

// ID returns the system's number for the process.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Status is at most about 100 ms old, unless the process is paused or has ended.
func (p *Process) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

func (p *Process) hasEnded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends the process a signal, such as SIGSTOP or SIGCONT.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process as kill -9 does, and returns once it has gone.
func (p *Process) Kill() {
	p.doom()
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
}

// Stop ends the node in good order, with a last save; with drain, it first moves its zone to a spare.
// If ctx ends before the process, that is killed.
func (p *Process) Stop(ctx context.Context, drain bool) error {
	p.doom()
	p.send(order{Stop: true, Drain: drain})
	defer context.AfterFunc(ctx, p.Kill)()
	if <-p.done; !p.cmd.ProcessState.Success() {
		return errors.Join(fmt.Errorf("stopping process %d: %v", p.ID(), p.cmd.ProcessState), context.Cause(ctx))
	}
	return nil
}

func (p *Process) doom() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doomed = true
}

// census returns nothing if the process or ctx ends first.
func (p *Process) census(ctx context.Context, save bool) (zones []Zone) {
	answer := make(chan []Zone, 1)
	p.mu.Lock()
	p.asked++
	number := p.asked
	p.censuses[number] = answer
	p.mu.Unlock()
	p.send(order{Census: number, Save: save})
	select {
	case zones = <-answer:
	case <-p.done:
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.censuses, number)
	return zones
}
