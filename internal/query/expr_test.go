package query

import (
	"reflect"
	"testing"

	"github.com/git-kata/kata/internal/issue"
)

func TestEvaluate(t *testing.T) {
	is := &issue.Issue{ShortID: "abc", Status: issue.Open}
	for _, c := range []struct {
		expr     Expr
		expected bool
	}{
		{And{}, true}, {Or{}, false}, {And{Ready, IDPrefix("ab")}, true}, {And{Ready, Owner("a")}, false},
		{Or{Status(issue.Closed), Not{IDPrefix("b")}}, true}, {Not{Status(issue.Open)}, false},
	} {
		if actual := Evaluate(c.expr, is, func(leaf Expr) bool { return leaf == Ready }); actual != c.expected {
			t.Errorf("%#v: actual %v", c.expr, actual)
		}
	}
}

func TestRewriteReportsNegation(t *testing.T) {
	actual := Conjuncts(Rewrite(And{Ready, And{Not{Or{Ready, Not{Ready}}}}}, func(_ Expr, negated bool) Expr {
		return map[bool]Term{false: "+", true: "-"}[negated]
	}))
	if expected := (And{Term("+"), Not{Or{Term("-"), Not{Term("+")}}}}); !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %#v, expected %#v", actual, expected)
	}
}
