package flow

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

const laterFunction = "a function that runs later"

// A keep is a place at which a value is put where it may outlive the tick.
type keep struct {
	node   ast.Node
	where  string
	helper string // the function that the node calls or names, if that keeps the value

	target  *types.Var // the variable or the field that is assigned, if any
	inField bool
	// holder is the parameter whose field is assigned, if any. Its callers know how long it lives.
	holder *root

	root  *root       // of a pointer or a row
	param portableRef // of a parameter, which may be one
}

// keptIn describes the target of an assignment.
func (u *unit) keptIn(target ast.Expr) keep {
	k := keep{node: target, where: "memory that outlives the tick"}
	for index, ok := ast.Unparen(target).(*ast.IndexExpr); ok; index, ok = ast.Unparen(target).(*ast.IndexExpr) {
		target = index.X
	}
	k.target = u.variableOf(target)
	switch {
	case k.target == nil:
	case k.target.IsField():
		k.where, k.inField = "the field "+k.target.Name(), true
	case k.target.Kind() == types.PackageVar:
		k.where = "the package variable " + k.target.Name()
	default:
		k.where = "the variable " + k.target.Name()
	}
	return k
}

// store notes that a value is assigned to a place, if that is not a local variable's own memory.
func (w *walker) store(value, place refs, k keep) {
	for _, r := range place {
		switch {
		case !r.isPlace():
		case r.root.kind != paramRoot:
			w.keep(value, k)
			return
		case k.inField && !isEventParam(r.root):
			held := k
			held.holder = r.root
			w.keep(value, held)
		}
	}
}

// isEventParam reports whether a parameter is a handler's event, which lasts only while it is raised.
func isEventParam(param *root) bool {
	f := param.owner
	return (f.entry || isDirectedHandler(f.signature)) && eventOf(f.signature) != nil && param.index == len(f.params())-1 && f.signature.Params().Len() > 0
}

// keep notes the pointers and rows in a value that is kept, and the parameters that could be such.
func (w *walker) keep(value refs, k keep) {
	for _, r := range value {
		within, throughPointer := strings.CutPrefix(string(r.at), string(deref))
		isArgument := r.at == "" || throughPointer && r.shared && r.via != "" && !path(within).has(deref)
		switch {
		case !r.expires() && (r.root.kind != paramRoot || !isArgument || r.root == k.holder):
		case w.isScratch(k):
			return
		case r.expires():
			k.root = r.root
			w.keeps = append(w.keeps, k)
		default:
			owner, holder := r.root.owner, noHolder
			if k.holder != nil && k.holder.owner == owner {
				holder = k.holder.index
			}
			k.param = r.portable()
			owner.paramKeeps = append(owner.paramKeeps, k)
			addEffect(&owner.summary.Keeps, keptParam{k.param, holder, k.where})
		}
	}
}

// isScratch reports whether the target of an assignment is emptied again, as a buffer that is reused on each tick is.
func (u *unit) isScratch(k keep) bool {
	if k.target == nil {
		return false
	}
	isCollection := false
	switch k.target.Type().Underlying().(type) {
	case *types.Slice, *types.Map, *types.Array:
		isCollection = true
	}
	if isCollection && slices.ContainsFunc(u.uses[k.target], u.empties) {
		return true
	}
	return slices.ContainsFunc(u.assigned[k.target], func(a assignment) bool {
		statement, ok := a.cursor.Node().(*ast.AssignStmt)
		if !ok || statement.Tok != token.ASSIGN {
			return false
		}
		isNil, alongside := u.info.Types[a.value].IsNil(), contains(a.cursor.Parent().Node(), k.node.Pos())
		if isCollection {
			return isNil || alongside && u.isNewCollection(a.value)
		}
		for deferred := range a.cursor.Enclosing((*ast.DeferStmt)(nil)) {
			return isNil && contains(deferred.Parent().Node(), k.node.Pos())
		}
		return isNil && alongside && statement.Pos() > k.node.Pos()
	})
}

