package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/packages"

	"github.com/tickwire/tickwire/internal/manifest"
)

const replicationPath = "github.com/tickwire/tickwire/replication"

// A game is the packages whose types make up a schema, as the command line gives them.
type game struct {
	patterns, buildFlags []string
	// step is the argument of replication.PositionStep, or zero.
	step float64
}

// A registrar is a package's function that takes a *replication.Registry.
type registrar struct {
	pkg  *packages.Package
	name string
}

// describe builds and runs a program that registers the game's types and writes their description. Reading
// the source would not do: a Register that is written by hand may add other packages' types, or a position step.
func (g game) describe(ctx context.Context) (manifest.Manifest, error) {
	registrars, err := g.findRegistrars(ctx)
	if err != nil {
		return manifest.Manifest{}, err
	}
	scratch, err := os.MkdirTemp("", "tickwire-gen")
	if err != nil {
		return manifest.Manifest{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	source, overlay, result := filepath.Join(scratch, "describe.go"), filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "schema.json")
	program, dir, err := g.program(registrars, result)
	if err != nil {
		return manifest.Manifest{}, err
	}
	// The overlay has the go command see the file in dir. Its name puts its init before the package's others.
	files, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, "0_tickwire_describe.go"): source}})
	if err := errors.Join(err, program.Save(source), os.WriteFile(overlay, files, 0o600)); err != nil {
		return manifest.Manifest{}, err
	}
	command := exec.CommandContext(ctx, "go", slices.Concat([]string{"run", "-overlay", overlay}, g.buildFlags, []string{dir})...)
	if output, err := command.CombinedOutput(); err != nil {
		return manifest.Manifest{}, fmt.Errorf("can't register the game's types: %w\n%s", err, bytes.TrimSuffix(output, []byte("exit status 1\n")))
	}
	return readSchema(result)
}

func (g game) findRegistrars(ctx context.Context) ([]registrar, error) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedModule | packages.NeedTypes
	pkgs, err := packages.Load(&packages.Config{Context: ctx, Mode: mode, BuildFlags: g.buildFlags}, g.patterns...)
	if err != nil {
		return nil, fmt.Errorf("listing packages: %w", err)
	}
	var found []registrar
	for _, pkg := range pkgs {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("%s does not build; if its generated code is missing or old, run go generate first:\n%s", pkg.PkgPath, pkg.Errors[0].Msg)
		}
		// The generator falls back on the second name when the first is taken, often by a function that wraps it.
		for _, name := range []string{"Register", "RegisterNet"} {
			if f, ok := pkg.Types.Scope().Lookup(name).(*types.Func); ok && takesRegistry(f.Signature()) {
				found = append(found, registrar{pkg, name})
				break
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.New("none of the packages has a Register function; name the game's packages, and run go generate first")
	}
	return found, nil
}

func takesRegistry(s *types.Signature) bool {
	return s.Params().Len() == 1 && s.Results().Len() == 0 && s.Params().At(0).Type().String() == "*"+replicationPath+".Registry"
}

// program returns a file of package main that writes the description to a path, and the directory that it belongs in.
// That is a command's own if one has types, since a command can't be imported. Otherwise it is a new
// one within the game's deepest package, from where the game's internal packages can be imported.
func (g game) program(registrars []registrar, path string) (file *jen.File, dir string, err error) {
	var arguments []jen.Code
	var commands []string
	home := "."
	for _, r := range registrars {
		if r.pkg.Name == "main" {
			arguments, commands, dir = append(arguments, jen.Id(r.name)), append(commands, r.pkg.PkgPath), r.pkg.Dir
			continue
		}
		arguments = append(arguments, jen.Qual(r.pkg.PkgPath, r.name))
		if r.pkg.Module != nil && r.pkg.Module.Main && len(r.pkg.Dir) > len(home) {
			home = r.pkg.Dir
		}
	}
	if len(commands) > 1 {
		return nil, "", fmt.Errorf("%s are separate programs with types of their own; name only one", strings.Join(commands, ", "))
	}
	if g.step != 0 {
		arguments = append(arguments, jen.Qual(replicationPath, "PositionStep").Call(jen.Lit(g.step)))
	}

	file = jen.NewFile("main")
	file.PackagePrefix = "tickwireDescribe" // so that no import clashes with a name in the command
	check := jen.If(jen.Err().Op("!=").Nil()).Block(
		jen.Qual("fmt", "Fprintln").Call(jen.Qual("os", "Stderr"), jen.Err()),
		jen.Qual("os", "Exit").Call(jen.Lit(1)),
	)
	for _, standard := range []string{"fmt", "os"} {
		file.ImportAlias(standard, standard)
	}
	file.Func().Id("init").Params().Block(
		jen.List(jen.Id("schema"), jen.Err()).Op(":=").Qual(replicationPath, "NewSchema").Call(arguments...), check,
		jen.List(jen.Id("text"), jen.Err()).Op(":=").Id("schema").Dot("MarshalJSON").Call(), check,
		jen.Err().Op("=").Qual("os", "WriteFile").Call(jen.Lit(path), jen.Id("text"), jen.Lit(0o600)), check,
		jen.Qual("os", "Exit").Call(jen.Lit(0)),
	)
	if dir == "" {
		file.Func().Id("main").Params().Block()
		dir, err = filepath.Abs(filepath.Join(home, "tickwire-describe"))
	}
	return file, dir, err
}
