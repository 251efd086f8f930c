package flow

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// A clockRead is a use of the clock or of unseeded randomness, on which the two sides will disagree.
type clockRead struct {
	node   ast.Node
	source string // such as "time.Now"
	helper string // the function that the node calls, if that reads it
}

// sourceOf returns the name of the clock or the random numbers that a name stands for, or "".
func (u *unit) sourceOf(name inspector.Cursor) string {
	obj := u.info.Uses[name.Node().(*ast.Ident)]
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	if obj.Parent() != obj.Pkg().Scope() {
		if obj.Name() == "Now" && u.calleeOf(u.whole(name).Node().(ast.Expr)).is("tickwire.Client.Now") {
			return "Client.Now"
		}
		return ""
	}
	_, isFunction := obj.(*types.Func)
	reads := false
	switch obj.Pkg().Path() {
	case "time":
		reads = slices.Contains([]string{"Now", "Since", "Until", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}, obj.Name())
	case "math/rand", "math/rand/v2":
		reads = isFunction && !strings.HasPrefix(obj.Name(), "New")
	case "crypto/rand":
		reads = true
	}
	if !reads {
		return ""
	}
	return obj.Pkg().Name() + "." + obj.Name()
}

// yieldsPlayers reports whether an object is predict.Inputs or predict.Commands.
func yieldsPlayers(obj types.Object) bool {
	return obj != nil && (obj.Name() == "Inputs" || obj.Name() == "Commands") && nameOf(obj) == "predict."+obj.Name()
}

// spreadClockReads finds the functions that use inputs or commands, and those whose effects depend on the clock.
func (u *unit) spreadClockReads() {
	var pending []*function
	mark := func(f *function, source string) {
		if f.summary.Clock == "" && f.predicts == "" {
			f.summary.Clock = source
			pending = append(pending, f)
		}
	}
	for c := range u.tree.Preorder((*ast.Ident)(nil)) {
		obj := u.info.Uses[c.Node().(*ast.Ident)]
		if source := u.sourceOf(c); source != "" && u.functionAt(c) != nil && u.affectsPrediction(u.whole(c)) {
			f := u.functionAt(c)
			f.clockReads = append(f.clockReads, clockRead{node: u.whole(c).Node(), source: source})
		} else if yieldsPlayers(obj) && u.functionAt(c) != nil {
			u.functionAt(c).predicts = nameOf(obj)
		}
	}
	for _, f := range u.functions {
		if len(f.clockReads) > 0 {
			mark(f, f.clockReads[0].source)
		}
		for _, c := range f.calls {
			if c.to == nil && c.imported.Clock != "" && u.dependsOn(c) {
				mark(f, c.imported.Clock)
			}
		}
	}
	for len(pending) > 0 {
		f := pending[0]
		pending = pending[1:]
		for _, c := range f.callers {
			if u.dependsOn(c) {
				mark(c.from, f.summary.Clock)
			}
		}
	}
}

// dependsOn reports whether a call can change the game, and is not one that only logs or measures.
func (u *unit) dependsOn(c *call) bool {
	if !u.affectsPrediction(c.cursor) {
		return false
	}
	if c.expr == nil {
		return true
	}
	effects, changesWorld := c.imported, false
	if c.to != nil {
		effects, changesWorld = &c.to.summary, len(c.to.dirties)+len(c.to.adds) > 0
	}
	args := c.args()
	writesComponent := slices.ContainsFunc(effects.Writes, func(place paramPlace) bool {
		return place.Param < len(args) && u.isComponentPointer(u.typeOf(args[place.Param]))
	})
	_, isDiscarded := c.cursor.Parent().Parent().Node().(*ast.ExprStmt)
	return changesWorld || len(effects.Dirties)+len(effects.Adds) > 0 || writesComponent || !isDiscarded && isData(u.typeOf(c.expr))
}

// isData reports whether the results of a call are more than an error, or a function to call when done.
func isData(t types.Type) bool {
	if results, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(slices.Collect(results.Variables()), func(v *types.Var) bool { return isData(v.Type()) })
	}
	_, isFunction := t.Underlying().(*types.Signature)
	return !isFunction && !types.Identical(t, types.Universe.Lookup("error").Type())
}