// empties reports whether a use of a collection, or of an element of it, is x[:0], clear(x) or a loop that deletes each key.
func (u *unit) empties(use inspector.Cursor) bool {
	use = u.whole(use)
	if use.ParentEdgeKind() == edge.IndexExpr_X {
		use = use.Parent()
	}
	switch parent := use.Parent().Node().(type) {
	case *ast.RangeStmt:
		return slices.ContainsFunc(parent.Body.List, func(s ast.Stmt) bool {
			call := callIn(s)
			return call != nil && u.builtinOf(call) == "delete" && u.variableOf(call.Args[0]) == u.variableOf(parent.X)
		})
	case *ast.SliceExpr:
		high := u.info.Types[parent.High].Value
		return high != nil && constant.Sign(high) == 0
	case *ast.CallExpr:
		return u.builtinOf(parent) == "clear"
	}
	return false
}

func (u *unit) isNewCollection(x ast.Expr) bool {
	call, isCall := ast.Unparen(x).(*ast.CallExpr)
	literal, isLiteral := ast.Unparen(x).(*ast.CompositeLit)
	return isCall && u.builtinOf(call) == "make" || isLiteral && len(literal.Elts) == 0
}

// isShortLived reports whether every caller of a function passes, as one parameter, a local variable that goes nowhere else.
func (u *unit) isShortLived(f *function, param int, seen map[*function]bool) bool {
	if seen[f] {
		return true
	}
	seen[f] = true
	return !f.entry && len(f.callers) > 0 && !slices.ContainsFunc(f.callers, func(c *call) bool {
		args := c.args()
		if param >= len(args) {
			return true
		}
		arg := ast.Unparen(args[param])
		if address, ok := arg.(*ast.UnaryExpr); ok {
			arg = address.X
		}
		v := u.localOf(arg)
		if v == nil || c.from.runsAfter(v.Pos()) {
			return true
		}
		if isParam(v) {
			i := slices.Index(c.from.params(), v)
			return i < 0 || !u.isShortLived(c.from, i, seen)
		}
		return !u.staysLocal(v, c.from)
	})
}

// staysLocal reports whether a variable is made in a function, and is used only for its fields and in calls.
func (u *unit) staysLocal(v *types.Var, f *function) bool {
	if f.obj != nil && f.obj.Name() == "main" {
		return false
	}
	for _, a := range u.assigned[v] {
		if c := u.calleeOfCall(a.value); u.variableOf(a.value) != nil || c.obj != nil && isCore(c.obj.Pkg()) {
			return false
		}
	}
	return !slices.ContainsFunc(u.uses[v], func(use inspector.Cursor) bool {
		if user := u.functionAt(use); user == nil || user.runsAfter(v.Pos()) {
			return true
		}
		parent := use.Parent()
		if _, isAddress := parent.Node().(*ast.UnaryExpr); isAddress {
			parent = parent.Parent()
		}
		switch node := parent.Node().(type) {
		case *ast.SelectorExpr:
			return u.calleeOf(node).obj != nil && callOf(parent) == nil
		case *ast.CallExpr:
			return u.builtinOf(node) != ""
		}
		return true
	})
}

// keptPointers returns the pointers and rows that outlive the tick, one for each place.
func (u *unit) keptPointers() []analysis.Diagnostic {
	var findings []analysis.Diagnostic
	reported := map[ast.Node]bool{}
	for _, k := range u.keeps {
		if reported[k.node] || k.holder != nil && u.isShortLived(k.holder.owner, k.holder.index, map[*function]bool{}) {
			continue
		}
		reported[k.node] = true
		what := "a pointer to " + k.root.component.shortName()
		if k.root.kind == rowRoot {
			what = "a row"
		}
		cause := fmt.Sprintf("%s is kept in %s", what, k.where)
		if k.helper != "" {
			cause = fmt.Sprintf("%s keeps %s in %s", k.helper, what, k.where)
		}
		message := cause + ", but is valid only until the tick ends; keep the entity, or a copy of the value"
		findings = append(findings, analysis.Diagnostic{Pos: k.node.Pos(), End: k.node.End(), Message: message})
	}
	return findings
}
