package flow

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A walker goes through one function and its literals in the order of the text, keeping what each
// local variable may lead to. It passes through a loop once.
type walker struct {
	*unit
	fn     *function
	locals map[*types.Var]refs
	// before holds the earlier values of the variables that the innermost branch has changed.
	before  map[*types.Var]refs
	lasting *root
}

// walk fills in the summary of a function that is inside no other. In a cycle of calls, the one
// that closes it sees the summary as far as it has got.
func (u *unit) walk(f *function) {
	if !f.walked {
		w := &walker{unit: u, locals: map[*types.Var]refs{}, before: map[*types.Var]refs{}, lasting: &root{kind: lastingRoot}}
		w.function(f)
	}
}

func (w *walker) function(f *function) {
	f.walked = true
	outer := w.fn
	w.fn = f
	for i, param := range f.params() {
		if mayLeadToComponent(param.Type()) {
			w.locals[param] = refs{{root: &root{kind: paramRoot, owner: f, index: i}}}
		}
	}
	w.statements(f.body.List)
	w.fn = outer
}

// mayLeadToComponent reports whether a parameter of some type is worth following.
func mayLeadToComponent(t types.Type) bool {
	switch typeName(t) {
	case "ecs.World", "ecs.Store", "ecs.Entity", "events.Bus", "tickwire.Server", "tickwire.Client":
		return false
	}
	_, isTypeParam := types.Unalias(t).(*types.TypeParam)
	return isTypeParam || !types.IsInterface(t) && !isBasic(t)
}

func isBasic(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok
}

func (w *walker) set(v *types.Var, value refs) {
	if _, changed := w.before[v]; !changed {
		w.before[v] = w.locals[v]
	}
	w.locals[v] = value
}

// branches walks alternatives, and leaves each variable with what it may hold after any one of them.
// A nil branch does nothing.
func (w *walker) branches(alternatives ...func()) {
	outer := w.before
	after, changes := map[*types.Var]refs{}, map[*types.Var]int{}
	for _, branch := range alternatives {
		w.before = map[*types.Var]refs{}
		if branch != nil {
			branch()
		}
		for v, old := range w.before {
			after[v] = after[v].union(w.locals[v])
			changes[v]++
			w.locals[v] = old
		}
	}
	w.before = outer
	for v, value := range after {
		if changes[v] < len(alternatives) {
			value = w.locals[v].union(value)
		}
		w.set(v, value)
	}
}

// branch walks the statements of one alternative. If it returns, nothing that it assigned reaches the code after it.
func (w *walker) branch(list []ast.Stmt) {
	w.statements(list)
	if len(list) == 0 {
		return
	}
	if _, returns := list[len(list)-1].(*ast.ReturnStmt); returns {
		for v := range w.before {
			w.locals[v] = nil
		}
	}
}

func (w *walker) statements(list []ast.Stmt) {
	for _, s := range list {
		w.statement(s)
	}
}

func (w *walker) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		w.statements(s.List)
	case *ast.LabeledStmt:
		w.statement(s.Stmt)
	case *ast.ExprStmt:
		w.value(s.X)
	case *ast.DeferStmt:
		w.value(s.Call)
	case *ast.IncDecStmt:
		w.write(w.place(s.X), s.X, "")
	case *ast.AssignStmt:
		for i, value := range w.values(s.Rhs, len(s.Lhs)) {
			w.assign(s.Lhs[i], value)
		}
	case *ast.DeclStmt:
		w.declaration(s)
	case *ast.ReturnStmt:
		w.returns(s)
	case *ast.GoStmt:
		w.goroutine(s)
	case *ast.SendStmt:
		value := w.value(s.Value)
		if len(value) > 0 && !w.isAwaited(w.fn, s) {
			w.keep(value, keep{node: s.Value, where: "a channel"})
		}
	case *ast.IfStmt:
		w.statement(s.Init)
		w.value(s.Cond)
		w.branches(func() { w.branch(s.Body.List) }, func() { w.statement(s.Else) })
	case *ast.ForStmt:
		w.statement(s.Init)
		w.value(s.Cond)
		w.branches(nil, func() { w.statements([]ast.Stmt{s.Body, s.Post}) })
	case *ast.RangeStmt:
		w.rangeLoop(s)
	case *ast.SwitchStmt:
		w.statement(s.Init)
		w.value(s.Tag)
		w.clauses(s.Body)
	case *ast.TypeSwitchStmt:
		w.statement(s.Init)
		w.clauses(s.Body)
	case *ast.SelectStmt:
		w.clauses(s.Body)
	}
}