// affectsPrediction reports whether a value is read where the two sides must agree on it.
func (u *unit) affectsPrediction(c inspector.Cursor) bool {
	return !u.isOneSided(c) && !u.isOnlyReported(c, maxDefinitions)
}

// isOnlyReported reports whether a value goes nowhere but to a log or a metric.
func (u *unit) isOnlyReported(c inspector.Cursor, depth int) bool {
	for outer := range c.Enclosing() {
		switch node := outer.Node().(type) {
		case *ast.CallExpr:
			called := u.calleeOf(node.Fun).obj
			if called != nil && called.Pkg() != nil && (called.Name() == "Observe" || slices.Contains([]string{"log", "log/slog"}, called.Pkg().Path())) {
				return true
			}
		case *ast.AssignStmt:
			v := u.localOf(node.Lhs[0])
			return depth > 0 && len(node.Lhs) == 1 && len(u.uses[v]) > 0 &&
				!slices.ContainsFunc(u.uses[v], func(use inspector.Cursor) bool { return !u.isOnlyReported(use, depth-1) })
		case ast.Stmt:
			return false
		}
	}
	return false
}

// isOneSided reports whether code is run only after a test of predict.Replaying, or of which side this is.
// That is how a shared system plays sounds and makes particles.
func (u *unit) isOneSided(c inspector.Cursor) bool {
	for outer := range c.Enclosing() {
		if test, ok := outer.Node().(*ast.IfStmt); ok && u.testsSide(test.Cond, maxDefinitions) {
			return true
		}
		if !isStatement(outer) {
			continue
		}
		for earlier, ok := outer.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
			if test, ok := earlier.Node().(*ast.IfStmt); ok && leaves(test.Body) && u.testsSide(test.Cond, maxDefinitions) {
				return true
			}
		}
	}
	return false
}

func (u *unit) testsSide(condition ast.Expr, depth int) bool {
	for node := range ast.Preorder(condition) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if u.calleeOf(node.Fun).is("predict.Replaying", "tickwire.ServerOf", "tickwire.ClientOf") {
				return true
			}
		case *ast.Ident:
			if definition := u.definitionOf(node); definition != node && depth > 0 && u.testsSide(definition, depth-1) {
				return true
			}
		}
	}
	return false
}

// leaves reports whether a block ends by skipping the statements after it.
func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

// clockReadsInPrediction returns the uses of the clock and of randomness in the functions that use inputs or commands.
func (u *unit) clockReadsInPrediction() []analysis.Diagnostic {
	var findings []analysis.Diagnostic
	for _, f := range u.functions {
		system := f
		for system.predicts == "" && !system.entry && system.parent != nil {
			system = system.parent
		}
		if system.predicts == "" || system.runsOnlyOn(serverSide|clientSide, map[*function]bool{}) {
			continue
		}
		for _, read := range slices.Concat(f.clockReads, u.helpersThatRead(f, system)) {
			findings = append(findings, analysis.Diagnostic{Pos: read.node.Pos(), End: read.node.End(), Message: read.describe(system.predicts)})
		}
	}
	return findings
}

// helpersThatRead returns the calls in f that depend on the clock. The system's own literals are reported from within.
func (u *unit) helpersThatRead(f, system *function) []clockRead {
	var reads []clockRead
	for _, c := range f.calls {
		effects := c.imported
		if c.to != nil {
			effects = &c.to.summary
		}
		isInside := c.to != nil && contains(system.node, c.to.node.Pos())
		if effects.Clock != "" && !isInside && u.dependsOn(c) {
			name := c.cursor.Node().(ast.Expr)
			reads = append(reads, clockRead{name, effects.Clock, types.ExprString(name)})
		}
	}
	return reads
}

func (r clockRead) describe(predicts string) string {
	cause := r.source + " is used"
	if r.helper != "" {
		cause = fmt.Sprintf("%s, which uses %s, is called", r.helper, r.source)
	}
	remedy := "count ticks with predict.Tick"
	if strings.HasPrefix(r.source, "rand.") {
		remedy = "seed a generator from predict.Tick and synced fields"
	}
	return cause + " in a function that uses " + predicts + ", so client and server will disagree; " + remedy
}
