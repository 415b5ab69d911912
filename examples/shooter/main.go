// Shooter is a headless action game. Bots strafe on two barges and shoot at each other, over KCP on
// loopback, through a link with the given faults. docs/action.md walks through it.
//
//	go run ./examples/shooter -latency 60ms -jitter 20ms -loss 5% -json
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("shooter: ")
	m, asJSON, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	r, err := m.play()
	if err == nil {
		err = r.print(os.Stdout, asJSON)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// parseFlags explains its errors to out.
func parseFlags(arguments []string, out io.Writer) (m match, asJSON bool, err error) {
	m = match{duration: 10 * time.Second, open: net.ListenPacket}
	flags := flag.NewFlagSet("shooter", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.Func("latency", "the `delay` one way, such as 60ms", duration(&m.link.Latency, 0, 2*time.Second))
	flags.Func("jitter", "the most `delay` that is added at random, such as 20ms", duration(&m.link.Jitter, 0, 2*time.Second))
	flags.Func("loss", "the `share` of packets lost each way, such as 0.05 or 5%", share(&m.link.Loss))
	flags.Func("duration", "the `time` for which the bots shoot (default 10s)", duration(&m.duration, 100*time.Millisecond, 24*time.Hour))
	flags.BoolVar(&asJSON, "json", false, "print the figures as JSON")
	if err = flags.Parse(arguments); err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: there are only flags, and -json takes no value or one like -json=false", flags.Arg(0))
		fmt.Fprintln(out, err)
	}
	return m, asJSON, err
}

func duration(d *time.Duration, least, most time.Duration) func(string) error {
	return func(text string) (err error) {
		if *d, err = time.ParseDuration(text); err != nil || *d < least || *d > most {
			return fmt.Errorf("want a time with its unit, from %v to %v", least, most)
		}
		return nil
	}
}

func share(x *float64) func(string) error {
	return func(text string) (err error) {
		number, percent := strings.CutSuffix(text, "%")
		if *x, err = strconv.ParseFloat(strings.TrimSpace(number), 64); percent {
			*x /= 100
		}
		if err != nil || !(*x >= 0 && *x < 1) {
			return errors.New("want a fraction below 1, such as 0.05, or a percentage, such as 5%")
		}
		return nil
	}
}