func (w *walker) declaration(s *ast.DeclStmt) {
	group, ok := s.Decl.(*ast.GenDecl)
	if !ok || group.Tok != token.VAR {
		return
	}
	for _, spec := range group.Specs {
		spec := spec.(*ast.ValueSpec)
		for i, value := range w.values(spec.Values, len(spec.Names)) {
			w.assign(spec.Names[i], value)
		}
	}
}

func (w *walker) clauses(body *ast.BlockStmt) {
	var alternatives []func()
	hasDefault := false
	for _, clause := range body.List {
		switch clause := clause.(type) {
		case *ast.CaseClause:
			hasDefault = hasDefault || clause.List == nil
			w.values(clause.List, len(clause.List))
			alternatives = append(alternatives, func() { w.branch(clause.Body) })
		case *ast.CommClause:
			w.statement(clause.Comm)
			alternatives = append(alternatives, func() { w.branch(clause.Body) })
		}
	}
	if !hasDefault {
		alternatives = append(alternatives, nil)
	}
	w.branches(alternatives...)
}

func (w *walker) rangeLoop(s *ast.RangeStmt) {
	elements, element := w.value(s.X), s.Value
	switch t := coreType(w.typeOf(s.X)).(type) {
	case *types.Signature:
		elements = elements.follow(yielded)
		if yieldCount(t) == 1 {
			element = s.Key
		}
	case *types.Slice, *types.Map, *types.Pointer:
		elements = elements.follow(deref)
	}
	for _, r := range elements {
		if r.root.call == ast.Unparen(s.X) {
			r.root.loop = s
		}
	}
	w.branches(nil, func() {
		if element != nil {
			w.assign(element, elements.copied())
		}
		w.statement(s.Body)
	})
}

func (w *walker) returns(s *ast.ReturnStmt) {
	results := w.fn.signature.Results()
	for i, value := range w.values(s.Results, results.Len()) {
		if len(s.Results) == 0 {
			value = w.locals[results.At(i)]
		}
		for _, r := range value {
			if r.root.kind != paramRoot || r.root.owner == w.fn {
				addEffect(&w.fn.summary.Returns, returned{i, r.portable()})
			}
		}
	}
}

func (w *walker) goroutine(s *ast.GoStmt) {
	if !w.entryRefs[ast.Unparen(s.Call.Fun)] {
		w.value(s.Call)
		return
	}
	given := w.value(s.Call.Fun)
	for _, arg := range s.Call.Args {
		given = given.union(w.value(arg))
	}
	w.keep(given, keep{node: s, where: "a goroutine"})
}

// assign notes that a value is stored in a variable, a field or an element.
func (w *walker) assign(target ast.Expr, value refs) {
	if v := w.localOf(target); v != nil && !w.fn.runsAfter(v.Pos()) {
		if !isBasic(v.Type()) {
			w.set(v, value)
		}
		return
	}
	place := w.place(target)
	w.write(place, target, "")
	if len(value) > 0 {
		w.store(value, place, w.keptIn(target))
	}
	if v, steps := w.partOfLocal(target); v != nil && !isBasic(w.typeOf(target)) {
		if !steps.has(deref) {
			w.detach(v)
		}
		w.set(v, w.locals[v].union(value.within(steps)))
	}
}

// detach forgets that a variable is a copy of something, since its slices or maps may have been replaced.
func (w *walker) detach(v *types.Var) {
	w.set(v, w.locals[v].filter(func(r ref) bool { return r.via != "" }))
}

// partOfLocal splits an expression such as v.list[i] into a local variable and the path from it.
func (w *walker) partOfLocal(x ast.Expr) (*types.Var, path) {
	inner, step, ok := w.lastStep(x)
	if !ok {
		return w.localOf(x), ""
	}
	v, steps := w.partOfLocal(inner)
	return v, steps + step
}

// write notes a change to a place. The helper is the name of the function that makes it, if another does.
func (w *walker) write(place refs, node ast.Node, helper string) {
	for _, r := range place {
		// A pointer that a handler or a timer has captured is a mistake of another kind.
		if !r.isPlace() || r.root.kind == lastingRoot || w.fn.runsAfter(r.root.owner.body.Pos()) {
			continue
		}
		change := write{root: r.root, at: r.at, node: node, helper: helper, scopes: []*function{w.fn}}
		switch owner := r.root.owner; {
		case r.root.kind == paramRoot:
			owner.paramWrites = append(owner.paramWrites, change)
			addEffect(&owner.summary.Writes, paramPlace{r.root.index, r.at})
		case r.root.kind != componentRoot || r.root.harmless:
		case r.root.component.isParam():
			addEffect(&owner.summary.GenericWrites, r.portable())
		default:
			w.writes = append(w.writes, change)
		}
	}
}
