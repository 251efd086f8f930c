package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// noteLoans notes the component pointers that a function passes to a callback that it was given.
func (w *walker) noteLoans(called refs, args []refs) {
	for i, arg := range args {
		for _, r := range arg {
			if r.root.kind == componentRoot && !r.root.harmless && r == pointerTo(r.root)[0] {
				called.lend(loan{Arg: i, Component: r.root.component})
			}
		}
	}
}

// lend adds a loan to the summary of each function that has this value as a parameter.
func (rs refs) lend(l loan) {
	for _, r := range rs {
		if r.root.kind == paramRoot && r.at == "" && r.via == "" {
			l.Param = r.root.index
			addEffect(&r.root.owner.summary.Lends, l)
		}
	}
}

// lend notes the writes of a callback that is given a component pointer.
func (w *walker) lend(s site, l loan) {
	if l.Param >= len(s.exprs) {
		return
	}
	x := s.exprs[l.Param]
	signature, ok := coreType(w.typeOf(x)).(*types.Signature)
	if !ok {
		return
	}
	s.arg(l.Param).lend(l)
	if event := eventOf(signature); needsNoDirty(signature, l.Component) || event != nil && isClientEvent(event) {
		return
	}

	callback, f := w.calleeOf(w.definitionOf(x)), w.functionOf(x)
	param := l.Arg
	if callback.receiver != nil {
		param++
	}
	lent := &root{owner: w.fn, component: l.Component, handler: f}
	var lender []*function // a callback that runs at once can leave the dirtying to this function
	if !l.Later {
		lender = []*function{w.fn}
	}
	if f == nil {
		w.lendToImported(callback, x, param, lent, lender)
		return
	}
	if f.parent == nil {
		w.walk(f)
	}
	for _, change := range f.paramWrites {
		if at, ok := strings.CutPrefix(string(change.at), string(deref)); ok && change.root.index == param {
			change.root, change.at, change.scopes = lent, path(at), slices.Concat(change.scopes, lender)
			w.writes = append(w.writes, change)
		}
	}
	for _, k := range f.paramKeeps {
		if k.param.Param == param {
			w.keep(k.param.from(pointerTo(lent)), k)
		}
	}
}

// lendToImported is lend for another package's function. Its mistakes are reported where it is named.
func (w *walker) lendToImported(callback callee, x ast.Expr, param int, lent *root, lender []*function) {
	effects := w.importedSummary(callback)
	dirties := slices.ContainsFunc(effects.Dirties, func(key typeKey) bool {
		return key == anyType || key.with(callback.typeArgs) == lent.component
	})
	for _, place := range effects.Writes {
		for _, r := range pointerTo(lent).follow(place.At) {
			if place.Param == param && !dirties {
				w.writes = append(w.writes, write{root: lent, at: r.at, node: x, helper: callback.obj.Name(), scopes: lender, imported: true})
			}
		}
	}
	for _, kept := range effects.Keeps {
		if kept.Ref.Param == param {
			w.keep(kept.Ref.from(pointerTo(lent)), keep{node: x, where: kept.Where, helper: callback.obj.Name()})
		}
	}
}

// yieldCount returns how many values an iterator yields at a time, and 0 for any other function.
func yieldCount(signature *types.Signature) int {
	if signature.Params().Len() != 1 || signature.Results().Len() != 0 {
		return 0
	}
	yield, ok := signature.Params().At(0).Type().Underlying().(*types.Signature)
	if !ok || yield.Results().Len() != 1 {
		return 0
	}
	return yield.Params().Len()
}

// yields returns the components that a literal yields as its last value, if it is an iterator.
func (w *walker) yields(f *function) refs {
	var found refs
	for _, l := range f.summary.Lends {
		if l.Arg == yieldCount(f.signature)-1 {
			each := &root{owner: w.fn, component: l.Component, chosen: f.node.Pos(), loops: true}
			found = found.union(pointerTo(each).within(yielded))
		}
	}
	return found
}
