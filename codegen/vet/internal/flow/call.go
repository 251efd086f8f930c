package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A site is a call that is being walked.
type site struct {
	expr   *ast.CallExpr
	callee callee
	// exprs and args are the receiver, if there is one, and the arguments. Variadic ones are one slice in args.
	exprs []ast.Expr
	args  []refs
}

// arg returns what an argument leads to.
func (s site) arg(i int) refs {
	if i < len(s.args) {
		return s.args[i]
	}
	return nil
}

// name returns the function's name, for a message.
func (s site) name() string {
	if s.callee.obj != nil {
		return s.callee.obj.Name()
	}
	if ident, ok := ast.Unparen(s.expr.Fun).(*ast.Ident); ok {
		return ident.Name
	}
	return "the function"
}

// call walks a call or a conversion, and returns what its results lead to.
func (w *walker) call(x *ast.CallExpr) []refs {
	signature, isFunction := coreType(w.typeOf(x.Fun)).(*types.Signature)
	if name := w.builtinOf(x); name != "" {
		return []refs{w.builtin(name, x)}
	}
	if !isFunction || w.info.Types[x.Fun].IsType() {
		return w.values(x.Args, 1)
	}

	s := site{expr: x, callee: w.calleeOf(x.Fun)}
	var called refs
	if s.callee.receiver != nil {
		s.exprs, s.args = []ast.Expr{s.callee.receiver}, []refs{w.receiver(w.withoutTypeArgs(x.Fun).(*ast.SelectorExpr))}
	} else {
		called = w.value(x.Fun)
	}
	s.exprs, s.args = append(s.exprs, x.Args...), append(s.args, w.arguments(x, signature)...)
	w.noteLoans(called, s.args)

	if result, known := w.knownCall(s); known {
		return []refs{result}
	}
	f := w.functionOf(x.Fun)
	switch {
	case f == nil:
		return w.apply(w.importedSummary(s.callee), s, signature)
	case f.obj != nil && s.callee.obj == nil: // a variable, which may hold a method with its receiver
		return nil
	case f.parent == nil:
		w.walk(f)
	}
	return w.apply(&f.summary, s, signature)
}

func (w *walker) arguments(x *ast.CallExpr, signature *types.Signature) []refs {
	n := signature.Params().Len()
	args := w.values(x.Args, max(n, len(x.Args)))
	if signature.Variadic() && !x.Ellipsis.IsValid() {
		var rest refs
		for _, arg := range args[n-1:] {
			rest = rest.union(arg.within(deref))
		}
		args = append(args[:n-1], rest)
	}
	return args
}

func (w *walker) builtin(name string, x *ast.CallExpr) refs {
	args := w.values(x.Args, len(x.Args))
	if len(args) == 0 {
		return nil
	}
	switch name {
	case "copy", "clear", "delete":
		w.write(args[0].follow(deref), x, "")
	case "append":
		// The result may or may not share the memory of the first argument, so only the elements are followed.
		elements := args[0].follow(deref).copied()
		for _, arg := range args[1:] {
			if x.Ellipsis.IsValid() {
				arg = arg.follow(deref).copied()
			}
			elements = elements.union(arg)
		}
		return elements.within(deref)
	}
	return nil
}

// knownCall handles the functions of Tickwire and of the standard library that are known by name.
func (w *walker) knownCall(s site) (result refs, known bool) {
	c := s.callee
	obtained := &root{owner: w.fn, component: c.component(), call: s.expr}
	if c.receiver == nil && c.obj != nil && c.obj.Signature().Recv() != nil || len(s.exprs) == 0 {
		return nil, false // a method expression, or nothing to follow
	}
	switch {
	case c.is("ecs.Store.Get") && len(s.exprs) == 2:
		obtained.chosen, obtained.harmless = w.chosenAt(s.exprs[1]), w.isClients(c.receiver, maxDefinitions)
		return pointerTo(obtained), true
	case c.readsRow():
		for _, r := range s.arg(0) {
			obtained.chosen, obtained.harmless = r.root.chosen, r.root.harmless
			obtained.loops, obtained.loop = r.root.loops, r.root.loop
		}
		return pointerTo(obtained), true
	case c.is("ecs.Store.Set"):
		w.keep(s.arg(2), keep{node: s.exprs[len(s.exprs)-1], where: "the component " + c.component().shortName()})
		fallthrough
	case c.is("ecs.Store.Mut") || c.dirtiesRow():
		obtained.harmless = true
		return pointerTo(obtained), true
	case c.is("ecs.Query.All"):
		obtained.kind = rowRoot
		fallthrough
	case c.is("ecs.Store.All"):
		obtained.chosen, obtained.loops, obtained.harmless = s.expr.Pos(), true, w.isClients(c.receiver, maxDefinitions)
		return pointerTo(obtained).within(yielded), true
	case c.is("ecs.Store.Changed", "ecs.Store.Drain", "predict.Inputs", "predict.Commands"):
		obtained.harmless = true
		return pointerTo(obtained).within(yielded), true
	case c.is("ecs.Singleton", "tickwire.Data"):
		return pointerTo(w.lasting), true
	case c.runsLater():
		w.subscribe(s)
		return nil, true
	case c.is("sync.WaitGroup.Go", "golang.org/x/sync/errgroup.Group.Go") && !w.isAwaited(w.fn, s.expr):
		w.keep(s.arg(1), keep{node: s.expr, where: "a goroutine"})
		return nil, true
	case c.is("maps.Collect"):
		return s.arg(0).follow(yielded).copied().within(deref), true
	case c.is("slices.All", "slices.Backward", "maps.All"):
		return s.arg(0).follow(deref).copied().within(yielded), true
	case c.changesElements():
		w.write(s.arg(0).follow(deref), s.expr, c.name)
		return nil, true
	}
	return nil, false
}

