// Package self lets an example run itself again, as a child process.
package self

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
)

// Command returns this program's command, not yet started, with pipes to its standard input and
// from its standard output. variable is a "NAME=value" by which the child knows that it is one.
// The child is killed if ctx ends.
func Command(ctx context.Context, variable string, stderr io.Writer) (cmd *exec.Cmd, in io.WriteCloser, out io.Reader, err error) {
	path, err := os.Executable()
	if err != nil {
		return nil, nil, nil, err
	}
	cmd = exec.CommandContext(ctx, path)
	cmd.Env, cmd.Stderr = append(os.Environ(), variable), stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	return cmd, in, out, cmp.Or(inErr, outErr)
}
