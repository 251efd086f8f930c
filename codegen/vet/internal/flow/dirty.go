package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// A write is a change to part of a root.
type write struct {
	root   *root
	at     path
	node   ast.Node
	helper string // the function that the node calls or names, if that makes the change
	// imported is set if the node names another package's handler or callback.
	imported bool
	// scopes are the functions of which one must dirty the component. The first has the node, unless it is imported.
	scopes []*function
}

// statement returns the innermost statement around a write that is not imported.
func (w write) statement() inspector.Cursor {
	c, _ := w.scopes[0].cursor.FindNode(w.node)
	for !isStatement(c) {
		c = c.Parent()
	}
	return c
}

// forgottenDirties returns the writes that nothing dirties, one for each line and component.
func (u *unit) forgottenDirties() []analysis.Diagnostic {
	type spot struct {
		file      *token.File
		line      int
		component typeKey
	}
	var findings []analysis.Diagnostic
	reported, fixer := map[spot]bool{}, &fixer{unit: u, inserted: map[insertion]*analysis.SuggestedFix{}}
	slices.SortStableFunc(u.writes, func(a, b write) int { return int(a.node.Pos() - b.node.Pos()) })
	for _, w := range u.writes {
		file := u.pass.Fset.File(w.node.Pos())
		here := spot{file, file.Line(w.node.Pos()), w.root.component}
		field, needed := u.needsDirty(w.root.component, w.at)
		dirties := func(f *function) bool { return u.isDirtied(f, w.root, w.root.chosen, map[*function]bool{}) }
		if !needed || reported[here] || slices.ContainsFunc(w.scopes, dirties) || u.isRemovedNext(w) {
			continue
		}
		reported[here] = true
		finding := analysis.Diagnostic{Pos: w.node.Pos(), End: w.node.End(), Message: u.describeWrite(w, field)}
		if fix := fixer.fix(w); fix != nil {
			finding.SuggestedFixes = []analysis.SuggestedFix{*fix}
		}
		findings = append(findings, finding)
	}
	return findings
}

// isDirtied reports whether a function, or else each of its callers, may dirty a component whose entity was chosen at some place.
func (u *unit) isDirtied(f *function, r *root, chosen token.Pos, seen map[*function]bool) bool {
	return f.dirties[r.component] || f.dirties[anyType] || u.isNewOrLeftToCallers(f, r, chosen, seen)
}

// isNewOrLeftToCallers is isDirtied without the function's own calls of Dirty: the component may be
// a client's, or have been added in this tick, or be dirtied by every caller.
func (u *unit) isNewOrLeftToCallers(f *function, r *root, chosen token.Pos, seen map[*function]bool) bool {
	if seen[f] || f.sides == clientSide {
		return true
	}
	seen[f] = true
	// A loop in a system also visits the entities of earlier ticks. One in a game's setup does not.
	if !r.loops || f.entryAround() == nil {
		for _, key := range []typeKey{r.component, anyType} {
			if added, ok := f.adds[key]; ok && added < chosen {
				return true
			}
		}
	}
	if f.entry || len(f.callers) == 0 {
		return false
	}
	return !slices.ContainsFunc(f.callers, func(c *call) bool {
		args, end := c.args(), c.cursor.Node().End()
		chosenThere := end
		if !chosen.IsValid() {
			chosenThere = u.chosenAmong(args, end)
		}
		switch {
		case slices.ContainsFunc(args, func(x ast.Expr) bool { return u.isClients(x, maxDefinitions) }):
			return false
		case f.parent != nil && c.expr == nil:
			return !u.isDirtied(c.from, r, max(chosen, f.node.Pos()), seen)
		case f.parent != nil || sharesEntities(f):
			return !u.isDirtied(c.from, r, chosenThere, seen)
		}
		return !u.isNewOrLeftToCallers(c.from, r, chosenThere, seen)
	})
}

// isRemovedNext reports whether a later statement of a write's block deletes its entity or removes its component.
func (u *unit) isRemovedNext(w write) bool {
	var entity *types.Var
	switch r := w.root; {
	case r.loop != nil:
		entity = u.localOf(r.loop.Key)
	case r.handler != nil && isDirectedHandler(r.handler.signature):
		entity = r.handler.signature.Params().At(0)
	case r.call != nil && len(r.call.Args) > 0:
		entity = u.localOf(r.call.Args[len(r.call.Args)-1])
	}
	if entity == nil || w.imported {
		return false
	}
	for next, ok := w.statement().NextSibling(); ok; next, ok = next.NextSibling() {
		if test, isIf := next.Node().(*ast.IfStmt); isIf && leaves(test.Body) {
			return false
		}
		call := callIn(next.Node())
		if call == nil || len(call.Args) != 1 || u.localOf(call.Args[0]) != entity {
			continue
		}
		c := u.calleeOf(call.Fun)
		if c.is("ecs.World.Delete", "ecs.World.QueueDelete") || c.is("ecs.Store.Remove") && c.component() == w.root.component {
			return true
		}
	}
	return false
}

// sharesEntities reports whether a function's callers could know which entities it changes.
func sharesEntities(f *function) bool {
	if f.signature.Results().Len() > 0 {
		return true
	}
	return slices.ContainsFunc(f.params(), func(param *types.Var) bool { return holdsEntity(param.Type(), maxDefinitions) })
}

func holdsEntity(t types.Type, depth int) bool {
	if isEntity(t) || isRow(t) || typeName(t) == "tickwire.Session" {
		return true
	}
	if named := namedOf(t); depth == 0 || named != nil && isCore(named.Obj().Pkg()) {
		return false
	}
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return holdsEntity(t.Elem(), depth-1)
	case *types.Struct:
		// The fields are not looked into, or every system would seem to hold entities.
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return isEntity(field.Type()) })
	}
	return false
}

// mutName returns the dirtying counterpart of the method that gave out a pointer, if it has one.
func (u *unit) mutName(r *root) (getter callee, mut string) {
	if r.call == nil {
		return callee{}, ""
	}
	getter = u.calleeOf(r.call.Fun)
	switch {
	case getter.is("ecs.Store.Get"):
		mut = "Mut"
	case getter.readsRow():
		mut = "Mut" + getter.obj.Name()
	}
	return getter, mut
}

func (u *unit) describeWrite(w write, field string) string {
	subject := w.root.component.shortName()
	if field != "" {
		subject += "." + field
	}
	cause := subject + " is changed without Dirty"
	if w.helper != "" {
		cause = fmt.Sprintf("%s changes %s without Dirty", w.helper, subject)
	}
	remedy := "call Dirty on its store"
	switch getter, mut := u.mutName(w.root); {
	case mut != "":
		remedy = fmt.Sprintf("use %s in place of %s", mut, getter.obj.Name())
	case w.imported:
		remedy += " in that function"
	case w.root.loop == nil && getter.obj != nil && getter.obj.Name() != w.helper:
		remedy += ", as " + getter.obj.Name() + " does not"
	}
	if w.root.component == visibilityKey {
		return cause + ", so it will not take effect; " + remedy
	}
	return cause + ", so it will not be sent; " + remedy
}
