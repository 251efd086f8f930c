package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/tickwire/tickwire/codegen"
	"github.com/tickwire/tickwire/codegen/vet/internal/flow"
	"github.com/tickwire/tickwire/internal/directive"
)

// checkGenerated reports the types for which the generated code is out of date.
func checkGenerated(pass *analysis.Pass) {
	var findings []analysis.Diagnostic
	for _, refusal := range codegen.Verify(pass.Fset, pass.Files, pass.Pkg) {
		message := refusal.Reason
		if refusal.Subject != "" {
			message = refusal.Subject + ": " + message
		}
		findings = append(findings, analysis.Diagnostic{Pos: posOf(pass, refusal.Pos), Message: message})
	}
	for _, finding := range changedTypes(pass) {
		if !slices.ContainsFunc(findings, func(other analysis.Diagnostic) bool { return other.Pos == finding.Pos }) {
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 && len(pass.TypeErrors) > 0 && flow.Compiles(pass) {
		message := "the generated code does not compile with the types as they are; " + directive.Remedy
		findings = append(findings, analysis.Diagnostic{Pos: pass.TypeErrors[0].Pos, Message: message})
	}
	report(pass, findings)
}

// posOf turns a position back into a Pos. It returns that of the package clause if the file is not the package's.
func posOf(pass *analysis.Pass, position token.Position) token.Pos {
	for _, file := range pass.Files {
		text := pass.Fset.File(file.Package)
		if pos := text.Pos(position.Offset); pass.Fset.Position(pos) == position {
			return pos
		}
	}
	return pass.Files[0].Package
}

// changedTypes explains the type errors in generated code. That repeats the definition of each type
// that it depends on, as "_ T = struct{...}{}", so that it stops compiling when one changes.
func changedTypes(pass *analysis.Pass) []analysis.Diagnostic {
	if len(pass.TypeErrors) == 0 {
		return nil
	}
	var findings []analysis.Diagnostic
	for _, file := range pass.Files {
		if !directive.IsGenerated(pass.Fset, file) {
			continue
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || spec.Type == nil {
				continue
			}
			named, ok := pass.TypesInfo.TypeOf(spec.Type).(*types.Named)
			fails := func(err types.Error) bool { return spec.Pos() <= err.Pos && err.Pos < spec.End() }
			if ok && named.Obj().Pkg() == pass.Pkg && slices.ContainsFunc(pass.TypeErrors, fails) {
				message := named.Obj().Name() + ": the generated code is older than the type; " + directive.Remedy
				findings = append(findings, analysis.Diagnostic{Pos: named.Obj().Pos(), Message: message})
			}
		}
	}
	return findings
}
