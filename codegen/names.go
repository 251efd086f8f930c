package codegen

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// namer hands out the identifiers of one package's generated code. Declarations, imports and
// local variables all come from it, so none can clash with, or hide, another or one of the user's.
type namer struct {
	declared map[string]token.Pos // by the user; a method is "Type.Method"
	taken    map[string]bool
	claims   map[string]string
}

func newNamer() *namer {
	return &namer{declared: map[string]token.Pos{}, taken: map[string]bool{}, claims: map[string]string{}}
}

// reserve notes what a file declares at package level.
func (n *namer) reserve(file *ast.File) {
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			name := decl.Name.Name
			if decl.Recv.NumFields() > 0 {
				name = strings.Trim(types.ExprString(decl.Recv.List[0].Type), "*()") + "." + name
			}
			n.declared[name] = decl.Name.Pos()
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				n.reserveSpec(spec)
			}
		}
	}
}

func (n *namer) reserveSpec(spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		n.declared[spec.Name.Name] = spec.Name.Pos()
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			n.declared[name.Name] = name.Pos()
		}
	}
}

// claim returns the name of whatever key stands for, the same on every call: the first free
// choice, or else the last choice with a number.
func (n *namer) claim(key string, choices ...string) string {
	if name, ok := n.claims[key]; ok {
		return name
	}
	for i := 0; ; i++ {
		name := choices[min(i, len(choices)-1)]
		if i >= len(choices) {
			name += strconv.Itoa(i - len(choices) + 2)
		}
		if _, declared := n.declared[name]; !declared && !n.taken[name] && types.Universe.Lookup(name) == nil {
			n.taken[name] = true
			n.claims[key] = name
			return name
		}
	}
}

// state returns the name of a component's generated state struct.
func (n *namer) state(component string) string {
	return n.claim("state "+component, component+"State", component+"NetState")
}