func (w *walker) subscribe(s site) {
	for i, x := range s.exprs {
		if _, isFunction := coreType(w.typeOf(x)).(*types.Signature); isFunction {
			w.keep(s.arg(i), keep{node: x, where: laterFunction})
		}
	}
	if s.callee.is("events.SubscribeOn") && !w.subscribesOnClient(s.callee, s.expr) {
		w.lend(s, loan{Param: 1, Arg: 1, Component: s.callee.component(), Later: true})
	}
}

// apply carries out a summary at a call, and returns what the results lead to.
func (w *walker) apply(effects *summary, s site, signature *types.Signature) []refs {
	for _, place := range effects.Writes {
		w.write(s.arg(place.Param).follow(place.At), s.expr, s.name())
		if v := w.addressedLocal(s, place.Param); v != nil && place.At.replacesReference(v.Type()) {
			w.detach(v)
		}
	}
	for _, place := range effects.GenericWrites {
		w.write(place.from(w.origin(place, s)), s.expr, s.name())
	}
	for _, kept := range effects.Keeps {
		value, k := kept.Ref.from(s.arg(kept.Ref.Param)), keep{node: s.expr, where: kept.Where, helper: s.name()}
		if kept.Holder == noHolder {
			w.keep(value, k)
		} else {
			k.inField = true
			w.store(value, s.arg(kept.Holder).follow(deref), k)
		}
	}
	for _, l := range effects.Lends {
		l.Component = l.Component.with(s.callee.typeArgs)
		if !slices.ContainsFunc(s.exprs, func(x ast.Expr) bool { return w.isClients(x, maxDefinitions) }) {
			w.lend(s, l)
		}
	}
	results := make([]refs, signature.Results().Len())
	for _, r := range effects.Returns {
		if r.Result < len(results) {
			results[r.Result] = results[r.Result].union(r.Ref.from(w.origin(r.Ref, s)))
		}
	}
	return results
}

// addressedLocal returns the local variable whose address an argument may be, or nil.
func (w *walker) addressedLocal(s site, arg int) *types.Var {
	if arg >= len(s.exprs) {
		return nil
	}
	x := ast.Unparen(s.exprs[arg])
	if address, ok := x.(*ast.UnaryExpr); ok {
		x = address.X
	}
	return w.localOf(x)
}

// replacesReference reports whether a write at p, through the address of a struct, could replace one of its slices or maps.
func (p path) replacesReference(t types.Type) bool {
	_, isStruct := t.Underlying().(*types.Struct)
	return isStruct && len(p) >= len(deref) && !p[len(deref):].has(deref)
}

// origin returns what the root of a callee's ref stands for at a call.
func (w *walker) origin(r portableRef, s site) refs {
	switch r.Kind {
	case paramRoot:
		return s.arg(r.Param)
	case lastingRoot:
		return refs{{root: w.lasting, shared: true}}
	}
	obtained := &root{kind: r.Kind, owner: w.fn, component: r.Component.with(s.callee.typeArgs), harmless: r.Harmless, call: s.expr}
	obtained.chosen = w.chosenAmong(s.exprs, s.expr.End())
	obtained.harmless = obtained.harmless || slices.ContainsFunc(s.exprs, func(x ast.Expr) bool { return w.isClients(x, maxDefinitions) })
	return refs{{root: obtained, shared: true}}
}

// chosenAmong returns where the entities among some arguments were chosen, or the fallback if there are none.
func (u *unit) chosenAmong(args []ast.Expr, fallback token.Pos) token.Pos {
	var chosen []token.Pos
	for _, arg := range args {
		if t := u.typeOf(arg); isEntity(t) || isRow(t) {
			chosen = append(chosen, u.chosenAt(arg))
		}
	}
	if len(chosen) == 0 {
		return fallback
	}
	return slices.Max(chosen)
}
