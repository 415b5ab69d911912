// Kagamigen writes the schema of the Go package in the current directory as TypeScript, C# or JSON.
// Put one line in that package, and run go generate:
//
//	//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -ts ../web/game.ts
//
// It builds and starts the package, which may be a main package, as far as its init functions.
// Run it with -h for the flags.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

// A job is what the flags ask for.
type job struct {
	Schema    string
	Outputs   []output
	Inputs    []pair
	StandIns  []pair
	Rooms     bool
	Namespace string
	Check     bool
}

type output struct {
	Writer string // a function of package codegen
	Path   string
}

// A pair is two Go types.
type pair struct{ Left, Right string }

func main() {
	j := parseFlags()
	if err := j.run(); err != nil {
		fmt.Fprintln(os.Stderr, "kagamigen:", err)
		os.Exit(1)
	}
}

func parseFlags() (j job) {
	file := func(writer string) func(string) error {
		return func(path string) error {
			j.Outputs = append(j.Outputs, output{writer, path})
			return nil
		}
	}
	pairs := func(into *[]pair) func(string) error {
		return func(s string) error {
			left, right, _ := strings.Cut(s, "=")
			p := pair{strings.TrimSpace(left), strings.TrimSpace(right)}
			if p.Left == "" || p.Right == "" {
				return errors.New("want two Go types with = between them")
			}
			*into = append(*into, p)
			return nil
		}
	}
	flag.StringVar(&j.Schema, "schema", "Schema", "the `name` of the package's *message.Schema, or of a function that returns it and perhaps an error")
	flag.Func("ts", "write TypeScript to this `file`", file("TypeScript"))
	flag.Func("cs", "write C# to this `file`", file("CSharp"))
	flag.Func("json", "write JSON to this `file`", file("JSON"))
	flag.Func("input", "a predicted type and its input, as `Player=Input`; may be repeated", pairs(&j.Inputs))
	flag.Func("as", "describe a type that encodes itself as another, as `Color=uint32`; may be repeated", pairs(&j.StandIns))
	flag.BoolVar(&j.Rooms, "rooms", false, "add the messages of a lobby and its rooms, for a client of your own")
	flag.StringVar(&j.Namespace, "namespace", "", "the `name` of the C# namespace")
	flag.BoolVar(&j.Check, "check", false, "write nothing, and fail if a file is out of date")
	flag.Parse()
	if flag.NArg() > 0 || len(j.Outputs) == 0 {
		fmt.Fprintln(os.Stderr, "kagamigen: run it in the package that has the schema, with -ts, -cs or -json and no other arguments")
		flag.PrintDefaults()
		os.Exit(2)
	}
	return j
}
