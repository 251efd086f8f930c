package flow

import (
	"go/ast"
	"go/token"
	"go/types"
)

// value walks an expression, which may be nil, and returns what a copy of its value leads to.
func (w *walker) value(x ast.Expr) refs {
	place := w.place(x)
	if len(place) == 0 || isBasic(w.typeOf(x)) {
		return nil
	}
	return place.copied()
}

// values walks the expressions that give n values: one each, or one call for all.
func (w *walker) values(list []ast.Expr, n int) []refs {
	values := make([]refs, max(n, len(list)))
	for i, x := range list {
		if call, ok := ast.Unparen(x).(*ast.CallExpr); ok && len(list) < n {
			copy(values, w.call(call))
		} else {
			values[i] = w.value(x)
		}
	}
	return values[:n]
}

// place walks an expression, and returns what the variable, field or element that it names leads to.
func (w *walker) place(x ast.Expr) refs {
	if inner, step, ok := w.lastStep(x); ok {
		if index, ok := ast.Unparen(x).(*ast.IndexExpr); ok {
			w.value(index.Index)
		}
		return w.place(inner).follow(step)
	}
	switch x := w.withoutTypeArgs(x).(type) {
	case *ast.Ident:
		return w.variable(w.variableOf(x))
	case *ast.SelectorExpr:
		if selection := w.info.Selections[x]; selection != nil && selection.Kind() == types.MethodVal {
			return w.receiver(x).within(captured)
		}
		return w.variable(w.variableOf(x))
	case *ast.SliceExpr:
		if _, isArray := coreType(w.typeOf(x.X)).(*types.Array); isArray {
			return w.place(x.X).within(deref)
		}
		return w.value(x.X)
	case *ast.TypeAssertExpr:
		return w.value(x.X)
	case *ast.UnaryExpr:
		operand := w.place(x.X)
		if x.Op == token.AND {
			return operand.within(deref)
		}
	case *ast.BinaryExpr:
		w.value(x.X)
		w.value(x.Y)
	case *ast.CallExpr:
		if results := w.call(x); len(results) > 0 {
			return results[0]
		}
	case *ast.CompositeLit:
		return w.composite(x)
	case *ast.FuncLit:
		if f := w.byNode[x]; f != nil {
			w.branches(nil, func() { w.function(f) })
			return f.captures.within(captured).union(w.yields(f))
		}
	}
	return nil
}

// lastStep splits a field, an element or an indirection into the expression that it is part of and the path from that.
func (w *walker) lastStep(x ast.Expr) (inner ast.Expr, step path, ok bool) {
	switch x := w.withoutTypeArgs(x).(type) {
	case *ast.StarExpr:
		return x.X, deref, true
	case *ast.IndexExpr:
		if _, isArray := coreType(w.typeOf(x.X)).(*types.Array); isArray {
			return x.X, "", true
		}
		return x.X, deref, true
	case *ast.SelectorExpr:
		if selection := w.info.Selections[x]; selection != nil && selection.Kind() == types.FieldVal {
			step, holder := implicitSteps(selection)
			return x.X, step + derefIfPointer(holder) + fieldStep(x.Sel.Name), true
		}
	}
	return nil, "", false
}

// implicitSteps returns the path to the embedded value that has a selected field or method, and its type.
func implicitSteps(selection *types.Selection) (path, types.Type) {
	var steps path
	t := selection.Recv()
	for _, field := range embeddedFields(selection) {
		steps += derefIfPointer(t) + fieldStep(field.Name())
		t = field.Type()
	}
	return steps, t
}

func derefIfPointer(t types.Type) path {
	if _, ok := coreType(t).(*types.Pointer); ok {
		return deref
	}
	return ""
}

// receiver walks x.X, and returns the value that the method x.Sel is given as its receiver.
func (w *walker) receiver(x *ast.SelectorExpr) refs {
	selection := w.info.Selections[x]
	steps, holder := implicitSteps(selection)
	value := w.place(x.X).follow(steps + derefIfPointer(holder))
	if hasPointerReceiver(selection) {
		return value.within(deref)
	}
	return value.copied()
}

func hasPointerReceiver(method *types.Selection) bool {
	receiver := method.Obj().(*types.Func).Signature().Recv()
	return receiver != nil && derefIfPointer(receiver.Type()) != ""
}

// variable returns what a variable leads to, and notes that the literals around its use capture that.
func (w *walker) variable(v *types.Var) refs {
	if v == nil {
		return nil
	}
	value := w.locals[v]
	for f := w.fn; len(value) > 0 && f.parent != nil && !contains(f.node, v.Pos()); f = f.parent {
		f.captures = f.captures.union(value.filter(func(r ref) bool { return r.root.kind == paramRoot || r.expires() }))
	}
	if v.Kind() == types.PackageVar || w.fn.runsAfter(v.Pos()) {
		return refs{{root: w.lasting, shared: true}}.union(value)
	}
	return value
}

func (w *walker) composite(literal *ast.CompositeLit) refs {
	t := w.typeOf(literal)
	elided := derefIfPointer(t) // the & of an element of []*T{{...}}
	if elided != "" {
		t = coreType(t).(*types.Pointer).Elem()
	}
	var held refs
	for i, element := range literal.Elts {
		var key ast.Expr
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = pair.Key, pair.Value
		}
		value := w.value(element)
		switch core := coreType(t).(type) {
		case *types.Slice, *types.Map:
			value = value.within(deref)
		case *types.Struct:
			if name, ok := key.(*ast.Ident); ok {
				value = value.within(fieldStep(name.Name))
			} else if i < core.NumFields() {
				value = value.within(fieldStep(core.Field(i).Name()))
			}
		}
		if holdsEntries(t) {
			w.keep(value, keep{node: element, where: laterFunction})
		} else {
			held = held.union(value)
		}
	}
	return held.within(elided)
}
