package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

const ignorePrefix = "//tickwire:ignore"

// An ignore is a comment that silences one finding.
type ignore struct {
	comment       *ast.Comment
	check, reason string
	file          *token.File
	line          int // of the finding
}

// ignoresOf returns the //tickwire:ignore comments of a package, malformed ones included.
func ignoresOf(pass *analysis.Pass) []ignore {
	var ignores []ignore
	for _, file := range pass.Files {
		text := pass.Fset.File(file.Package)
		var code map[int]bool
		for _, group := range file.Comments {
			for _, comment := range group.List {
				rest, ok := strings.CutPrefix(comment.Text, ignorePrefix)
				if !ok {
					continue
				}
				if code == nil {
					code = linesWithCode(text, file)
				}
				i := ignore{comment: comment, file: text, line: text.Line(comment.Pos())}
				if !code[i.line] {
					i.line = text.Line(group.End()) + 1
				}
				rest, _, _ = strings.Cut(rest, " //")
				if words := strings.Fields(rest); len(words) > 0 && !strings.HasPrefix(rest, words[0]) {
					i.check, i.reason = words[0], strings.Join(words[1:], " ")
				}
				ignores = append(ignores, i)
			}
		}
	}
	return ignores
}

func linesWithCode(text *token.File, file *ast.File) map[int]bool {
	lines := map[int]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if _, isComment := node.(*ast.CommentGroup); isComment || node == nil {
			return false
		}
		lines[text.Line(node.Pos())], lines[text.Line(node.End())] = true, true
		return true
	})
	return lines
}

// report reports the findings that no comment silences, and the comments for this check that silence none.
func report(pass *analysis.Pass, findings []analysis.Diagnostic) {
	ignores := slices.DeleteFunc(ignoresOf(pass), func(i ignore) bool { return i.check != pass.Analyzer.Name || i.reason == "" })
	for _, finding := range findings {
		text := pass.Fset.File(finding.Pos)
		i := slices.IndexFunc(ignores, func(i ignore) bool { return i.file == text && i.line == text.Line(finding.Pos) })
		if i >= 0 {
			ignores = slices.Delete(ignores, i, i+1)
		} else {
			pass.Report(finding)
		}
	}
	for _, unused := range ignores {
		pass.ReportRangef(unused.comment, "this comment silences no finding of %s; remove it, or move it to the line of the finding", unused.check)
	}
}

// spacedIgnore matches the slip of a space after the slashes, which makes the comment an ordinary one.
var spacedIgnore = regexp.MustCompile(`^//\s+tickwire:ignore\b`)

// checkIgnores reports the comments that are meant to silence a finding and cannot.
func checkIgnores(pass *analysis.Pass, checks []string) {
	for _, i := range ignoresOf(pass) {
		if !slices.Contains(checks, i.check) {
			pass.ReportRangef(i.comment, "this comment names no check; write %s CHECK reason, with one of %s", ignorePrefix, strings.Join(checks, ", "))
		} else if i.reason == "" {
			pass.ReportRangef(i.comment, "this comment gives no reason; say after %q why the finding is no mistake", i.check)
		}
	}
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				slip := spacedIgnore.FindString(comment.Text)
				if slip == "" {
					continue
				}
				edit := analysis.TextEdit{Pos: comment.Pos(), End: comment.Pos() + token.Pos(len(slip)), NewText: []byte(ignorePrefix)}
				pass.Report(analysis.Diagnostic{
					Pos: comment.Pos(), End: comment.End(),
					Message:        fmt.Sprintf("this comment silences nothing; write %s, with no space after the slashes", ignorePrefix),
					SuggestedFixes: []analysis.SuggestedFix{{Message: "Remove the space", TextEdits: []analysis.TextEdit{edit}}},
				})
			}
		}
	}
}
