package main

import (
	"fmt"
	"go/parser"
	"regexp"
	"slices"
	"strings"
)

// qualifier matches the package in a name such as uuid.UUID.
var qualifier = regexp.MustCompile(`[\pL_][\pL\d_]*\.`)

// resolve finds the packages that the flags name, among those that the game depends on. It
// returns their paths by name, and takes the game's own name off its types.
func (j *job) resolve(packages []goPackage) (map[string]string, error) {
	game := packages[len(packages)-1]
	expressions := []*string{&j.Schema}
	for _, pairs := range [][]pair{j.Inputs, j.StandIns} {
		for i := range pairs {
			expressions = append(expressions, &pairs[i].Left, &pairs[i].Right)
		}
	}
	for i := range j.Inputs {
		j.Inputs[i].Left = strings.TrimPrefix(j.Inputs[i].Left, "*")
	}
	imports := map[string]string{}
	for _, e := range expressions {
		if _, err := parser.ParseExpr(*e); err != nil {
			return nil, fmt.Errorf("%q is not Go: %w", *e, err)
		}
		*e = qualifier.ReplaceAllStringFunc(*e, func(q string) string {
			name := strings.TrimSuffix(q, ".")
			if name == game.Name {
				return ""
			}
			if path := find(name, game, packages); path != "" {
				imports[name] = path
			}
			return q
		})
	}
	return imports, nil
}

// find prefers a package that the game imports itself. It returns "" if none has that name.
func find(name string, game goPackage, packages []goPackage) (path string) {
	for _, p := range packages {
		if p.Name == name && !slices.Contains(game.Imports, path) {
			path = p.ImportPath
		}
	}
	return path
}
