package flow

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// A fixer makes the edits that mend forgotten Dirty calls. It is given the writes in the order of the text.
type fixer struct {
	*unit
	inserted map[insertion]*analysis.SuggestedFix
}

// An insertion is a call of Dirty that is added to a block. It also serves the block's later writes.
type insertion struct {
	block ast.Node
	text  string
}

// fix returns the edit for a write, or nil if there is no single right one.
func (f *fixer) fix(w write) *analysis.SuggestedFix {
	if w.imported {
		return nil
	}
	if getter, mut := f.mutName(w.root); mut != "" {
		edits := f.renames(w, getter, mut)
		return &analysis.SuggestedFix{Message: fmt.Sprintf("Use %s in place of %s", mut, getter.obj.Name()), TextEdits: edits}
	}
	store, entity := f.storeAndEntity(w)
	if store == "" {
		return nil
	}
	return f.insertAfter(w.statement(), fmt.Sprintf("%s.Dirty(%s)", store, entity))
}

// renames returns the edits that turn each getter that a write may go through into its dirtying counterpart.
func (f *fixer) renames(w write, getter callee, mut string) []analysis.TextEdit {
	edits := []analysis.TextEdit{{Pos: getter.ident.Pos(), End: getter.ident.End(), NewText: []byte(mut)}}
	first, _ := slices.BinarySearchFunc(f.writes, w.node.Pos(), func(other write, pos token.Pos) int { return int(other.node.Pos() - pos) })
	for _, other := range f.writes[first:] {
		if other.node.Pos() != w.node.Pos() {
			break
		}
		getter, mut := f.mutName(other.root)
		if mut == "" || other.root.component != w.root.component {
			continue
		}
		if !slices.ContainsFunc(edits, func(edit analysis.TextEdit) bool { return edit.Pos == getter.ident.Pos() }) {
			edits = append(edits, analysis.TextEdit{Pos: getter.ident.Pos(), End: getter.ident.End(), NewText: []byte(mut)})
		}
	}
	return edits
}

// storeAndEntity returns expressions for the store and the entity of a write, that are valid where it is made.
func (f *fixer) storeAndEntity(w write) (store, entity string) {
	pos := w.node.Pos()
	var entityVar, pointerVar *types.Var
	switch loop, handler := w.root.loop, w.root.handler; {
	case loop != nil && loop.Tok == token.DEFINE && f.calleeOfCall(loop.X).is("ecs.Store.All"):
		entityVar, pointerVar = f.variableOf(loop.Key), f.variableOf(loop.Value)
		store = f.repeatable(f.calleeOfCall(loop.X).receiver, pos)
	case handler != nil && handler.signature.Params().Len() >= 2 && isEntity(handler.signature.Params().At(0).Type()):
		entityVar, pointerVar = handler.signature.Params().At(0), handler.signature.Params().At(1)
		store = f.storeInScope(w.root.component, pos)
	default:
		return "", ""
	}
	// Through any other variable, the write could be to the component of an earlier turn of the loop.
	isDirect := slices.ContainsFunc(f.uses[pointerVar], func(use inspector.Cursor) bool { return contains(w.node, use.Node().Pos()) })
	if entityVar == nil || !f.isVisible(entityVar, pos) || len(f.assigned[entityVar]) > 1 || w.root.loop != nil && !isDirect {
		return "", ""
	}
	if w.root.handler != nil && len(f.assigned[entityVar]) > 0 {
		return "", ""
	}
	return store, entityVar.Name()
}

// isVisible reports whether an object's name means that object at a position.
func (f *fixer) isVisible(obj types.Object, pos token.Pos) bool {
	_, found := f.pass.Pkg.Scope().Innermost(pos).LookupParent(obj.Name(), pos)
	return found == obj
}

// repeatable returns the text of an expression for a store, if it means the same at a position and has no effects.
func (f *fixer) repeatable(x ast.Expr, pos token.Pos) string {
	same := true
	for node := range ast.Preorder(x) {
		switch node := node.(type) {
		case *ast.CallExpr:
			same = same && f.calleeOf(node.Fun).is("ecs.StoreOf", "tickwire.Server.World")
		case *ast.Ident:
			obj := f.info.Uses[node]
			isScoped := obj != nil && obj.Parent() != nil && obj.Pkg() == f.pass.Pkg
			same = same && (!isScoped || f.isVisible(obj, pos))
		}
	}
	var text bytes.Buffer
	if !same || format.Node(&text, f.pass.Fset, x) != nil {
		return ""
	}
	return text.String()
}

// storeInScope returns the one local variable, or field of one, that is a component's store at a position.
func (f *fixer) storeInScope(component typeKey, pos token.Pos) string {
	isStore := func(v *types.Var) bool {
		return typeName(v.Type()) == "ecs.Store" && keyOf(namedOf(v.Type()).TypeArgs().At(0)) == component
	}
	var stores []string
	for scope := f.pass.Pkg.Scope().Innermost(pos); scope != f.pass.Pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			v, ok := scope.Lookup(name).(*types.Var)
			if !ok || !f.isVisible(v, pos) {
				continue
			}
			if isStore(v) {
				stores = append(stores, name)
			} else if named := namedOf(v.Type()); named != nil && named.Obj().Pkg() == f.pass.Pkg {
				structure, _ := named.Underlying().(*types.Struct)
				for i := 0; structure != nil && i < structure.NumFields(); i++ {
					if isStore(structure.Field(i)) {
						stores = append(stores, name+"."+structure.Field(i).Name())
					}
				}
			}
		}
	}
	if len(stores) != 1 {
		return ""
	}
	return stores[0]
}

// insertAfter adds a statement after the one at a cursor, and after the assignments that follow that.
func (f *fixer) insertAfter(cursor inspector.Cursor, text string) *analysis.SuggestedFix {
	for outer := range cursor.Enclosing() {
		if fix := f.inserted[insertion{outer.Node(), text}]; fix != nil {
			return fix
		}
	}
	block := cursor.Parent().Node()
	_, isCall := cursor.Node().(*ast.ExprStmt)
	if !isBlock(block) || !isCall && !isAssignment(cursor.Node()) {
		return nil
	}
	next, hasNext := cursor.NextSibling()
	for hasNext && isAssignment(next.Node()) {
		cursor = next
		next, hasNext = cursor.NextSibling()
	}

	// A comment at the end of the line stays with its statement.
	file, end, following := f.pass.Fset.File(block.Pos()), cursor.Node().End(), block.End()
	if hasNext {
		following = next.Node().Pos()
	} else if _, isBraced := block.(*ast.BlockStmt); !isBraced {
		following = cursor.Parent().Parent().Node().End()
	}
	edit := analysis.TextEdit{Pos: end, NewText: []byte("; " + text)}
	if line := file.PositionFor(end, false).Line; file.PositionFor(following, false).Line > line {
		edit = analysis.TextEdit{Pos: file.LineStart(line + 1), NewText: []byte(text + "\n")}
	}
	edit.End = edit.Pos
	fix := &analysis.SuggestedFix{Message: "Call " + text, TextEdits: []analysis.TextEdit{edit}}
	f.inserted[insertion{block, text}] = fix
	return fix
}

func isStatement(c inspector.Cursor) bool {
	_, ok := c.Node().(ast.Stmt)
	return ok
}

func isBlock(node ast.Node) bool {
	switch node.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	}
	return false
}

// isAssignment reports whether a statement assigns, and declares nothing.
func isAssignment(node ast.Node) bool {
	assign, ok := node.(*ast.AssignStmt)
	_, counts := node.(*ast.IncDecStmt)
	return counts || ok && assign.Tok != token.DEFINE
}
