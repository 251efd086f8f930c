package directive

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// A Registration is what generated code tells the registry about one type.
type Registration struct {
	Key
	Pos token.Pos
	// Options are those of the directive that it was made from, except local and sync.
	Options Options
	// Networked is false for a component that is registered only for prototypes and saves.
	Networked bool
	// Fields are a component's. An event, an input or a command has one, with no name, for the whole of it.
	Fields []Field
	// ReplyShape is that of a request's reply.
	ReplyShape string
}

// A Field describes a value that is sent.
type Field struct {
	Name, Shape string
	OwnerOnly   bool
}

// optionOfField maps the fields of the registered structs to the options that set them.
func optionOfField() map[string]string {
	return map[string]string{
		"Name": "name", "Save": "save", "OwnerOnly": "owner", "PerClient": "perclient",
		"ToServer": "toserver", "ToClient": "toclient", "Unreliable": "unreliable", "MaxBytes": "maxbytes", "PerSecond": "rate",
	}
}

// Registrations returns what the generated files among some files register.
func Registrations(fset *token.FileSet, files []*ast.File) map[Key]Registration {
	found := map[Key]Registration{}
	for _, file := range files {
		if !IsGenerated(fset, file) {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				return true
			}
			if r, ok := readRegistration(call); ok {
				found[r.Key] = r
			}
			return true
		})
	}
	return found
}

// readRegistration reads a call of one of the Register functions of package replication.
func readRegistration(call *ast.CallExpr) (Registration, bool) {
	callee, typeArgs := splitInstance(call.Fun)
	function, ok := callee.(*ast.SelectorExpr)
	if !ok || len(call.Args) < 2 {
		return Registration{}, false
	}
	literal, ok := call.Args[len(call.Args)-1].(*ast.CompositeLit)
	if !ok {
		return Registration{}, false
	}
	if len(typeArgs) == 0 {
		_, typeArgs = splitInstance(literal.Type)
	}
	if len(typeArgs) == 0 {
		return Registration{}, false
	}

	values := valuesOf(literal)
	r := Registration{Key: Key{Component, types.ExprString(typeArgs[0])}, Pos: call.Pos(), Options: Options{}, Networked: true}
	switch function.Sel.Name {
	case "RegisterLocal":
		r.Networked, values["Name"] = false, call.Args[1]
	case "RegisterComponent":
		r.Fields = readFields(values["Fields"])
		if values["GetState"] == nil {
			r.Options["state"] = types.ExprString(typeArgs[len(typeArgs)-1])
		}
	case "RegisterEvent":
		r.Role, r.Fields = Event, []Field{{Shape: textOf(values["Shape"])}}
		if reply := typeArgumentOf(values["Reply"]); reply != "" {
			r.Options["reply"], r.ReplyShape = reply, textOf(values["ReplyShape"])
		}
	case "RegisterInput":
		r.Role, r.Fields = Input, []Field{{Shape: textOf(values["Shape"])}}
	case "RegisterCommand":
		r.Role, r.Fields = Command, []Field{{Shape: textOf(values["Shape"])}}
	default:
		return Registration{}, false
	}
	for field, option := range optionOfField() {
		if value := values[field]; value != nil {
			r.Options[option] = textOf(value)
		}
	}
	if r.Options["name"] == r.Type {
		delete(r.Options, "name")
	}
	return r, true
}

func readFields(list ast.Expr) []Field {
	literal, ok := list.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	var fields []Field
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.CompositeLit); ok {
			values := valuesOf(field)
			fields = append(fields, Field{textOf(values["Name"]), textOf(values["Shape"]), values["OwnerOnly"] != nil})
		}
	}
	return fields
}

// splitInstance splits F[A, B] into F and its type arguments.
func splitInstance(x ast.Expr) (ast.Expr, []ast.Expr) {
	switch x := x.(type) {
	case *ast.IndexExpr:
		return x.X, []ast.Expr{x.Index}
	case *ast.IndexListExpr:
		return x.X, x.Indices
	}
	return x, nil
}

// typeArgumentOf returns the T of a literal such as Codec[T]{...}, and "" for anything else.
func typeArgumentOf(x ast.Expr) string {
	literal, ok := x.(*ast.CompositeLit)
	if !ok {
		return ""
	}
	_, typeArgs := splitInstance(literal.Type)
	if len(typeArgs) != 1 {
		return ""
	}
	return types.ExprString(typeArgs[0])
}

// valuesOf returns the values of a struct literal by key. The generator leaves out those that are zero.
func valuesOf(literal *ast.CompositeLit) map[string]ast.Expr {
	values := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			values[types.ExprString(pair.Key)] = pair.Value
		}
	}
	return values
}

// textOf returns the value of a string or a number, and "" for anything else.
func textOf(x ast.Expr) string {
	literal, ok := x.(*ast.BasicLit)
	if !ok {
		return ""
	}
	if text, err := strconv.Unquote(literal.Value); err == nil {
		return text
	}
	return literal.Value
}
