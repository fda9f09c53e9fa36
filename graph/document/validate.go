package document

import (
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// allRules holds the specification's rules, in a fixed order, and then ours.
var allRules = func() (all []core.RuleFunc) {
	standard := rules.NewDefaultRules().GetInner()
	for _, name := range slices.Sorted(maps.Keys(standard)) {
		all = append(all, standard[name])
	}
	return append(all, noDefer, numbersFit)
}()

// conditionVariables names, for each operation, the variables that its @skip
// and @include directives read.
type conditionVariables map[*ast.OperationDefinition][]string

// enoughErrors unwinds the validator's walk, which has no other way to stop.
type enoughErrors struct{}

// validate checks tree against schema and links the two.
func validate(schema *ast.Schema, tree *ast.QueryDocument) (conditions conditionVariables, errs gqlerror.List) {
	if len(tree.Operations) == 0 {
		return nil, gqlerror.List{coded(errcode.ValidationFailed, gqlerror.Errorf("no operation provided"))}
	}
	defer func() {
		if r := recover(); r != nil && r != (enoughErrors{}) {
			panic(r)
		}
	}()
	report := func(options ...core.ErrorOption) {
		err := &gqlerror.Error{}
		for _, option := range options {
			option(err)
		}
		if errs = append(errs, coded(errcode.ValidationFailed, err)); len(errs) == MaxErrors {
			panic(enoughErrors{})
		}
	}

	var events core.Events
	for _, rule := range allRules {
		rule(&events, report)
	}
	conditions = conditionVariables{}
	events.OnDirective(conditions.note)
	core.Walk(schema, tree, &events)
	return conditions, errs
}

func (c conditionVariables) note(walker *core.Walker, directive *ast.Directive) {
	operation := walker.CurrentOperation
	if operation == nil || directive.Name != "skip" && directive.Name != "include" {
		return
	}
	condition := directive.Arguments.ForName("if")
	if condition != nil && condition.Value.Kind == ast.Variable && !slices.Contains(c[operation], condition.Value.Raw) {
		c[operation] = append(c[operation], condition.Value.Raw)
	}
}

// noDefer refuses @defer, which gqlgen declares but no transport here delivers.
func noDefer(events *core.Events, report core.AddErrFunc) {
	events.OnDirective(func(_ *core.Walker, directive *ast.Directive) {
		if directive.Name == "defer" {
			report(core.Message("@defer is not supported; remove it."), core.At(directive.Position))
		}
	})
}

// numbersFit refuses a literal that overflows 64 bits. The standard rules let
// one through inside a custom scalar, and gqlgen then panics.
func numbersFit(events *core.Events, report core.AddErrFunc) {
	events.OnValue(func(_ *core.Walker, value *ast.Value) {
		if value.Kind != ast.IntValue && value.Kind != ast.FloatValue || value.Definition != nil && value.Definition.BuiltIn {
			return
		}
		if _, err := value.Value(nil); err != nil {
			report(core.Message("This number is too large for a literal; pass it in a variable."), core.At(value.Position))
		}
	})
}
